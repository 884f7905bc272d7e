#pragma once

#include "storage/entity_index.hpp"

#include <vector>

namespace weft::detail {

/// Parents and children, as linked lists of nodes. The nodes of neighbouring slots share a page,
/// which exists only while one of them may have a link. All the handles that it is given must be
/// alive, and it holds no others.
class Forest {
public:
    [[nodiscard]] bool in_use() const { return !nodes_.empty(); }
    [[nodiscard]] std::size_t bytes() const {
        return capacity_bytes(nodes_) + capacity_bytes(page_of_) + capacity_bytes(next_free_page_);
    }

    /// It changes whenever a link does. Another forest may have the same.
    [[nodiscard]] std::uint64_t version() const { return version_; }

    [[nodiscard]] Entity parent(Entity child) const { return node(child).parent; }
    [[nodiscard]] Entity first_child(Entity parent) const { return node(parent).first_child; }
    [[nodiscard]] Entity next_sibling(Entity child) const { return node(child).next; }

    /// The entity after `at` in a depth-first walk of the subtree of `root`, or null at its end.
    [[nodiscard]] Entity next_in_subtree(Entity at, Entity root, bool descend = true) const;

    [[nodiscard]] bool would_close_cycle(Entity child, Entity parent) const;

    /// Makes room for `link` on this entity.
    void reserve(Entity entity);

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

    static constexpr std::size_t page_nodes = 32;
    static constexpr std::uint32_t no_page = 0xffff'ffff;

    [[nodiscard]] std::uint32_t page_of(Entity entity) const {
        const std::size_t range = index(slot_of(entity)) / page_nodes;
        return range < page_of_.size() ? page_of_[range] : no_page;
    }
    /// For an entity that has a page.
    [[nodiscard]] std::size_t number_of(Entity entity) const {
        return page_of(entity) * page_nodes + index(slot_of(entity)) % page_nodes;
    }
    [[nodiscard]] const Node& node(Entity entity) const {
        static constexpr Node unlinked{};
        return page_of(entity) != no_page ? nodes_[number_of(entity)] : unlinked;
    }
    Node& edit(Entity entity) noexcept;
    [[nodiscard]] bool is_unused(std::uint32_t page) const;
    void unlink(Entity child) noexcept;

    std::vector<Node> nodes_;                   ///< Page by page.
    std::vector<std::uint32_t> page_of_;        ///< For each `page_nodes` slots.
    std::vector<std::uint32_t> next_free_page_; ///< By page.
    std::uint32_t first_free_page_ = no_page;
    std::uint64_t version_ = 0;
};

} // namespace weft::detail
