#pragma once

#include "mpi/crossings.hpp"

#include <weft/io/outside.hpp>

namespace weft::detail {

/// What a migration does to one rank's ties. All calls are for a structural call.
///
/// A pack holds the links among its members. Each other link of an emigrant, and each link to a
/// ghost, is made afresh on the ranks where its ends will be, which may be this one. The order of
/// their lists goes along. So a migration can remove all ghosts, and needs to rename none.
class Departure {
public:
    /// `emigrants` has the rows that go to each rank.
    Departure(const Core& core, Rank home, std::span<const RowSet> emigrants, Outside outside);

    /// Throws Error if a handle would lead to another rank, unless such ties are to be cut.
    void require_no_parted_handle() const;

    /// Tells each rank where those emigrants go that are linked with its entities.
    [[nodiscard]] Messages write_notices() const;
    void read_notices(const Messages& notices);

    /// After the notices: the link mail for each rank.
    [[nodiscard]] Messages write_links(const char* call) const;

private:
    struct Notice {
        mpi::GlobalId id;
        std::int64_t rank;
    };

    [[nodiscard]] Rank rank_after(Slot slot) const { return ranks_after_[index(slot)]; }
    [[nodiscard]] NamedEnd name_after(Slot slot) const {
        return {{*border_->id_of(slot)}, rank_after(slot)};
    }
    [[nodiscard]] bool moves(Slot slot) const;
    /// Whether neither a pack nor this world keeps the link between an entity and that other end.
    [[nodiscard]] bool is_made_afresh(Slot own, Slot other) const {
        return rank_after(own) != rank_after(other) || border_->is_ghost(other);
    }
    [[nodiscard]] bool is_cut(Slot own, Slot other) const {
        return outside_ == Outside::cut && rank_after(own) != rank_after(other) &&
               (moves(own) || moves(other));
    }
    [[nodiscard]] std::vector<Slot> find_relinked(const LinkTable& table) const;
    void write_lists(const LinkTable& table, Slot own, Outbox& outbox) const;

    const Core* core_;
    const Border* border_;
    Rank home_;
    std::span<const RowSet> emigrants_;
    Outside outside_;
    std::vector<Rank> ranks_after_; ///< By slot, for ghosts too. Empty if the world has no ties.
};

} // namespace weft::detail
