#pragma once

// This room owns all that follows a world's changes: the hooks and logs in Observers, and the
// cursors of `Changes`, `Removals` and systems. A HookQueue gathers what one change has to tell
// them.

#include "observe/cursors.hpp"
#include "storage/storage.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace weft::detail {

/// Lists in a cursor's `entered` the entities that gain or lose these components.
struct EntryLog {
    ComponentMask gains;
    ComponentMask losses;
    std::shared_ptr<SystemCursor> cursor;
};

/// What a hook has to do with a restore or load, by its parameters.
enum class HookKind : std::uint8_t {
    simulation, ///< It stages, sends or writes stored state, so its effects are in the snapshot.
    outside,    ///< It keeps something else in step, so it runs for the difference.
    both
};

/// Who wants to know when entities gain or lose components. For structural calls.
class Observers : NonCopyable {
public:
    /// Throws Error if a hook names a type that is not registered.
    static void check(Core& core, const WorldDescription& description);

    Observers();
    ~Observers();

    void bind_hooks(Core& core, const WorldDescription& description);
    void add_removal_log(const std::shared_ptr<RemovalLog>& log);
    void add_entry_log(const std::shared_ptr<const EntryLog>& log);

    /// The components, apart from local ones, that have a hook of the kind `outside`.
    [[nodiscard]] const ComponentMask& followed_outside() const { return followed_outside_; }

    /// Throws Error, which names `call` and the hook, if one is of the kind `both`.
    void require_replayable(const char* call) const;

    [[nodiscard]] std::size_t bytes() const;
    /// The components whose gains, losses or replacements are watched.
    [[nodiscard]] const ComponentMask& observed() const { return observed_; }
    /// `observed` by component, for inline code.
    [[nodiscard]] std::span<const bool> is_observed() const { return is_observed_; }
    [[nodiscard]] bool has_on_add(ComponentId id) const { return with_on_add_.has(id); }
    [[nodiscard]] bool has_on_add() const { return has_on_add_; }
    [[nodiscard]] bool has_on_remove() const { return has_on_remove_; }
    /// Whether a hook is running whose messages go nowhere.
    [[nodiscard]] bool drops_messages() const { return drops_messages_; }

private:
    friend class HookQueue;
    friend class HookReplay;
    struct BoundHook;
    using Hooks = std::vector<std::unique_ptr<BoundHook>>;

    struct OfComponent {
        Hooks on_add;
        Hooks on_remove;
        Hooks on_replace;
        std::vector<std::weak_ptr<RemovalLog>> removal_logs;
    };

    void watch(const ComponentMask& gains, const ComponentMask& losses) noexcept;

    /// After a log has ended.
    void update_observed() noexcept;
    void publish_observed() noexcept;

    /// Runs those of the hooks that fit the entity. In a restore or load, `replays` leaves out the
    /// hooks of the simulation.
    void run(const Hooks& hooks, Entity entity, std::byte* replaced, FirstError& error,
             bool replays = false) noexcept;

    /// As `run`, but what the hooks stage or send is dropped.
    void run_confined(const Hooks& hooks, Entity entity, std::byte* replaced,
                      FirstError& error) noexcept;

    Core* core_ = nullptr;
    const Storage* storage_ = nullptr;
    std::vector<std::weak_ptr<const EntryLog>> entry_logs_;
    ComponentMask with_on_add_;
    ComponentMask followed_outside_;
    /// The part of `followed_outside_` whose hooks use a transient component, which a restore
    /// builds anew.
    ComponentMask followed_afresh_;
    std::string mixed_hook_; ///< Names the first of the kind `both`.
    std::vector<OfComponent> by_component_;
    ComponentMask gains_watched_;
    ComponentMask losses_watched_;
    ComponentMask replacements_watched_;
    ComponentMask observed_;
    std::array<bool, max_types> is_observed_{};
    bool has_on_add_ = false; ///< These two do not change once the world is built.
    bool has_on_remove_ = false;
    bool watches_any_ = false;
    bool drops_messages_ = false;
};

} // namespace weft::detail
