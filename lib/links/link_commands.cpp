#include "links/link_commands.hpp"

#include "links/border_rules.hpp"

namespace weft::detail {

LinkCommands::LinkCommands(const Storage& storage, Transaction& transaction)
    : storage_(&storage), transaction_(&transaction), removed_(&transaction.arena()),
      forecasts_(&transaction.arena()), new_sources_(&transaction.arena()),
      victims_(&transaction.arena()) {}

LinkForecast& LinkCommands::forecast_of(const Component& relation) {
    return forecasts_.try_emplace(relation.id, storage_->links[relation.id], removed_)
        .first->second;
}

void LinkCommands::set_parent(PlacedEntity child, PlacedEntity parent) {
    if (is_removed(child.entity) || is_removed(parent.entity)) {
        return;
    }
    if (is_ghost(*storage_, child.entity) || is_ghost(*storage_, parent.entity)) {
        return transaction_->refuse("it makes " + name_of(child.entity) + " a child of " +
                                    name_of(parent.entity) + ", and one is a ghost");
    }
    const Component& hierarchy = storage_->links.hierarchy().type();
    LinkForecast& forecast = forecast_of(hierarchy);
    if (forecast.would_close_cycle(child.entity, parent.entity)) {
        return transaction_->refuse("it makes " + name_of(child.entity) + " a child of " +
                                    name_of(parent.entity) + ", which would close a cycle");
    }
    // Even if the parent stays the same: the child then becomes its last.
    if (const Entity old = forecast.latest_target(child.entity)) {
        unlink(hierarchy, child.entity, old);
    }
    if (parent.entity) {
        add_link(hierarchy, child, parent.entity, nullptr);
    }
}

void LinkCommands::link(const Component& relation, PlacedEntity source, PlacedEntity target,
                        std::byte* value) {
    const auto refuse = [&](const std::string& why) {
        transaction_->refuse("it links " + name_of(source.entity) + " to " +
                             name_of(target.entity) + " by " + relation.name + why);
    };
    if (is_removed(source.entity) || is_removed(target.entity)) {
        return;
    }
    LinkForecast* const forecast = relation.options.acyclic ? &forecast_of(relation) : nullptr;
    if (forecast != nullptr && forecast->would_close_cycle(source.entity, target.entity)) {
        return refuse(", which would close a cycle");
    }
    if (const char* const why =
            why_not_across_border(*storage_, relation, source.entity, target.entity, forecast)) {
        return refuse(std::string(", but ") + why);
    }
    add_link(relation, source, target.entity, value);
}

void LinkCommands::add_link(const Component& relation, PlacedEntity source, Entity target,
                            std::byte* value) {
    if (needs_forecast(relation)) {
        forecast_of(relation).link(source.entity, target);
        // The index does not know a new entity, which may yet become a victim.
        if (storage_->entities.find(source.entity) == nullptr) {
            new_sources_.push_back(source);
        }
    }
    transaction_->links().link(relation, {slot_of(source.entity), slot_of(target)}, value);
}

void LinkCommands::unlink(const Component& relation, Entity source, Entity target) {
    if (const char* const why = why_not_unlinkable(*storage_, relation, source)) {
        return transaction_->refuse("it unlinks " + name_of(source) + " from " + name_of(target) +
                                    " by " + relation.name + ", but " + why);
    }
    if (needs_forecast(relation)) {
        forecast_of(relation).unlink(source, target);
    }
    transaction_->links().unlink(relation, {slot_of(source), slot_of(target)});
}

void LinkCommands::remove(Entity entity, Cascade::Along along) {
    if (!removed_.insert(entity).second) {
        return;
    }
    Cascade(storage_->links, along)
        .walk(entity, victims_, [&](const LinkTable& table, Entity dying) {
            forecast_of(table.type()).for_each_source(dying, [&](Entity source) {
                if (!is_ghost(*storage_, source)) { // Its own rank will remove it.
                    removed_.insert(source);
                    victims_.push_back({source, {}});
                }
            });
        });
}

std::span<const PlacedEntity> LinkCommands::take_victims() {
    if (!victims_.empty()) {
        std::ranges::sort(new_sources_, {}, &PlacedEntity::entity);
    }
    for (auto& [entity, location] : victims_) {
        const Location* const at = storage_->entities.find(entity);
        location = at != nullptr
                       ? *at
                       : std::ranges::lower_bound(new_sources_, entity, {}, &PlacedEntity::entity)
                             ->location;
    }
    return victims_;
}

} // namespace weft::detail
