#pragma once

#include "change/transaction.hpp"
#include "links/link_forecast.hpp"

#include <map>

namespace weft::detail {

/// An entity that a commit's command names: as it is, or as it will be once it has been created.
struct CommandTarget {
    Entity entity;
    Location location;
};

/// Whether a link closes a cycle, and whom a removal takes along, depends on all the commands
/// before it. So those that bear on links go through here one by one, in the order of staging. It
/// tells the transaction which edits to make, and lists who dies without a command of its own.
class LinkCommands {
public:
    /// `has_subtrees` says whether `remove_subtree` will be called.
    LinkCommands(const Storage& storage, Transaction& transaction, bool has_subtrees);

    /// The parent is null for a root.
    void set_parent(CommandTarget child, CommandTarget parent);
    void link(const Component& relation, CommandTarget source, CommandTarget target,
              std::byte* value);
    void unlink(const Component& relation, Entity source, Entity target);
    void remove(Entity entity);
    void remove_subtree(Entity root);

    [[nodiscard]] std::span<const CommandTarget> victims() const { return victims_; }

private:
    [[nodiscard]] bool is_removed(Entity entity) const {
        return !removed_.empty() && removed_.contains(entity);
    }
    [[nodiscard]] LinkForecast* forecast_of(const Component& relation);
    void note_location(CommandTarget target);
    bool mark_removed(Entity entity);
    void add_victim(Entity entity);
    void cascade(Entity removed, bool takes_children);

    const Storage* storage_;
    Transaction* transaction_;
    EntitySet removed_;
    std::optional<LinkForecast> hierarchy_;
    std::pmr::map<ComponentId, LinkForecast>
        forecasts_; ///< Of the acyclic, and those that cascade.
    std::pmr::unordered_map<Entity, Location> new_sources_;
    std::pmr::vector<CommandTarget> victims_;
};

} // namespace weft::detail
