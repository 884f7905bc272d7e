#pragma once

#include "exec/bound_kernel.hpp"
#include "storage/row_set.hpp"
#include "storage/table.hpp"
#include "support/utility.hpp"

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace weft::detail {

/// How far a reader, or a step of a schedule, has followed a world. Each uses what it needs.
struct Cursor {
    Tick last_look{};                       ///< For changes.
    std::optional<std::uint64_t> last_turn; ///< The tick of a step that runs now and then.
    bool was_due = false;                   ///< On that turn.
    std::vector<Entity> entities;           ///< Removals not taken yet, or a system's members.
};

/// The cursors in one world, so that a snapshot can rewind them with it. Their owners change them
/// only under a claim or a glance.
class CursorRegistry {
public:
    /// For any thread.
    [[nodiscard]] std::shared_ptr<Cursor> add() {
        std::shared_ptr<Cursor> cursor = make_();
        const std::lock_guard lock(mutex_);
        if (all_.size() == all_.capacity()) {
            std::erase_if(all_, [](const auto& held) { return held.expired(); });
        }
        all_.push_back(cursor);
        return cursor;
    }

    /// In the order they were added.
    [[nodiscard]] std::vector<std::shared_ptr<Cursor>> living() {
        std::vector<std::shared_ptr<Cursor>> found;
        const std::lock_guard lock(mutex_);
        for (const std::weak_ptr<Cursor>& held : all_) {
            if (std::shared_ptr<Cursor> cursor = held.lock()) {
                found.push_back(std::move(cursor));
            }
        }
        return found;
    }

private:
    SharedFactory<Cursor> make_;
    std::mutex mutex_;
    std::vector<std::weak_ptr<Cursor>> all_;
};

/// The way to one `Removals`.
struct RemovalLog {
    ComponentId component;
    std::weak_ptr<Cursor> place;
};

/// Who wants to know when entities gain or lose components.
struct Observers {
    struct BoundHook {
        BoundHook(const BindingScope& scope, const Hook& hook);

        ComponentId component;
        ComponentMask requires_all;
        std::shared_ptr<void> closure;
        BoundKernel kernel;
    };

    /// Throws Error if a hook names a type that is not registered.
    void bind_hooks(const BindingScope& scope, const WorldDescription& description);

    std::deque<BoundHook> on_add;
    std::deque<BoundHook> on_remove;
    std::vector<RemovalLog> logs;

    ComponentMask gains_watched;
    ComponentMask losses_watched;
};

class SetState;

/// What one structural call has to tell the observers. It is gathered while the call can still
/// fail, and told once it cannot. What nobody watches is not gathered.
class HookQueue {
public:
    explicit HookQueue(Core& core);

    [[nodiscard]] bool is_watched() const { return is_watched_; }
    [[nodiscard]] bool wants_gains(const ComponentMask& components) const {
        return components.intersects(observers_->gains_watched);
    }

    void lose(Entity entity, const ComponentMask& components);
    void lose(std::span<const RowBlock> blocks, const ComponentMask& components);
    void gain(Entity entity, const ComponentMask& components);
    void gain(std::span<const RowBlock> blocks, const ComponentMask& components);

    /// The last step that can fail.
    void reserve();

    /// Before anything changes, and after `SetRegistry::prepare_for_moves`, with the same `spared`.
    void run_on_remove(const SetState* spared) noexcept;

    /// When the call is otherwise done. Rethrows the first exception from any hook.
    void run_on_add();

private:
    struct Event {
        Entity entity;
        ComponentId component;
    };

    void run_hooks(const std::deque<Observers::BoundHook>& hooks,
                   std::span<const Event> events) noexcept;

    Core* core_;
    Observers* observers_;
    bool is_watched_;
    std::vector<Event> losses_;
    std::vector<Event> gains_;
    std::vector<std::pair<ComponentId, std::shared_ptr<Cursor>>> logs_;
    FirstError error_;
};

} // namespace weft::detail
