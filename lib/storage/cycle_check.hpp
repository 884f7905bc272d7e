#pragma once

#include <weft/entity.hpp>

namespace weft::detail {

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

} // namespace weft::detail
