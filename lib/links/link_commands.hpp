#pragma once

#include "change/transaction.hpp"
#include "links/cascade.hpp"
#include "links/link_forecast.hpp"

#include <map>

namespace weft::detail {

/// Whether a link closes a cycle, and whom a removal takes along, depends on all the commands
/// before it. So a commit plays the commands that bear on links through this, one by one, in the
/// order of staging. It tells the transaction which edits to make, and lists the entities that die
/// without a command of their own.
class LinkCommands {
public:
    LinkCommands(const Storage& storage, Transaction& transaction);

    /// The parent is null for a root.
    void set_parent(PlacedEntity child, PlacedEntity parent);
    void link(const Component& relation, PlacedEntity source, PlacedEntity target,
              std::byte* value);
    void unlink(const Component& relation, Entity source, Entity target);
    void remove(Entity entity, Cascade::Along along);

    /// After the last command.
    [[nodiscard]] std::span<const PlacedEntity> take_victims();

private:
    static bool needs_forecast(const Component& relation) {
        return relation.options.acyclic || relation.options.remove_with_target;
    }
    [[nodiscard]] bool is_removed(Entity entity) const {
        return !removed_.empty() && removed_.contains(entity);
    }
    [[nodiscard]] LinkForecast& forecast_of(const Component& relation);
    void add_link(const Component& relation, PlacedEntity source, Entity target, std::byte* value);

    const Storage* storage_;
    Transaction* transaction_;
    EntitySet removed_;
    std::pmr::map<ComponentId, LinkForecast> forecasts_;
    std::pmr::vector<PlacedEntity> new_sources_; ///< Those that this commit creates.
    std::pmr::vector<PlacedEntity> victims_;
};

} // namespace weft::detail
