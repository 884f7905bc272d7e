#pragma once

#include "support/function_ref.hpp"
#include "support/shared_factory.hpp"
#include "world/set_state.hpp"

#include <mutex>

namespace weft::detail {

/// The sets of one world that somebody holds. They share in owning it, since they can outlive the
/// world.
class HeldSets {
public:
    explicit HeldSets(Core& world) : world_(&world) {}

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

    const SharedFactory<SetState, std::shared_ptr<HeldSets>, RowSet> make_state{};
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
