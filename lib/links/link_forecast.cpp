#include "links/link_forecast.hpp"

#include "storage/cycle_check.hpp"

namespace weft::detail {

void LinkForecast::link(Entity source, Entity target) {
    if (is_linked(source, target)) {
        return;
    }
    std::size_t& latest = latest_added_.try_emplace(target, none).first->second;
    added_.push_back({source, latest});
    latest = added_.size() - 1;
    if (is_exclusive_) {
        targets_[source] = target;
    } else {
        pairs_[key_of(source, target)] = true;
    }
}

void LinkForecast::unlink(Entity source, Entity target) {
    if (!is_exclusive_) {
        pairs_[key_of(source, target)] = false;
    } else if (latest_target(source) == target) {
        targets_[source] = {};
    }
}

/// Even if that has been removed.
Entity LinkForecast::latest_target(Entity source) const {
    if (const auto changed = targets_.find(source); changed != targets_.end()) {
        return changed->second;
    }
    if (table_ == nullptr) {
        return storage_->forest.parent(source);
    }
    const LinkLists& lists = table_->directory().from;
    const LinkEnds ends = lists.ends_of(slot_of(source));
    return ends.count > 0 ? handle_of(lists.others[ends.begin]) : Entity{};
}

Entity LinkForecast::target_of(Entity source) const {
    const Entity target = latest_target(source);
    return removed_->contains(target) ? Entity{} : target;
}

bool LinkForecast::is_linked(Entity source, Entity target) const {
    if (removed_->contains(source)) {
        return false;
    }
    if (is_exclusive_) {
        return latest_target(source) == target;
    }
    const auto changed = pairs_.find(key_of(source, target));
    return changed != pairs_.end() ? changed->second
                                   : table_->has({slot_of(source), slot_of(target)});
}

LinkForecast::Candidates LinkForecast::candidates_of(Entity target) const {
    const auto latest = latest_added_.find(target);
    const std::size_t added = latest != latest_added_.end() ? latest->second : none;
    if (table_ == nullptr) {
        return {target, storage_->forest.first_child(target), {}, added};
    }
    return {target, {}, table_->directory().to.ends_of(slot_of(target)), added};
}

std::optional<Entity> LinkForecast::take(Candidates& candidates) const {
    if (const Entity child = candidates.child) {
        candidates.child = storage_->forest.next_sibling(child);
        return child;
    }
    if (candidates.ends.begin != candidates.ends.end) {
        const Slot other = table_->directory().to.others[candidates.ends.begin++];
        return other != erased_end ? handle_of(other) : Entity{};
    }
    if (candidates.added == none) {
        return std::nullopt;
    }
    const Added& added = added_[candidates.added];
    candidates.added = added.earlier;
    return added.source;
}

void LinkForecast::for_each_source(Entity target, FunctionRef<void(Entity)> visit) const {
    Candidates candidates = candidates_of(target);
    while (const std::optional<Entity> source = take(candidates)) {
        if (*source && is_linked(*source, target)) {
            visit(*source);
        }
    }
}

bool LinkForecast::would_close_cycle(Entity source, Entity target) {
    Candidates top = candidates_of(source);
    walk_.clear();
    const auto step_down = [&] {
        std::optional<Entity> next = take(top);
        for (; !next && !walk_.empty(); next = take(top)) {
            top = walk_.back();
            walk_.pop_back();
        }
        if (next && *next && is_linked(*next, top.target)) {
            walk_.push_back(top);
            top = candidates_of(*next);
        }
        return next.has_value();
    };
    return closes_cycle(
        source, target, [&](Entity entity) { return target_of(entity); }, step_down);
}

} // namespace weft::detail
