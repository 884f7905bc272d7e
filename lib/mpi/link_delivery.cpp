#include "mpi/link_delivery.hpp"

#include "io/encoding.hpp"

namespace weft::detail {

namespace {

std::string name_of_id(mpi::GlobalId id) {
    return "the GlobalId " + std::to_string(id.value);
}

[[noreturn]] void refuse_twins(mpi::GlobalId id) {
    throw Error("weft: two entities have " + name_of_id(id) +
                ", so links between ranks cannot tell them apart; give each its own");
}

} // namespace

LinkDelivery::LinkDelivery(Core& core, Rank home, const RowSet& leaving)
    : core_(&core), home_(home), own_ends_(core.storage().entities.size()),
      relations_(core.registry->relations().size()) {
    const ComponentId identity = *core.registry->identity();
    for (const Table* table : core.storage().tables.having(identity)) {
        const std::span ids(typed<const mpi::GlobalId>(table->data(identity)), table->size());
        IdMap& ends = table->is_read_only() ? far_ends_ : own_ends_;
        const bool has_leavers = !leaving.blocks_of(table->id()).empty();
        for (std::size_t row = 0; row < ids.size(); ++row) {
            ends.prefetch(ids[std::min(row + 16, ids.size() - 1)]);
            if ((!has_leavers || !leaving.contains({table->id(), Row{} + row})) &&
                ends.add(ids[row], table->entities()[row])) {
                refuse_twins(ids[row]);
            }
        }
    }
}

std::optional<LinkPair> LinkDelivery::find(const Component& relation, NamedLink link) const {
    const Entity source = find(link.source_id);
    const Entity target = find(link.target_id);
    if (!source || !target || is_provisional(source) || is_provisional(target)) {
        return std::nullopt;
    }
    const LinkPair pair{slot_of(source), slot_of(target)};
    return core_->storage().links[relation.id].has(pair) ? std::optional(pair) : std::nullopt;
}

Entity LinkDelivery::find_or_add(NamedEnd end) {
    if (const Entity known = ends_of(end.rank)[end.id]; known || end.rank == home_) {
        return known;
    }
    if (own_ends_[end.id]) {
        throw Error("weft: " + name_of_id(end.id) + " should be on rank " +
                    std::to_string(static_cast<int>(end.rank)) +
                    ", but an entity here has it; give each entity its own");
    }
    const Entity added = make_provisional(Serial{ghosts_.size()});
    ghosts_.push_back({{}, static_cast<std::int64_t>(end.rank)});
    ghost_ids_.push_back(end.id);
    far_ends_.add(end.id, added);
    return added;
}

bool LinkDelivery::link(const Component& relation, NamedLink link, std::byte* value) {
    OfRelation& own = relations_[index(relation.id)];
    if (link.source_rank != link.target_rank) {
        own.added.push_back(crossing_of(relation, link, home_));
        own.added.back().value_hash = hash_of_value(relation, value);
    }
    const Entity source = find_or_add(link.source());
    const Entity target = find_or_add(link.target());
    if (source && target) {
        own.edits.push_back({source, target, value, true});
    }
    return source && target;
}

void LinkDelivery::unlink(const Component& relation, NamedLink link) {
    OfRelation& own = relations_[index(relation.id)];
    own.removed.push_back(crossing_of(relation, link, home_));
    if (find(relation, link)) {
        own.edits.push_back({find(link.source_id), find(link.target_id), nullptr, false});
    }
}

void LinkDelivery::link_all(std::span<const NewsIn> news, const char* call) {
    for (std::size_t id = 0; id < news.size(); ++id) {
        const Component& relation = core_->registry->relations().all()[id];
        const auto& [links, values] = news[id].made;
        reserve_more(relations_[id].edits, links.size());
        reserve_more(relations_[id].added, links.size());
        for (std::size_t i = 0; i < links.size(); ++i) {
            const NamedLink& later = links[std::min(i + 16, links.size() - 1)];
            ends_of(later.source_rank).prefetch(later.source_id);
            ends_of(later.target_rank).prefetch(later.target_id);
            if (!link(relation, links[i], values ? values->at(i) : nullptr)) {
                const NamedEnd lost =
                    find_or_add(links[i].source()) ? links[i].target() : links[i].source();
                throw Error(std::string("weft: ") + call + " cannot make a link of " +
                            relation.name + ": no entity of this rank has " + name_of_id(lost.id));
            }
        }
        relations_[id].orders.push_back(&news[id]);
    }
}

void LinkDelivery::describe(Transaction& transaction) {
    describe_ghosts(transaction);
    for (const Component& relation : core_->registry->relations().all()) {
        OfRelation& own = relations_[index(relation.id)];
        LinkPlan& plan = transaction.links();
        plan.reserve_edits(own.edits.size());
        for (const auto [source, target, value, adds] : std::exchange(own.edits, {})) {
            if (adds) {
                plan.link(relation, {slot_for(source), slot_for(target)}, value);
            } else {
                plan.unlink(relation, {slot_for(source), slot_for(target)});
            }
        }
        for (const NewsIn* news : own.orders) {
            describe_orders(relation, *news, plan);
        }
        if (!own.removed.empty() || !own.added.empty()) {
            own.crossings = edited(own.crossings, own.removed, std::exchange(own.added, {}));
        }
        if (!own.crossings.empty()) {
            agreed_.by_relation[relation.stored_name] = std::move(own.crossings);
        }
    }
}

void LinkDelivery::describe_ghosts(Transaction& transaction) {
    if (ghosts_.empty()) {
        return;
    }
    const Registry& registry = *core_->registry;
    transaction.clear_tables({}, {}, ghosts_.size());
    new_handles_.resize(ghosts_.size());
    transaction.new_handles().copy(0, new_handles_);
    ghost_columns_ = {Column{&registry[*registry.hidden()], bytes_of(ghosts_[0])},
                      Column{&registry[*registry.identity()], bytes_of(ghost_ids_[0])}};
    const Table& bare = transaction.table_for(ComponentMask::of(*registry.hidden()) |
                                              ComponentMask::of(*registry.identity()));
    transaction.refill(bare, new_handles_, {ghost_columns_});
}

void LinkDelivery::describe_orders(const Component& relation, const NewsIn& news,
                                   LinkPlan& plan) const {
    std::vector<Slot> others;
    for (auto listed = news.listed.begin(); const ListOrder& order : news.orders) {
        others.clear();
        for (std::uint32_t i = 0; i < order.length; ++i) {
            others.push_back(slot_for(find(*listed++)));
        }
        plan.arrange(relation, slot_for(find(order.owner)),
                     order.is_outgoing != 0 ? LinkSide::from : LinkSide::to, others);
    }
}

void LinkDelivery::finish(bool is_exact) noexcept {
    agreed_crossings(*core_) = std::move(agreed_);
    core_->storage().links.border().note_ghosts();
    for (const LinkTable& table : core_->storage().links.relations()) {
        table.is_edited &= !is_exact;
    }
}

} // namespace weft::detail
