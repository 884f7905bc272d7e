#include "links/link_forecast.hpp"

namespace weft::detail {

namespace {

/// Whether making `child` a child of `new_parent` would close a cycle in a forest.
/// `parent(entity)` is null for a root. `step_down()` takes one step of a walk over the child's
/// descendants, and returns false once it has seen them all.
///
/// It takes as long as the shortest of the parent's ancestry, the child's subtree, and the way up
/// from the old parent to the new or back. So a chain is cheap to build or rebuild in any order.
template <class Parent, class StepDown>
bool closes_cycle(Entity child, Entity new_parent, Parent parent, StepDown step_down) {
    // A descendant is fewer steps below the child than the child's subtree has members. And what is
    // above the old parent, or leads up to it and not through the child, is no descendant.
    const Entity old_parent = parent(child);
    Entity above = old_parent;
    for (Entity ancestor = new_parent; ancestor && ancestor != old_parent && above != new_parent;
         ancestor = parent(ancestor)) {
        if (ancestor == child) {
            return true;
        }
        if (!step_down()) {
            break;
        }
        above = above ? parent(above) : above;
    }
    return false;
}

} // namespace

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

Entity LinkForecast::latest_target(Entity source) const {
    const auto changed = targets_.find(source);
    return changed != targets_.end() ? changed->second : table_->target_of(source);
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
    return {target, table_->directory().to.ends_of(slot_of(target)), added};
}

std::optional<Entity> LinkForecast::take(Candidates& candidates) const {
    if (candidates.ends.begin != candidates.ends.end) {
        const Slot other = table_->directory().to.others[candidates.ends.begin++];
        return other != erased_end ? table_->handle_of(other) : Entity{};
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
    const auto step_up = [&](Entity entity) {
        const Entity above = latest_target(entity);
        return removed_->contains(above) ? Entity{} : above;
    };
    return closes_cycle(source, target, step_up, step_down);
}

} // namespace weft::detail
