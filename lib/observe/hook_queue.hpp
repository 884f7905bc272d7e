#pragma once

#include "observe/observers.hpp"

namespace weft::detail {

/// What one transaction has to tell the observers. It is gathered while the transaction can still
/// fail, and told once it cannot. What nobody watches is not gathered.
class HookQueue {
public:
    HookQueue(Observers& observers, MemoryPool& pool) : observers_(&observers) {
        if (observers.watches_any_) [[unlikely]] {
            lists_.emplace(pool);
        }
    }

    [[nodiscard]] bool is_watched() const { return lists_.has_value(); }
    [[nodiscard]] bool wants_gains(const ComponentMask& components) const {
        return is_watched() && components.intersects(observers_->gains_watched_);
    }
    [[nodiscard]] bool has_on_add(const ComponentMask& components) const {
        return is_watched() && components.intersects(observers_->with_on_add_);
    }
    [[nodiscard]] bool wants_losses(const ComponentMask& components) const {
        return is_watched() && components.intersects(observers_->losses_watched_);
    }
    [[nodiscard]] bool wants_replacements(const ComponentMask& components) const {
        return is_watched() && components.intersects(observers_->replacements_watched_);
    }
    [[nodiscard]] bool has_losses() const { return is_watched() && !lists_->losses.empty(); }

    /// New entities, which gain whatever they end up with. Their hooks run before other gains'.
    void create(const HandleRange& handles, std::size_t first, std::size_t count);

    void gain(Entity entity, const ComponentMask& components) {
        if (wants_gains(components)) {
            list(lists_->gains, entity, components & observers_->gains_watched_);
        }
    }
    void gain(std::span<const RowBlock> blocks, const ComponentMask& components);
    void lose(Entity entity, const ComponentMask& components) {
        if (is_watched()) [[unlikely]] {
            list_losses(entity, components);
        }
    }
    void lose(std::span<const RowBlock> blocks, const ComponentMask& components);

    /// The entity has these components, and they get other values.
    void replace(Entity entity, const ComponentMask& components) {
        if (wants_replacements(components)) {
            list_replacements(entity, components);
        }
    }

    /// What the `on_remove` hooks of local components stage or send is dropped.
    void confine_local_hooks() { confines_local_hooks_ = true; }

    /// For rows that die.
    void lose_all(const Table& table, std::span<const RowBlock> blocks);

    /// Makes room in the logs of removals.
    void reserve() {
        if (has_losses()) [[unlikely]] {
            reserve_logs();
        }
    }

    /// Before anything changes, if it has losses.
    void run_on_remove() noexcept;

    /// After that, and before they are replaced: moves from the old values, unless it has already.
    void save_replaced_values() noexcept {
        if (is_watched()) [[unlikely]] {
            move_replaced_values();
        }
    }

    /// When the transaction is otherwise done. Rethrows the first exception from any hook.
    void run_on_add() {
        if (is_watched()) [[unlikely]] {
            run_gains();
        }
    }

private:
    struct Event {
        Entity entity;
        ComponentId component;
    };

    struct Replacement {
        Entity entity;
        const Component* component;
        std::byte* old_value;
    };

    struct Lists : NonCopyable {
        WEFT_NOINLINE explicit Lists(MemoryPool& pool)
            : created(pool), gains(pool), losses(pool), replacements(pool), old_values(&pool),
              logs(pool) {}
        WEFT_NOINLINE ~Lists() {
            for (const Replacement& own : std::span(replacements).first(saved_values)) {
                own.component->drop(own.old_value);
            }
        }

        PoolVector<Entity> created;
        PoolVector<Event> gains;
        PoolVector<Event> losses;
        PoolVector<Replacement> replacements;
        std::pmr::monotonic_buffer_resource old_values;
        std::size_t saved_values = 0;
        PoolVector<std::pair<ComponentId, std::shared_ptr<RemovalLog>>> logs; ///< By component.
        FirstError error;
    };

    [[nodiscard]] const Storage& storage() const { return *observers_->storage_; }
    static void list(PoolVector<Event>& events, Entity entity, const ComponentMask& components);
    void list_losses(Entity entity, const ComponentMask& components);
    void list_replacements(Entity entity, const ComponentMask& components);
    void move_replaced_values() noexcept;
    void reserve_logs();
    void run_gains();
    void log_entries() noexcept;

    void run(const Observers::Hooks& hooks, Entity entity, std::byte* replaced = nullptr) noexcept {
        observers_->run(hooks, entity, replaced, lists_->error);
    }

    Observers* observers_;
    bool confines_local_hooks_ = false;
    std::optional<Lists> lists_;
};

} // namespace weft::detail
