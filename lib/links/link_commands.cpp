#include "links/link_commands.hpp"

namespace weft::detail {

LinkCommands::LinkCommands(const Storage& storage, Transaction& transaction, bool has_subtrees)
    : storage_(&storage), transaction_(&transaction), removed_(&transaction.arena()),
      forecasts_(&transaction.arena()), new_sources_(&transaction.arena()),
      victims_(&transaction.arena()) {
    if (has_subtrees) {
        hierarchy_.emplace(storage, nullptr, removed_);
    }
    for (const LinkTable& table : storage.relations) {
        if (table.options().acyclic || table.options().remove_with_target) {
            forecasts_.try_emplace(table.type().id, storage, &table, removed_);
        }
    }
}

LinkForecast* LinkCommands::forecast_of(const Component& relation) {
    const auto found = forecasts_.find(relation.id);
    return found != forecasts_.end() ? &found->second : nullptr;
}

/// The index does not know a new entity, which may yet become a victim.
void LinkCommands::note_location(CommandTarget target) {
    if (storage_->entities.find(target.entity) == nullptr) {
        new_sources_.try_emplace(target.entity, target.location);
    }
}

void LinkCommands::set_parent(CommandTarget child, CommandTarget parent) {
    if (is_removed(child.entity) || is_removed(parent.entity)) {
        return;
    }
    if (hierarchy_) {
        if (hierarchy_->would_close_cycle(child.entity, parent.entity)) {
            return transaction_->refuse(why_not_parent(child.entity, parent.entity));
        }
        note_location(child);
        hierarchy_->link(child.entity, parent.entity);
    }
    transaction_->set_parent(child.entity, parent.entity);
}

void LinkCommands::link(const Component& relation, CommandTarget source, CommandTarget target,
                        std::byte* value) {
    const Tables& tables = storage_->tables;
    const auto refuse = [&](const char* why) {
        transaction_->refuse("it links " + name_of(source.entity) + " to " +
                             name_of(target.entity) + " by " + relation.name + why);
    };
    if (is_removed(source.entity) || is_removed(target.entity)) {
        return;
    }
    if (tables[source.location.table].is_read_only() ||
        tables[target.location.table].is_read_only()) {
        return refuse(", and one is a ghost");
    }
    if (LinkForecast* const forecast = forecast_of(relation)) {
        if (relation.options.acyclic && forecast->would_close_cycle(source.entity, target.entity)) {
            return refuse(", which would close a cycle");
        }
        note_location(source);
        forecast->link(source.entity, target.entity);
    }
    transaction_->links().link(relation, {slot_of(source.entity), slot_of(target.entity)}, value);
}

void LinkCommands::unlink(const Component& relation, Entity source, Entity target) {
    if (LinkForecast* const forecast = forecast_of(relation)) {
        forecast->unlink(source, target);
    }
    transaction_->links().unlink(relation, {slot_of(source), slot_of(target)});
}

void LinkCommands::remove(Entity entity) {
    if (mark_removed(entity)) {
        cascade(entity, false);
    }
}

void LinkCommands::remove_subtree(Entity root) {
    if (mark_removed(root)) {
        cascade(root, true);
    }
}

/// Returns false if it was already.
bool LinkCommands::mark_removed(Entity entity) {
    const bool is_new = removed_.insert(entity).second;
    if (is_new) {
        transaction_->leave_hierarchy(entity);
    }
    return is_new;
}

void LinkCommands::add_victim(Entity entity) {
    mark_removed(entity);
    const Location* const at = storage_->entities.find(entity);
    victims_.push_back({entity, at != nullptr ? *at : new_sources_.at(entity)});
}

/// From one entity, and from its victims, whose list grows meanwhile.
void LinkCommands::cascade(Entity removed, bool takes_children) {
    const std::size_t first_victim = victims_.size();
    const auto take_sources = [&](Entity target) {
        if (takes_children) {
            hierarchy_->for_each_source(target, [&](Entity child) { add_victim(child); });
        }
        for (const auto& [id, forecast] : forecasts_) {
            if (storage_->relations[index(id)].options().remove_with_target) {
                forecast.for_each_source(target, [&](Entity source) { add_victim(source); });
            }
        }
    };
    take_sources(removed);
    for (std::size_t i = first_victim; i < victims_.size(); ++i) {
        take_sources(victims_[i].entity);
    }
}

} // namespace weft::detail
