#pragma once

// This room owns the state of every IdSet, and the SetRegistry that lists those of one world.
//
// An IdSet is a bitmap of rows, which passes capture and algebra combines. That holds only until
// rows move. So just before a transaction moves some of a set's rows, the set *displaces* those
// members: it clears their bits, and lists their handles. When it is next used, it *resolves* the
// list into bits again. A set pays in proportion to its own rows that move, and only if it is held.
//
// The registry finds those sets through an index by block. A set enters that index at the first
// move after it was made, so one that is dropped before then never pays for it.
//
// Most sets that small commits return are dropped unused. Such a set has only handles, and so needs
// no place in the registry's lists until it is used. The registry keeps the latest, and fills it
// again if nobody else has it any more.
//
// `on_remove` hooks run after sets have been displaced and before the rows move. A set that is made
// or resolved meanwhile keeps both the bits and the handles of its members that are about to move,
// so that the bits can be cleared afterwards without a chance of failure.

#include "storage/storage.hpp"

#include <weft/id_set.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

namespace weft::detail {

struct WriteKey; // See change/write_key.hpp.

class SetRegistry;
class Workers;

/// What the copies of one IdSet share. Unless a function says otherwise, any thread may call it
/// that keeps rows from moving.
class SetState : public PoolObject<SetState> {
public:
    enum class Fate : std::uint8_t { usable, orphaned, expired };
    using Handles = std::shared_ptr<const Buffer<Entity>>;

    explicit SetState(std::shared_ptr<SetRegistry> owner);

    static IdSet make(const Core& core, RowSet rows);
    /// For entities whose rows are not settled yet.
    static IdSet make(const Core& core, PoolVector<Entity> handles);
    /// An empty set with a state of its own, for `replace`.
    static IdSet make_empty(const Core& core);

    /// For a transaction, or the only holder of a set.
    void replace(RowSet rows) noexcept;

    /// Null for a default-built set.
    static SetState* of(const IdSet& set) { return set.state_.get(); }

    /// The set's world, or null if that is gone; then throws Error unless the set was empty.
    /// Needs no lock.
    [[nodiscard]] const Core* world() const;

    /// A caller with a claim may name workers. Otherwise it takes the world's, if those are idle.
    [[nodiscard]] const RowSet& rows(const Workers* workers = nullptr) {
        // Pairs with the store in `resolve_with`.
        return resolved_.load(std::memory_order_acquire) ? rows_ : resolve(workers);
    }
    /// In storage order.
    [[nodiscard]] Handles handles();

private:
    friend SetRegistry;
    friend PoolObject;
    friend void add_owner(SetState& state) noexcept;
    friend void remove_owner(SetState& state) noexcept;

    std::shared_ptr<MemoryPool> release_pool() noexcept;
    const RowSet& resolve(const Workers* workers);
    void resolve_with(const Workers* workers);
    /// For its only owner.
    IdSet share() noexcept;
    void list_displaced(std::span<const RowBlock> moving, PoolVector<Entity>& list) const;
    void clear_members() noexcept;
    void forget_order() noexcept;

    std::shared_ptr<SetRegistry> owner_;
    std::atomic<std::size_t> pointers_ = 1; ///< The SetPointers to it.
    std::mutex mutex_; ///< Between readers, who resolve it and fill `in_order_` as they need.
    std::atomic<bool> resolved_ = true;
    RowSet rows_;
    PoolVector<Entity> displaced_; ///< Some may have died.
    Handles in_order_;             ///< Null unless it has been walked since it last changed.
    std::atomic<Fate> fate_ = Fate::usable;

    // The owner's, under its mutex.
    SetState* next_ = nullptr;
    SetState** link_ = nullptr; ///< What points to this; null if it is in no list.
    bool is_indexed_ = false;
};

/// A set as an argument of a call on `core`. It shares the state, since the call may well move or
/// destroy the IdSet itself, if that lives in a component.
class SetArgument {
public:
    /// Throws Error if the set is of another world.
    SetArgument(const Core& core, const IdSet& set, const char* call);

    [[nodiscard]] SetState& state() const { return *SetState::of(set_); }
    [[nodiscard]] const RowSet& rows(const Workers* workers = nullptr) const {
        return state().rows(workers);
    }

private:
    IdSet set_;
};

/// The sets of one world that may have members. They share in owning it, since they can outlive the
/// world.
class SetRegistry {
public:
    SetRegistry(Core& world, std::shared_ptr<MemoryPool> pool)
        : pool_(std::move(pool)), world_(&world), by_block_(pool_.get()) {}

    /// Null once the world is gone.
    [[nodiscard]] Core* world() const { return world_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    /// What the sets hold outside the pool.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    /// Throws Error if a set, or the index, contradicts the world.
    void validate();

    /// For a commit: the set of the entities that are about to get these handles.
    [[nodiscard]] IdSet make_newborn(const HandleRange& handles, std::size_t count);
    /// For a structural call, or the thread that resolves it: lets go of the latest such set.
    void release_newborn() noexcept;

    // For the code that moves rows.

    /// Displaces the members in these rows from every set but `spared`, which may be null. If this
    /// throws, every set still has its members.
    void prepare_for_moves(const WriteKey& key, std::span<const RowBlock> moving,
                           const SetState* spared);

    /// Runs hooks between that and the moves.
    void run_before_moves(const WriteKey& key, std::span<const RowBlock> moving,
                          const SetState* spared, FunctionRef<void()> hooks) noexcept;

    /// Ends the use of every set that still has members, since handles are about to lose their
    /// meaning. A set whose members have all died is empty for good.
    void end_all(const WriteKey& key, SetState::Fate fate) noexcept;

private:
    friend SetState;

    using Entry = std::pair<Location, SetState*>;

    // Under the mutex.
    void add(SetState& set, bool is_indexed) noexcept;
    void remove(SetState& set) noexcept;
    void set_size(std::size_t size) noexcept {
        // Pairs with nothing: claims order those who make sets before those who move rows.
        size_.store(size, std::memory_order_relaxed);
    }
    void add_to_index(SetState& set, std::span<const RowBlock> blocks);
    void clear_displaced(SetState& set, std::span<const RowBlock> moving) noexcept;

    const std::shared_ptr<MemoryPool> pool_;
    const SharedFactory<Buffer<Entity>, Buffer<Entity>> make_handles_{};
    Core* world_;
    std::span<const RowBlock> about_to_move_; ///< Empty outside `run_before_moves`.
    std::atomic<std::size_t> size_ = 0;
    std::atomic<std::size_t> bytes_ = 0;

    std::mutex mutex_;
    SetState* unindexed_ = nullptr;
    SetState* indexed_ = nullptr;
    std::atomic<SetState*> newborn_ = nullptr; ///< Owned, unresolved, and in neither list.
    std::pmr::set<Entry> by_block_;            ///< Each block with members, of each indexed set.
};

} // namespace weft::detail
