#pragma once

#include "support/function_ref.hpp"
#include "world/set_state.hpp"

#include <mutex>

namespace weft::detail {

/// The sets of one world that somebody holds. They share in owning it, since they can outlive the
/// world.
class HeldSets {
public:
    explicit HeldSets(const Core& world) : world_(&world) {}

    /// Null once the world is gone.
    [[nodiscard]] const Core* world() const { return world_; }

    /// For a set that has just learnt its rows.
    void watch(SetState& set) noexcept;
    /// For a set that is being destroyed.
    void release(SetState& set) noexcept;

    // For structural calls.

    /// Makes every set but `spared` (which may be null) ready for rows to move. `affected` says
    /// whether any of the given rows might. If this throws, every set still has its members.
    void prepare_for_moves(FunctionRef<bool(const RowSet&)> affected, const SetState* spared);

    /// All the members of this set have been removed.
    void clear(SetState& set) noexcept;

    /// The world is being destroyed.
    void abandon() noexcept;

    /// Throws Error if the two forms of a set disagree.
    void validate();

private:
    static void link(SetState& set, SetState*& list) noexcept;
    static void unlink(SetState& set) noexcept;

    const Core* world_;
    std::mutex mutex_;
    SetState* located_ = nullptr;   ///< Those that know their rows, and have some.
    SetState* unlocated_ = nullptr; ///< Those that know only their handles.
};

} // namespace weft::detail
