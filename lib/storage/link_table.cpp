#include "storage/link_table.hpp"

#include "storage/write_log.hpp"

namespace weft::detail {

LinkGraph::LinkGraph(const Component& type)
    : options(type.options), shares_values(!is_copied_to_ends(type.size, type.is_trivial())),
      from(shares_values ? sizeof(LinkValueId) : type.size,
           options.exclusive ? 1 : Adjacency::no_limit),
      to(shares_values ? sizeof(LinkValueId) : type.size) {}

void LinkGraph::assign(const LinkGraph& other, CopyBytes copy) {
    options = other.options;
    shares_values = other.shares_values;
    from.assign(other.from, copy);
    to.assign(other.to, copy);
    size = other.size;
    pool_places = other.pool_places;
    first_free_place = other.first_free_place;
}

/// What is on a cycle, or leads to one, cannot be reached from an entity that has no target.
bool LinkGraph::has_cycle() const {
    std::vector<Slot> reached;
    to.for_each_list([&](Slot target, const LinkEnds& /*sources*/) {
        if (from.lists().ends_of(target).count == 0) {
            reached.push_back(target);
        }
    });
    const std::size_t roots = reached.size();
    const LinkLists sources = to.lists();
    for (std::size_t i = 0; i < reached.size(); ++i) {
        sources.for_each(sources.ends_of(reached[i]),
                         [&](Slot source, std::size_t) { reached.push_back(source); });
    }
    return reached.size() - roots != size;
}

LinkTable::LinkTable(const Component& type, LinkGraph graph, std::span<const std::byte> pool_bytes,
                     Values* values)
    : type_(&type), graph_(std::move(graph)), pool_(allocate_pool(graph_.pool_places)) {
    std::ranges::copy(pool_bytes, pool_.data());
    update_directory();
    if (values != nullptr) {
        for_each_link([&](LinkPair link, std::byte* value) {
            values->move_next_to(value, 1);
            if (has_copies()) {
                mirror(link, value);
            }
        });
    }
}

LinkTable::LinkTable(LinkTable&& other) noexcept : type_(other.type_), graph_(*type_) {
    *this = std::move(other);
}

LinkTable& LinkTable::operator=(LinkTable&& other) noexcept {
    drop_values();
    graph_ = std::exchange(other.graph_, LinkGraph(*type_));
    pool_ = std::move(other.pool_);
    ++version_;
    is_unsettled = is_edited = true;
    update_directory();
    other.update_directory();
    return *this;
}

void LinkTable::update_directory() noexcept {
    directory_ = {graph_.from.lists(), graph_.at_targets().lists(), pool_.data(),
                  directory_.entities, directory_.border,           options().symmetric};
}

// Values.

void LinkTable::for_each_object(FunctionRef<void(std::byte*)> visit) const {
    if (graph_.shares_values) {
        return for_each_link([&](LinkPair, std::byte* value) { visit(value); });
    }
    for (const Adjacency* lists : {&graph_.from, &graph_.to}) {
        lists->for_each_end([&](Slot, Slot, std::byte* payload) { visit(value_of(payload)); });
    }
}

void LinkTable::note_all_written() const noexcept {
    is_unsettled = is_edited = true;
    if (log_ != nullptr) {
        graph_.from.for_each_list([&](Slot source, const LinkEnds& ends) {
            if (ends.count > 0) {
                record_change({source, source});
            }
        });
    }
}

void LinkTable::record_change(LinkPair link) const noexcept {
    const ComponentId id = Registry::followed_id(*type_);
    log_->entity_ticks.touch_links(id, link.source, log_->now());
    if (options().symmetric) {
        log_->entity_ticks.touch_links(id, link.target, log_->now());
    }
}

void LinkTable::mirror(LinkPair link, const std::byte* value) const noexcept {
    if (graph_.has_two_ends(link)) {
        copy_small(graph_.at_targets().payload(directory_.to.find(link.target, link.source)), value,
                   type_->size);
    }
}

Allocation LinkTable::allocate_pool(std::size_t places) const {
    return places > 0 ? Allocation(*std::pmr::new_delete_resource(),
                                   places * shared_value_stride(type_->size), type_->alignment)
                      : Allocation();
}

void LinkTable::grow_pool(std::size_t places) {
    Allocation larger = allocate_pool(places);
    std::ranges::copy(pool_bytes(), larger.data()); // With the list of free places.
    if (!type_->is_trivial()) {
        for_each_object(
            [&](std::byte* old) { type_->relocate(larger.data() + (old - pool_.data()), old); });
    }
    pool_ = std::move(larger);
}

void LinkTable::pack_pool() {
    Allocation tight = allocate_pool(size());
    Buffer<LinkValueId> new_ids(graph_.pool_places);
    graph_.pool_places = 0;
    graph_.first_free_place = LinkValueId::none;
    for_each_object([&](std::byte* old) {
        type_->relocate(tight.data() + graph_.pool_places * shared_value_stride(type_->size), old);
        new_ids[index(id_of(old))] = static_cast<LinkValueId>(graph_.pool_places++);
    });
    for (const Adjacency* lists : {&graph_.from, &graph_.to}) {
        lists->for_each_end([&](Slot, Slot, std::byte* payload) {
            LinkValueId& id = *typed<LinkValueId>(payload);
            id = new_ids[index(id)];
        });
    }
    pool_ = std::move(tight);
}

/// Moves a value, which lives on, into the pool.
LinkValueId LinkTable::share_value(std::byte* from) noexcept {
    LinkValueId id = graph_.first_free_place;
    if (id != LinkValueId::none) {
        std::memcpy(&graph_.first_free_place, shared_value(id), sizeof id);
    } else {
        id = static_cast<LinkValueId>(graph_.pool_places++);
    }
    type_->move_one(shared_value(id), from);
    return id;
}

/// For a link that goes, with the payload of either end.
void LinkTable::release_link(LinkPair link, std::byte* payload) noexcept {
    --graph_.size;
    note_change(link);
    ++version_;
    if (graph_.shares_values) {
        const LinkValueId id = *typed<LinkValueId>(payload);
        type_->drop(shared_value(id));
        std::memcpy(shared_value(id), &graph_.first_free_place, sizeof id);
        graph_.first_free_place = id;
    }
}

void LinkTable::drop_values() noexcept {
    if (type_->destroy != nullptr) {
        for_each_object([&](std::byte* value) { type_->drop(value); });
    }
}

// Making room. The directory is right again after `make_room` or `cancel`.

void LinkTable::reserve(LinkPair link) {
    graph_.from.reserve(link.source);
    if (graph_.has_two_ends(link)) {
        graph_.at_targets().reserve(link.target);
    }
    ++reserved_links_;
}

void LinkTable::reserve_like(const LinkTable& other, FunctionRef<Slot(Slot)> rename) {
    other.for_each_link([&](LinkPair link, std::byte* /*value*/) {
        reserve({rename(link.source), rename(link.target)});
    });
}

void LinkTable::make_room() {
    if (reserved_links_ == 0) {
        return;
    }
    graph_.from.make_room();
    graph_.to.make_room();
    const std::size_t needed = size() + reserved_links_;
    if (graph_.shares_values && needed * shared_value_stride(type_->size) > pool_.bytes()) {
        grow_pool(std::max(needed, size() + size() / 2));
    }
    reserved_links_ = 0;
    update_directory();
}

void LinkTable::cancel() noexcept {
    graph_.from.cancel();
    graph_.to.cancel();
    reserved_links_ = 0;
    update_directory();
}

void LinkTable::trim() noexcept {
    graph_.from.trim();
    graph_.to.trim();
    try {
        if (graph_.shares_values) {
            pack_pool();
        }
    } catch (const std::bad_alloc&) { // The values stay where they are.
    }
    update_directory();
}

// Editing.

void LinkTable::link(LinkPair link, std::byte* from) noexcept {
    const auto note = [&](Entity provisional) {
        is_unsettled = true;
        return provisional;
    };
    for (const ReferenceField& field : type_->references) {
        field.rename(from, 1, HandleMap(note, provisional_bit));
    }
    note_change(link);
    const bool has_two_ends = graph_.has_two_ends(link);
    if (const std::size_t known = directory_.from.find(link.source, link.target);
        known != LinkLists::no_end) {
        std::byte* const value = value_of(graph_.from.payload(known));
        type_->replace(value, from);
        if (has_copies()) {
            mirror(link, value);
        }
        graph_.from.release(link.source); // Only now, since it may move the list's ends.
        if (has_two_ends) {
            graph_.at_targets().release(link.target);
        }
        return;
    }
    if (options().exclusive) {
        if (const LinkEnds old = directory_.from.ends_of(link.source); old.count > 0) {
            unlink({link.source, directory_.from.others[old.begin]});
        }
    }
    ++graph_.size;
    ++version_;
    const LinkValueId id = graph_.shares_values ? share_value(from) : LinkValueId::none;
    const std::byte* const payload = graph_.shares_values ? bytes_of(id) : from;
    graph_.from.append(link.source, link.target, payload);
    if (has_two_ends) {
        graph_.at_targets().append(link.target, link.source, payload);
    }
}

void LinkTable::link_like(const LinkTable& other, FunctionRef<Slot(Slot)> rename,
                          std::span<LinkValueId> new_ids) noexcept {
    graph_.size += other.size();
    version_ += other.size();
    if (graph_.shares_values) {
        other.for_each_object(
            [&](std::byte* value) { new_ids[index(other.id_of(value))] = share_value(value); });
    }
    const auto append_all = [&](Adjacency& to, const Adjacency& from) {
        from.for_each_end([&](Slot own, Slot far, std::byte* payload) {
            if (graph_.shares_values) {
                payload = bytes_of(new_ids[index(*typed<LinkValueId>(payload))]);
            }
            to.append(rename(own), rename(far), payload);
        });
    };
    append_all(graph_.from, other.graph_.from);
    append_all(graph_.to, other.graph_.to);
    if (log_ != nullptr) {
        other.for_each_link([&](LinkPair link, std::byte* /*value*/) {
            record_change({rename(link.source), rename(link.target)});
        });
    }
}

void LinkTable::unlink(LinkPair link) noexcept {
    const std::size_t place = directory_.from.find(link.source, link.target);
    if (place == LinkLists::no_end) {
        return;
    }
    release_link(link, graph_.from.payload(place));
    graph_.from.erase(link.source, place);
    if (graph_.has_two_ends(link)) {
        graph_.at_targets().erase(link.target, directory_.to.find(link.target, link.source));
    }
}

void LinkTable::unlink_all(Slot slot) noexcept {
    unlink_others(graph_.from, graph_.at_targets(), slot);
    if (!options().symmetric) {
        unlink_others(graph_.to, graph_.from, slot);
    }
    if (log_ != nullptr) { // Or the slot's next entity would seem to have changed.
        log_->entity_ticks.of(Registry::followed_id(*type_))[index(slot)] = {};
    }
}

/// Unlinks all that `own` lists for the slot.
void LinkTable::unlink_others(Adjacency& own, Adjacency& others, Slot slot) noexcept {
    const LinkLists lists = own.lists();
    const LinkEnds ends = lists.ends_of(slot);
    if (ends.count == 0) {
        return;
    }
    lists.for_each(ends, [&](Slot other, std::size_t) { others.prefetch_ends(other); });
    lists.for_each(ends, [&](Slot other, std::size_t place) {
        release_link(&own == &graph_.from ? LinkPair{slot, other} : LinkPair{other, slot},
                     own.payload(place));
        if (graph_.has_two_ends({slot, other})) {
            others.erase(other, others.lists().find(other, slot));
        }
    });
    own.clear(slot);
}

// Validating.

void LinkTable::validate(const EntityIndex& entities) const {
    graph_.from.validate();
    graph_.to.validate();
    const std::span<const IndexEntry> entries = entities.slots().entries;
    const std::size_t payload_size = graph_.shares_values ? sizeof(LinkValueId) : type_->size;
    const auto check_ends = [&](const Adjacency& own, const Adjacency& others) {
        own.for_each_end([&](Slot slot, Slot other, const std::byte* payload) {
            require_invariant(index(slot) < entries.size() &&
                                  entries[index(slot)].location.table != TableId::none,
                              "both ends of a link are alive");
            const std::size_t twin = others.lists().find(other, slot);
            require_invariant(twin != LinkLists::no_end &&
                                  std::equal(payload, payload + payload_size, others.payload(twin)),
                              "both ends of a link list it, with one value");
        });
    };
    check_ends(graph_.from, graph_.at_targets());
    check_ends(graph_.to, graph_.from);

    std::size_t links = 0;
    for_each_link([&](LinkPair, std::byte*) { ++links; });
    require_invariant(links == size(), "a relation counts its links");
    require_invariant(!options().acyclic || !graph_.has_cycle(),
                      "an acyclic relation has no cycle");
    if (graph_.shares_values) {
        validate_pool();
    }
}

void LinkTable::validate_pool() const {
    std::vector<bool> is_taken(graph_.pool_places);
    const auto take = [&](LinkValueId id) {
        require_invariant(index(id) < is_taken.size() && !is_taken[index(id)],
                          "no two links share a value, and no value is free");
        is_taken[index(id)] = true;
    };
    for_each_object([&](const std::byte* value) { take(id_of(value)); });
    for (LinkValueId id = graph_.first_free_place; id != LinkValueId::none;
         std::memcpy(&id, shared_value(id), sizeof id)) {
        take(id);
    }
    require_invariant(std::ranges::count(is_taken, false) == 0, "a pool loses no place");
}

} // namespace weft::detail
