#pragma once

// Who follows a world's changes: hooks, `Changes`, `Removals`, and the steps of schedules.

#include "platform/atomic_ref.hpp"
#include "storage/row_set.hpp"
#include "storage/table.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace weft::detail {

struct Memories;

/// An object outside the world, such as a schedule or a StateStack, whose state the world's
/// snapshots and files keep. Its calls come within a structural call or a ReadingCall.
class Recorded {
public:
    [[nodiscard]] virtual std::shared_ptr<const void> record() = 0;
    /// Does all that can fail, and returns what `rewind` takes.
    [[nodiscard]] virtual std::shared_ptr<const void>
    prepare_rewind(std::shared_ptr<const void> state) {
        return state;
    }
    virtual void rewind(const std::shared_ptr<const void>& prepared) noexcept = 0;

    /// For a file: adds its state.
    virtual void remember(Core& core, Memories& memories) = 0;
    /// Takes its state out of what a file held, and returns what `rewind` takes, or null if the
    /// file has none. Throws Error, with no prefix, if the state does not fit.
    [[nodiscard]] virtual std::shared_ptr<const void> prepare_load(Core& core,
                                                                   Memories& memories) = 0;

protected:
    ~Recorded() = default;
};

/// How far a reader, or a step of a schedule, has followed a world. Each uses what it needs.
struct Cursor {
    Tick last_look{};            ///< For changes.
    std::vector<Entity> entered; ///< Those that may have begun to match a `changed` system since.
    std::optional<std::size_t> last_count; ///< Of the matches of a `fold`, `index` or `publish`.
    std::uint64_t uses = 0;                ///< Of a shuffled query.
    std::vector<Entity> entities;          ///< Removals not taken yet, or a system's members.
    /// The members that a restore has taken from a local system, whose `on_remove` is still due.
    std::vector<Entity> departed;

    bool is_local = false; ///< Whether a restore leaves it where it is.
    /// Whether a frame of the simulation has used this Changes or Removals. A load rewinds only
    /// those: any other keeps something outside in step, and must learn of all that the load does.
    bool is_used_by_frames = false;
    std::optional<ComponentId> removals_of;    ///< If it is the log of a Removals.
    std::optional<ComponentId> changes_of;     ///< If it is that of a Changes.
    std::optional<std::uint64_t> shuffle_seed; ///< If it is that of a shuffled query.
    std::weak_ptr<Recorded> recorded;          ///< If it stands for one.

    /// After `entities` has changed. Other threads read the result for `stats`.
    void count_bytes() {
        as_atomic(listed_bytes).store(capacity_bytes(entities) + capacity_bytes(entered));
    }
    std::size_t listed_bytes = 0;
};

/// The cursors in one world, so that a snapshot can rewind them with it. Their owners change them
/// only under a claim, or under both a StructureReadLock and `lock`.
class CursorRegistry {
public:
    /// One is never used twice in a world.
    enum class Number : std::uint64_t {};

    /// For any thread.
    [[nodiscard]] std::shared_ptr<Cursor> add(const Cursor& start = {});

    [[nodiscard]] std::size_t bytes();

    /// By ascending number.
    [[nodiscard]] std::vector<std::pair<Number, std::shared_ptr<Cursor>>> living();

    /// Whether any is local.
    [[nodiscard]] bool has_local();

    [[nodiscard]] std::unique_lock<std::mutex> lock() const { return std::unique_lock(mutex_); }

private:
    SharedFactory<Cursor> make_;
    mutable std::mutex mutex_;
    std::uint64_t added_ = 0;
    std::vector<std::pair<Number, std::weak_ptr<Cursor>>> all_;
};

/// Lists in a cursor's `entered` the entities that gain or lose these components.
struct EntryLog {
    ComponentMask gains;
    ComponentMask losses;
    std::shared_ptr<Cursor> cursor;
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
    void add_removal_log(ComponentId id, const std::shared_ptr<Cursor>& log);
    void add_entry_log(const std::shared_ptr<const EntryLog>& log);

    /// The components, apart from local ones, that have a hook of the kind `outside`.
    [[nodiscard]] const ComponentMask& followed_outside() const { return followed_outside_; }

    /// Throws Error, which names `call` and the hook, if one is of the kind `both`.
    void require_replayable(const char* call) const;

    [[nodiscard]] std::size_t bytes() const;
    /// Those whose gains, losses or replacements are watched.
    [[nodiscard]] const ComponentMask& observed() const { return observed_; }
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
        std::vector<std::weak_ptr<Cursor>> removal_logs;
    };

    void watch(const ComponentMask& gains, const ComponentMask& losses) noexcept;

    /// After a log has ended.
    void update_observed() noexcept;

    /// Runs those of the hooks that fit the entity. In a restore or load, `replays` leaves out the
    /// hooks of the simulation.
    void run(const Hooks& hooks, Entity entity, std::byte* replaced, FirstError& error,
             bool replays = false) noexcept;

    /// As `run`, but what the hooks stage or send is dropped.
    void run_confined(const Hooks& hooks, Entity entity, std::byte* replaced,
                      FirstError& error) noexcept;

    Core* core_ = nullptr;
    std::vector<std::weak_ptr<const EntryLog>> entry_logs_;
    ComponentMask with_on_add_;
    ComponentMask followed_outside_;
    /// Of those, the ones whose hooks use a transient component, which a restore builds anew.
    ComponentMask followed_afresh_;
    std::string mixed_hook_; ///< Names the first of the kind `both`.
    std::vector<OfComponent> by_component_;
    ComponentMask gains_watched_;
    ComponentMask losses_watched_;
    ComponentMask replacements_watched_;
    ComponentMask observed_;
    bool has_on_add_ = false; ///< These two do not change once the world is built.
    bool has_on_remove_ = false;
    bool watches_any_ = false;
    bool drops_messages_ = false;
};

/// What one transaction has to tell the observers. It is gathered while the transaction can still
/// fail, and told once it cannot. What nobody watches is not gathered.
class HookQueue {
public:
    HookQueue(Observers& observers, MemoryPool& pool) : observers_(&observers) {
        if (observers.watches_any_) {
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
        if (is_watched()) {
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
        if (has_losses()) {
            reserve_logs();
        }
    }

    /// Before anything changes, if it has losses.
    void run_on_remove() noexcept;

    /// After that, and before they are replaced: moves from the old values, unless it has already.
    void save_replaced_values() noexcept {
        if (is_watched()) {
            move_replaced_values();
        }
    }

    /// When the transaction is otherwise done. Rethrows the first exception from any hook.
    void run_on_add() {
        if (is_watched()) {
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
        explicit Lists(MemoryPool& pool)
            : created(pool), gains(pool), losses(pool), replacements(pool), old_values(&pool),
              logs(pool) {}
        ~Lists() {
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
        PoolVector<std::pair<ComponentId, std::shared_ptr<Cursor>>> logs; ///< By component.
        FirstError error;
    };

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
