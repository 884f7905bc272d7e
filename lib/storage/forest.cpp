#include "storage/forest.hpp"

#include "support/utility.hpp"

#include <utility>

namespace weft::detail {

Entity Forest::next_in_subtree(Entity at, Entity root, bool descend) const {
    if (descend && first_child(at)) {
        return first_child(at);
    }
    while (at != root && !next_sibling(at)) {
        at = parent(at);
    }
    return at != root ? next_sibling(at) : Entity{};
}

bool Forest::would_close_cycle(Entity child, Entity new_parent) const {
    // A descendant is fewer steps below the child than the child's subtree has members.
    Entity member = child;
    for (Entity ancestor = new_parent; ancestor && member; ancestor = parent(ancestor)) {
        if (ancestor == child) {
            return true;
        }
        member = next_in_subtree(member, child);
    }
    return false;
}

void Forest::reserve(Entity entity) {
    if (entity && index(slot_of(entity)) >= nodes_.size()) {
        nodes_.resize(index(slot_of(entity)) + 1);
    }
}

void Forest::unlink(Entity child) noexcept {
    Node& self = edit(child);
    if (self.parent) {
        (self.previous ? edit(self.previous).next : edit(self.parent).first_child) = self.next;
        (self.next ? edit(self.next).previous : edit(self.parent).last_child) = self.previous;
        self.parent = self.previous = self.next = {};
    }
}

void Forest::link(Entity child, Entity parent) noexcept {
    unlink(child);
    if (parent) {
        const Entity previous = std::exchange(edit(parent).last_child, child);
        (previous ? edit(previous).next : edit(parent).first_child) = child;
        edit(child).parent = parent;
        edit(child).previous = previous;
    }
}

void Forest::forget(Entity entity) noexcept {
    if (index(slot_of(entity)) < nodes_.size()) {
        unlink(entity);
        while (const Entity child = first_child(entity)) {
            unlink(child);
        }
    }
}

std::vector<std::uint32_t> Forest::depths(std::span<const Entity> entities) const {
    std::vector<std::uint32_t> known(nodes_.size()); // By slot; 0 for a root, or until it is known.
    std::vector<Entity> path;
    std::vector<std::uint32_t> result;
    result.reserve(entities.size());
    for (Entity at : entities) {
        for (; parent(at) && known[index(slot_of(at))] == 0; at = parent(at)) {
            path.push_back(at);
        }
        std::uint32_t depth = parent(at) ? known[index(slot_of(at))] : 0;
        for (; !path.empty(); path.pop_back()) {
            known[index(slot_of(path.back()))] = ++depth;
        }
        result.push_back(depth);
    }
    return result;
}

void Forest::shrink() noexcept {
    while (!nodes_.empty() && !nodes_.back().parent && !nodes_.back().first_child) {
        nodes_.pop_back();
    }
    try_shrink(nodes_);
}

void Forest::validate(const EntityIndex& entities) const {
    std::size_t with_parent = 0;
    std::size_t reached = 0;
    for (std::size_t slot = 0; slot < nodes_.size(); ++slot) {
        const Node& self = nodes_[slot];
        with_parent += self.parent ? 1U : 0U;
        Entity previous;
        for (Entity child = self.first_child; child; child = next_sibling(child)) {
            require_invariant(entities.find(child) != nullptr &&
                                  entities.find(parent(child)) != nullptr &&
                                  index(slot_of(parent(child))) == slot &&
                                  node(child).previous == std::exchange(previous, child),
                              "parents, children and siblings are alive, and agree");
        }
        require_invariant(self.last_child == previous, "a list of children ends at the last");
        if (!self.parent && self.first_child) {
            const Entity root = parent(self.first_child);
            for (Entity at = self.first_child; at; at = next_in_subtree(at, root)) {
                ++reached;
            }
        }
    }
    require_invariant(reached == with_parent, "each child descends from a root");
}

} // namespace weft::detail
