#include "storage/forest.hpp"

#include "storage/cycle_check.hpp"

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
    Entity member = child;
    const auto step_down = [&] {
        member = next_in_subtree(member, child);
        return static_cast<bool>(member);
    };
    return closes_cycle(
        child, new_parent, [&](Entity entity) { return parent(entity); }, step_down);
}

void Forest::reserve(Entity entity) {
    if (!entity || page_of(entity) != no_page) {
        return;
    }
    page_of_.resize(std::max(page_of_.size(), index(slot_of(entity)) / page_nodes + 1), no_page);
    if (first_free_page_ == no_page) {
        reserve_more(next_free_page_, 1);
        nodes_.resize(nodes_.size() + page_nodes);
        first_free_page_ = static_cast<std::uint32_t>(next_free_page_.size());
        next_free_page_.push_back(no_page);
    }
    edit(entity);
}

/// If a page was freed after it was reserved, it is still among the free ones.
Forest::Node& Forest::edit(Entity entity) noexcept {
    if (std::uint32_t& page = page_of_[index(slot_of(entity)) / page_nodes]; page == no_page) {
        page = first_free_page_;
        first_free_page_ = next_free_page_[page];
    }
    return nodes_[number_of(entity)];
}

bool Forest::is_unused(std::uint32_t page) const {
    return std::ranges::none_of(std::span(nodes_).subspan(page * page_nodes, page_nodes),
                                [](const Node& n) { return n.parent || n.first_child; });
}

void Forest::unlink(Entity child) noexcept {
    Node& self = edit(child);
    if (self.parent) {
        ++version_;
        Entity& forward = self.previous ? edit(self.previous).next : edit(self.parent).first_child;
        Entity& backward = self.next ? edit(self.next).previous : edit(self.parent).last_child;
        forward = self.next;
        backward = self.previous;
        self.parent = self.previous = self.next = {};
    }
}

void Forest::link(Entity child, Entity parent) noexcept {
    unlink(child);
    if (parent) {
        ++version_;
        const Entity previous = std::exchange(edit(parent).last_child, child);
        Entity& forward = previous ? edit(previous).next : edit(parent).first_child;
        forward = child;
        edit(child).parent = parent;
        edit(child).previous = previous;
    }
}

void Forest::forget(Entity entity) noexcept {
    const std::uint32_t page = page_of(entity);
    if (page == no_page) {
        return;
    }
    unlink(entity);
    while (const Entity child = first_child(entity)) {
        unlink(child);
    }
    if (is_unused(page)) {
        page_of_[index(slot_of(entity)) / page_nodes] = no_page;
        next_free_page_[page] = first_free_page_;
        first_free_page_ = page;
    }
}

std::vector<std::uint32_t> Forest::depths(std::span<const Entity> entities) const {
    std::vector<std::uint32_t> known(nodes_.size()); // By node; 0 for a root, or until it is known.
    std::vector<Entity> path;
    std::vector<std::uint32_t> result;
    result.reserve(entities.size());
    for (Entity at : entities) {
        for (; parent(at) && known[number_of(at)] == 0; at = parent(at)) {
            path.push_back(at);
        }
        std::uint32_t depth = parent(at) ? known[number_of(at)] : 0;
        for (; !path.empty(); path.pop_back()) {
            known[number_of(path.back())] = ++depth;
        }
        result.push_back(depth);
    }
    return result;
}

void Forest::shrink() noexcept try {
    Forest tight;
    for (std::size_t range = 0; range < page_of_.size(); ++range) {
        if (const std::uint32_t page = page_of_[range]; page != no_page && !is_unused(page)) {
            tight.reserve(make_handle(static_cast<Slot>(range * page_nodes), Generation::first));
            std::copy_n(&nodes_[page * page_nodes], page_nodes, tight.nodes_.end() - page_nodes);
        }
    }
    try_shrink(tight.nodes_);
    *this = std::move(tight);
} catch (const std::bad_alloc&) { // It stays as it was.
}

void Forest::validate(const EntityIndex& entities) const {
    std::size_t with_parent = 0;
    std::size_t reached = 0;
    for (std::size_t number = 0; number < nodes_.size(); ++number) {
        const Node& self = nodes_[number];
        with_parent += self.parent ? 1U : 0U;
        Entity previous;
        for (Entity child = self.first_child; child; child = next_sibling(child)) {
            require_invariant(entities.find(child) != nullptr &&
                                  entities.find(parent(child)) != nullptr &&
                                  number_of(parent(child)) == number &&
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
