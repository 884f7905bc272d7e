#pragma once

// Commands are not replayed. Each entity's are folded into their net effect: it dies, or it ends
// in some table with some new values. Entities with the same journey then travel together.

#include "world/structure/arrivals.hpp"
#include "world/structure/eviction.hpp"
#include "world/structure/transfers.hpp"

#include <map>
#include <optional>
#include <vector>

namespace weft::detail {

/// The part of a commit that carries out the staged commands, after the Arrivals.
class Edits {
public:
    /// Does all that can fail, and changes nothing that shows.
    Edits(Core& core, std::span<CommandBuffer* const> buffers, const Arrivals& arrivals,
          Growth& growth, HookQueue& hooks);
    Edits(const Edits&) = delete;
    Edits& operator=(const Edits&) = delete;

    /// The rows that will die or change tables.
    [[nodiscard]] const RowSet& leavers() const { return leavers_; }

    void apply() noexcept;

private:
    struct Step {
        Arrivals::Target target;
        Command* command;
    };

    /// A staged value that ends up in a table.
    struct Placement {
        Entity entity;
        Command* command;
        bool replaces;
    };

    /// A change to the hierarchy.
    struct Link {
        Entity child;
        std::optional<Entity> parent; ///< Nothing if the child is being removed.
    };

    /// From one table to another, or to `TableId::none`.
    using Journeys = std::map<std::pair<TableId, TableId>, RowSetBuilder>;

    void plan_links(std::span<const Step> steps, const Arrivals& arrivals);
    TableId fold(std::span<const Step> steps, Growth& growth, HookQueue& hooks);
    void plan_journeys(Journeys& journeys, Growth& growth);
    void apply_links() const noexcept;
    void place(const Placement& placement) const noexcept;

    Core* core_;
    std::vector<CommandBuffer*> buffers_;
    std::vector<Link> links_;
    std::vector<Placement> placements_;
    std::vector<RowSet> travellers_;
    RowSet doomed_;
    RowSet leavers_;
    Transfers transfers_;
    std::optional<Eviction> eviction_;
};

} // namespace weft::detail
