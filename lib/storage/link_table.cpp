#include "storage/link_table.hpp"

namespace weft::detail {

/// What is on a cycle, or leads to one, cannot be reached from an entity that has no target.
bool LinkGraph::has_cycle() const {
    std::vector<Slot> reached;
    to.for_each_list([&](Slot target, const LinkEnds& /*sources*/) {
        if (from.lists().ends_of(target).count == 0) {
            reached.push_back(target);
        }
    });
    const std::size_t roots = reached.size();
    for (std::size_t i = 0; i < reached.size(); ++i) {
        to.lists().ends_of(reached[i]).for_each([&](LinkEnd end) { reached.push_back(end.other); });
    }
    return reached.size() - roots != size;
}

LinkTable::LinkTable(const Component& type, LinkGraph graph, std::span<const std::byte> value_bytes)
    : type_(&type), stride_(link_value_stride(type.size)), graph_(std::move(graph)),
      values_(allocate_values(graph_.value_places)) {
    std::ranges::copy(value_bytes, values_.data());
    update_directory();
}

LinkTable::LinkTable(LinkTable&& other) noexcept
    : type_(other.type_), stride_(other.stride_), graph_(other.options()) {
    *this = std::move(other);
}

LinkTable& LinkTable::operator=(LinkTable&& other) noexcept {
    drop_values();
    graph_ = std::exchange(other.graph_, LinkGraph(options()));
    values_ = std::move(other.values_);
    update_directory();
    other.update_directory();
    return *this;
}

void LinkTable::update_directory() noexcept {
    directory_ = {graph_.from.lists(), graph_.at_targets().lists(), values_.data(),
                  directory_.entities};
}

// Values.

Allocation LinkTable::allocate_values(std::size_t places) const {
    return places * stride_ > 0
               ? Allocation(*std::pmr::new_delete_resource(), places * stride_, type_->alignment)
               : Allocation();
}

std::vector<std::byte*> LinkTable::list_values() const {
    std::vector<std::byte*> all;
    if (!type_->is_tag()) {
        all.reserve(size());
        graph_.for_each_link([&](LinkPair, LinkValueId id) { all.push_back(value(id)); });
    }
    return all;
}

LinkValueId LinkTable::add_value(std::byte* from) noexcept {
    ++graph_.size;
    if (type_->is_tag()) {
        return {};
    }
    LinkValueId id = graph_.first_free_value;
    if (id != LinkValueId::none) {
        std::memcpy(&graph_.first_free_value, value(id), sizeof id);
    } else {
        id = static_cast<LinkValueId>(graph_.value_places++);
    }
    if (type_->is_trivial()) {
        copy_small(value(id), from, type_->size);
    } else {
        type_->move(value(id), from);
    }
    return id;
}

void LinkTable::free_value(LinkValueId id) noexcept {
    --graph_.size;
    if (!type_->is_tag()) {
        type_->drop(value(id));
        std::memcpy(value(id), &graph_.first_free_value, sizeof id);
        graph_.first_free_value = id;
    }
}

void LinkTable::drop_values() noexcept {
    if (type_->destroy != nullptr) {
        graph_.for_each_link([&](LinkPair, LinkValueId id) { type_->drop(value(id)); });
    }
}

// Making room. The directory must be right whichever allocation fails.

void LinkTable::reserve(LinkPair link) {
    graph_.from.reserve(link.source);
    if (graph_.has_two_ends(link)) {
        graph_.at_targets().reserve(link.target);
    }
    ++reserved_links_;
}

void LinkTable::reserve_like(const LinkTable& other, FunctionRef<Slot(Slot)> rename) {
    other.graph_.for_each_link([&](LinkPair link, LinkValueId /*id*/) {
        reserve({rename(link.source), rename(link.target)});
    });
}

void LinkTable::make_room() {
    graph_.from.make_room();
    graph_.to.make_room();
    const std::size_t needed = size() + std::exchange(reserved_links_, 0);
    if (needed * stride_ > values_.bytes()) {
        Allocation larger = allocate_values(std::max(needed, size() + size() / 2));
        std::ranges::copy(value_bytes(), larger.data()); // With the list of free places.
        if (!type_->is_trivial()) {
            graph_.for_each_link([&](LinkPair, LinkValueId id) {
                type_->relocate(larger.data() + index(id) * stride_, value(id));
            });
        }
        values_ = std::move(larger);
    }
    update_directory();
}

void LinkTable::cancel() noexcept {
    graph_.from.cancel();
    graph_.to.cancel();
    reserved_links_ = 0;
    update_directory();
}

// Editing.

std::byte* LinkTable::link(LinkPair link, std::byte* from) noexcept {
    const bool has_two_ends = graph_.has_two_ends(link);
    if (const LinkEnd* const known = directory_.from.find(link.source, link.target)) {
        graph_.from.release(link.source);
        if (has_two_ends) {
            graph_.at_targets().release(link.target);
        }
        if (!type_->is_tag()) {
            type_->replace(value(known->value), from);
        }
        return value(known->value);
    }
    if (options().exclusive) {
        if (const LinkEnds old = directory_.from.ends_of(link.source); old.count > 0) {
            unlink({link.source, old.first->other});
        }
    }
    const LinkValueId id = add_value(from);
    graph_.from.append(link.source, {link.target, id});
    if (has_two_ends) {
        graph_.at_targets().append(link.target, {link.source, id});
    }
    return value(id);
}

void LinkTable::link_like(const LinkTable& other, FunctionRef<Slot(Slot)> rename,
                          std::span<LinkValueId> new_ids) noexcept {
    const bool is_tag = type_->is_tag();
    other.graph_.for_each_link([&](LinkPair, LinkValueId id) {
        const LinkValueId new_id = add_value(other.value(id));
        if (!is_tag) {
            new_ids[index(id)] = new_id;
        }
    });
    const auto append_all = [&](Adjacency& to, const Adjacency& from) {
        from.for_each_list([&](Slot slot, const LinkEnds& ends) {
            ends.for_each([&](LinkEnd end) {
                to.append(rename(slot),
                          {rename(end.other), is_tag ? LinkValueId{} : new_ids[index(end.value)]});
            });
        });
    };
    append_all(graph_.from, other.graph_.from);
    append_all(graph_.to, other.graph_.to);
}

void LinkTable::unlink(LinkPair link) noexcept {
    if (const LinkEnd* const end = directory_.from.find(link.source, link.target)) {
        const LinkValueId id = end->value;
        graph_.from.erase(link.source, *end);
        if (graph_.has_two_ends(link)) {
            graph_.at_targets().erase(link.target, *directory_.to.find(link.target, link.source));
        }
        free_value(id);
    }
}

void LinkTable::unlink_all(Slot slot) noexcept {
    unlink_others(graph_.from, graph_.at_targets(), slot);
    if (!options().symmetric) {
        unlink_others(graph_.to, graph_.from, slot);
    }
}

/// Unlinks all that `own` lists for the slot.
void LinkTable::unlink_others(Adjacency& own, Adjacency& others, Slot slot) noexcept {
    const LinkEnds ends = own.lists().ends_of(slot);
    if (ends.count == 0) {
        return;
    }
    ends.for_each([&](LinkEnd end) { others.prefetch_ends(end.other); });
    ends.for_each([&](LinkEnd end) {
        if (graph_.has_two_ends({slot, end.other})) {
            others.erase(end.other, *others.lists().find(end.other, slot));
        }
        free_value(end.value);
    });
    own.clear(slot);
}

void LinkTable::trim() noexcept try {
    graph_.from.trim();
    graph_.to.trim();
    update_directory();
    if (type_->is_tag()) {
        return;
    }
    Allocation tight = allocate_values(size());
    Buffer<LinkValueId> new_ids(graph_.value_places);
    graph_.value_places = 0;
    graph_.first_free_value = LinkValueId::none;
    graph_.for_each_link([&](LinkPair, LinkValueId id) {
        type_->relocate_one(tight.data() + graph_.value_places * stride_, value(id));
        new_ids[index(id)] = static_cast<LinkValueId>(graph_.value_places++);
    });
    for (Adjacency* lists : {&graph_.from, &graph_.to}) {
        lists->renumber_values([&](LinkValueId id) { return new_ids[index(id)]; });
    }
    values_ = std::move(tight);
    update_directory();
} catch (const std::bad_alloc&) { // The values stay where they are.
}

void LinkTable::validate(const EntityIndex& entities) const {
    graph_.from.validate();
    graph_.to.validate();
    const std::span<const IndexEntry> entries = entities.slots().entries;
    const auto check_ends = [&](const Adjacency& own, const LinkLists& others) {
        own.for_each_list([&](Slot slot, const LinkEnds& ends) {
            require_invariant(index(slot) < entries.size() &&
                                  entries[index(slot)].location.table != TableId::none,
                              "both ends of a link are alive");
            ends.for_each([&](LinkEnd end) {
                const LinkEnd* const twin = others.find(end.other, slot);
                require_invariant(twin != nullptr && twin->value == end.value,
                                  "both ends of a link list it");
            });
        });
    };
    check_ends(graph_.from, directory_.to);
    check_ends(graph_.to, directory_.from);

    std::size_t links = 0;
    std::vector<bool> is_taken(graph_.value_places);
    const auto take = [&](LinkValueId id) {
        require_invariant(index(id) < is_taken.size() && !is_taken[index(id)],
                          "no two links share a value, and no value is free");
        is_taken[index(id)] = true;
    };
    graph_.for_each_link([&](LinkPair, LinkValueId id) {
        ++links;
        if (!type_->is_tag()) {
            take(id);
        }
    });
    for (LinkValueId id = graph_.first_free_value; id != LinkValueId::none;
         std::memcpy(&id, value(id), sizeof id)) {
        take(id);
    }
    require_invariant(links == size() && std::ranges::count(is_taken, false) == 0,
                      "a relation counts its links, and loses no place for a value");
    require_invariant(!options().acyclic || !graph_.has_cycle(),
                      "an acyclic relation has no cycle");
}

} // namespace weft::detail
