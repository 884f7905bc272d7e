#pragma once

// A set has two forms. Its rows, a bitmap, are what passes capture and algebra combines, and they
// hold only until rows move. Its handles hold for ever. So just before a structural call moves
// rows, each set that is still held writes down its handles, once, and forgets its rows; when it
// is next used, it finds them again. A set that is dropped before then never pays for either.

#include "storage/row_set.hpp"
#include "support/containers.hpp"
#include "support/utility.hpp"

#include <weft/entity.hpp>
#include <weft/id_set.hpp>

#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace weft::detail {

/// A hash set of handles that is filled once, with one allocation.
class HandleTable {
public:
    HandleTable() = default;

    explicit HandleTable(std::span<const Entity> handles)
        : cells_(std::bit_ceil(handles.size() + handles.size() / 2 + 1)) {
        for (const Entity entity : handles) {
            cells_[cell_for(entity)] = entity;
        }
    }

    [[nodiscard]] bool contains(Entity entity) const {
        return cells_[cell_for(entity)] != Entity{};
    }

private:
    [[nodiscard]] std::size_t cell_for(Entity entity) const {
        const std::size_t mask = cells_.size() - 1;
        std::size_t at = std::hash<Entity>{}(entity)&mask;
        while (cells_[at] != entity && cells_[at] != Entity{}) {
            at = (at + 1) & mask;
        }
        return at;
    }

    std::vector<Entity> cells_;
};

struct Core;
class SetRegistry;

/// What the copies of one IdSet share. Unless a function says otherwise, any thread may call it
/// that keeps rows from moving, with a claim or a glance.
class SetState {
public:
    using Handles = std::shared_ptr<const Buffer<Entity>>;

    SetState(std::shared_ptr<SetRegistry> owner, RowSet rows);
    SetState(const SetState&) = delete;
    SetState& operator=(const SetState&) = delete;
    ~SetState();

    static IdSet make(const Core& core, RowSet rows);

    /// For entities whose rows are not settled yet.
    static IdSet make(const Core& core, Buffer<Entity> handles);

    /// An empty set with a state of its own, for `refill`.
    static IdSet make_refillable(const Core& core);
    /// For the only holder of an empty set.
    void refill(RowSet rows) noexcept;
    /// For the only holder of a set: empties it, and returns the memory of its rows.
    std::vector<RowBlock> drain() noexcept;

    /// Null for a default-built set.
    static const std::shared_ptr<SetState>& of(const IdSet& set) { return set.state_; }

    /// The set's world, or null if that is gone; then throws Error unless the set was empty.
    /// Needs no claim.
    [[nodiscard]] const Core* world() const;

    [[nodiscard]] const RowSet& rows() {
        // Pairs with the store in `locate`.
        return located_.load(std::memory_order_acquire) ? rows_ : locate();
    }

    /// In storage order.
    [[nodiscard]] Handles handles();

    [[nodiscard]] bool contains(Entity entity);

private:
    friend SetRegistry;

    enum class Fate : std::uint8_t { usable, orphaned, expired };

    const RowSet& locate();
    void write_down_handles(const Core& core);
    void forget_rows() noexcept;
    void forget_members() noexcept;

    const std::shared_ptr<SetRegistry> owner_;

    std::mutex mutex_; ///< Between readers, who fill in the forms below as they need them.
    std::atomic<bool> located_ = true;
    RowSet rows_;
    Handles handles_; ///< If not null: every member, and perhaps some that have died.
    bool handles_in_order_ = false;
    std::atomic<bool> hashed_ = false;
    HandleTable hash_;

    // The owner's.
    SetState* next_ = nullptr;
    SetState** link_ = nullptr; ///< What points to this; null if it is in no list.
    std::size_t patience_ = 0;
    std::atomic<Fate> fate_ = Fate::usable;
};

/// A set as an argument of a call on `core`. It shares the state, since the call may well move or
/// destroy the IdSet itself, if that lives in a component.
class SetArgument {
public:
    /// Throws Error if the set is of another world.
    SetArgument(const Core& core, const IdSet& set, const char* call);

    [[nodiscard]] SetState* state() const { return state_.get(); }
    [[nodiscard]] const RowSet& rows() const;

private:
    std::shared_ptr<SetState> state_;
};

/// The sets of one world that somebody holds. They share in owning it, since they can outlive the
/// world.
class SetRegistry {
public:
    explicit SetRegistry(Core& world) : world_(&world) {}

    /// Null once the world is gone.
    [[nodiscard]] Core* world() const { return world_; }

    /// For a set that has just learnt its rows.
    void watch(SetState& set) noexcept;
    /// For a set that is being destroyed.
    void release(SetState& set) noexcept;

    // For structural calls.

    /// Makes every set but `spared` (which may be null) ready for rows to move. `affected` says
    /// whether any of the given rows might. If this throws, every set still has its members.
    void prepare_for_moves(FunctionRef<bool(const RowSet&)> affected, const SetState* spared);

    /// The same, for moves in the tables of these rows, or in one table.
    void prepare_for_moves(const RowSet& leavers, const SetState* spared) {
        prepare_for_moves([&](const RowSet& held) { return held.shares_table(leavers); }, spared);
    }
    void prepare_for_moves(TableId table) {
        prepare_for_moves([&](const RowSet& held) { return !held.blocks_of(table).empty(); },
                          nullptr);
    }

    /// Hooks run between that and the moves, and may use sets. Each set that is made meanwhile
    /// writes down its handles at once, so that the end can prepare them again without failing.
    void begin_interlude() noexcept { in_interlude_ = true; }
    void end_interlude(const SetState* spared) noexcept;
    [[nodiscard]] bool in_interlude() const { return in_interlude_; }

    /// For a set that starts with handles alone.
    void watch_unlocated(SetState& set) noexcept;

    /// The spared set's members are now in these rows; if none, they have all been removed.
    void relocate(SetState& set, RowSet rows) noexcept;

    /// Before `expire_all`, while the entities are still there: a set whose members have all died
    /// is empty for good, whether or not anybody has looked at it since.
    void release_emptied() noexcept;

    /// Handles are about to mean other entities.
    void expire_all() noexcept;

    /// The world is being destroyed.
    void abandon() noexcept;

    /// Throws Error if the two forms of a set disagree.
    void validate();

    const SharedFactory<SetState, std::shared_ptr<SetRegistry>, RowSet> make_state{};
    const SharedFactory<Buffer<Entity>, Buffer<Entity>> make_handles{};

private:
    static void link(SetState& set, SetState*& list) noexcept;
    static void unlink(SetState& set) noexcept;
    void unlocate(SetState& set) noexcept;

    Core* world_;
    bool in_interlude_ = false;
    std::mutex mutex_;
    SetState* located_ = nullptr;   ///< Those that know their rows, and have some.
    SetState* unlocated_ = nullptr; ///< Those that know only their handles.
};

} // namespace weft::detail
