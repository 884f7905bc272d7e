#pragma once

#include "storage/entity_index.hpp"

#include <vector>

namespace weft::detail {

/// Parents and children, as linked lists in an array by slot. It takes no memory until it is used.
/// All the handles that it is given must be alive, and it holds no others.
class Forest {
public:
    [[nodiscard]] bool in_use() const { return !nodes_.empty(); }
    [[nodiscard]] std::size_t bytes() const { return nodes_.capacity() * sizeof(Node); }

    [[nodiscard]] Entity parent(Entity child) const { return node(child).parent; }
    [[nodiscard]] Entity first_child(Entity parent) const { return node(parent).first_child; }
    [[nodiscard]] Entity next_sibling(Entity child) const { return node(child).next; }

    /// The entity after `at` in a depth-first walk of the subtree of `root`, or null at its end.
    [[nodiscard]] Entity next_in_subtree(Entity at, Entity root, bool descend = true) const;

    /// Takes as long as the shorter of the parent's ancestry and the child's subtree, so that a
    /// chain is cheap to build in any order.
    [[nodiscard]] bool would_close_cycle(Entity child, Entity parent) const;

    /// Makes room for `link` on this entity.
    void reserve(Entity entity);

    /// Makes room, so that assigning `other` cannot fail.
    void reserve_like(const Forest& other) { nodes_.reserve(other.nodes_.size()); }

    /// A null parent makes the child a root. It must not close a cycle.
    void link(Entity child, Entity parent) noexcept;

    /// For an entity that is being removed. Its children become roots.
    void forget(Entity entity) noexcept;

    /// The number of ancestors of each entity.
    [[nodiscard]] std::vector<std::uint32_t> depths(std::span<const Entity> entities) const;

    void shrink() noexcept;

    /// Throws Error if the links contradict each other or the index.
    void validate(const EntityIndex& entities) const;

private:
    struct Node {
        Entity parent, first_child, last_child, previous, next;
    };

    [[nodiscard]] const Node& node(Entity entity) const {
        static constexpr Node unlinked{};
        return index(slot_of(entity)) < nodes_.size() ? nodes_[index(slot_of(entity))] : unlinked;
    }
    Node& edit(Entity entity) { return nodes_[index(slot_of(entity))]; }
    void unlink(Entity child) noexcept;

    std::vector<Node> nodes_;
};

} // namespace weft::detail
