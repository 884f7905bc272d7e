#pragma once

// A table that has Ghost holds nothing else, so new ghosts are not matched into old rows: the
// tables are emptied and filled again, a column at a time. Only the handles are matched.

#include "io/decoding.hpp"
#include "io/handle_remap.hpp"
#include "world/transaction.hpp"

#include <deque>

namespace weft::detail {

/// Replaces all of a world's ghosts, for a structural call.
class GhostTables {
public:
    /// Takes a pack from each rank, or nothing. Does all that can fail, and changes nothing that
    /// shows.
    GhostTables(Core& core, std::span<const Bytes> packs);

    void apply() noexcept;

private:
    /// The ghosts from one rank.
    struct Delivery {
        Delivery(Core& core, int rank, const Bytes& pack);

        int owner;
        Decoding decoded;
        HandleRemap originals;
        std::vector<Entity> handles; ///< In this world, by their numbers among the originals.
        std::vector<std::pair<const Table*, Row>> targets; ///< For each decoded table.
    };

    std::vector<Entity> match_old_ghosts(std::span<const Table* const> tables, std::size_t ranks);

    ComponentId ghost_;
    std::deque<Delivery> deliveries_;
    Transaction transaction_;
};

} // namespace weft::detail
