#include "io/state_parts.hpp"

namespace weft::detail {

namespace {

std::string name_of_link(std::string_view relation, StoredPair link) {
    return "the link " + std::string(relation) + " from " + name_of(link.source) + " to " +
           name_of(link.target);
}

/// The first link of `own` that `other` lacks, or has with another value. `other` may be null.
std::optional<Difference> find_odd_link(const WorldCopy::RelationCopy& own,
                                        const WorldCopy::RelationCopy* other,
                                        const char* if_missing) {
    std::map<StoredPair, std::size_t> places;
    if (other != nullptr) {
        for (const StoredPair link : other->stored->links.items<StoredPair>()) {
            places.emplace(link, places.size());
        }
    }
    const std::string& name = own.stored->type.name;
    for (std::size_t i = 0; const StoredPair link : own.stored->links.items<StoredPair>()) {
        const auto place = places.find(link);
        if (place == places.end()) {
            return Difference{link.source, name, name_of_link(name, link) + if_missing};
        }
        if (const auto found = mismatch_of(own.value(i++), other->value(place->second))) {
            return Difference{link.source, name,
                              name_of_link(name + found->path, link) + " differs" + found->how,
                              member_of(*found)};
        }
    }
    return std::nullopt;
}

std::optional<Difference> find_odd_parent(const WorldCopy& a, const WorldCopy& b, Aspect aspect) {
    if (a.manifest().links.checksum == b.manifest().links.checksum) {
        return std::nullopt;
    }
    if (aspect == Aspect::arrangement) {
        return Difference{{}, "", "children are in another order"};
    }
    std::array<std::unordered_map<Entity, Entity>, 2> parents;
    for (const WorldCopy* world : {&a, &b}) {
        for (const auto [child, parent] : world->manifest().links.items<StoredLink>()) {
            parents[world == &a ? 0 : 1][child] = parent;
        }
    }
    for (const Entity entity : a.entities()) {
        if (parents[0][entity] != parents[1][entity]) {
            return Difference{entity, "", name_of(entity) + " has another parent"};
        }
    }
    return std::nullopt;
}

/// For two copies with the same links.
std::optional<Difference> find_odd_order(const StoredRelation& a, const StoredRelation& b) {
    for (const Section StoredRelation::*list : {&StoredRelation::links, &StoredRelation::ends}) {
        const std::span<const StoredPair> pairs = (a.*list).items<StoredPair>();
        if (const auto at = std::ranges::mismatch(pairs, (b.*list).items<StoredPair>()).in1;
            at != pairs.end()) {
            const Entity owner = list == &StoredRelation::links ? at->source : at->target;
            return Difference{owner, a.type.name,
                              "the links " + a.type.name + " at " + name_of(owner) +
                                  " are in another order"};
        }
    }
    return std::nullopt;
}

} // namespace

std::size_t LinksPart::take(Core& core, CopyList& copies, WriteContext& context) {
    table_copies.resize(core.storage().links.all().size());
    std::size_t bytes = 0;
    for (const LinkTable& table : core.storage().links.all()) {
        Copy& copy = table_copies[index(table.type().id)];
        copy.graph.assign(table.graph(), [&](std::byte* to, const std::byte* from,
                                             std::size_t size) { copies.add(to, from, size); });
        copies.add_all(resize_afresh(copy.pool_bytes, table.pool_bytes().size()),
                       table.pool_bytes());
        copy.encoded.clear();
        if (!is_copied(table.type())) {
            std::vector<std::byte*> values;
            table.for_each_link([&](LinkPair, std::byte* value) { values.push_back(value); });
            encode_values(table.type(), values, context, copy.encoded);
        }
        bytes += copy.encoded.size();
    }
    return bytes;
}

void LinksPart::encode(Core& core, Encoding& encoding) {
    encoding.add_links(core, nullptr);
    for (const Component& type : core.registry->relations().all()) {
        require_storable(core.registry->relations(), type, encoding.call());
        if (encoding.purpose() == Encoding::For::file &&
            core.storage().links[type.id].size() == 0) {
            encoding.manifest().unused.push_back(stored_type(type));
        }
    }
    encode_relations(core, nullptr, encoding);
}

std::optional<Difference> LinksPart::compare(const WorldCopy& a, const WorldCopy& b,
                                             Aspect aspect) {
    std::optional<Difference> found = find_odd_parent(a, b, aspect);
    for (const auto& [name, own] : a.relations()) {
        const auto other = b.relations().find(name);
        if (found) {
            break;
        }
        if (aspect == Aspect::values) {
            found = find_odd_link(own, other != b.relations().end() ? &other->second : nullptr,
                                  " is only in the first world");
        } else {
            found = find_odd_order(*own.stored, *other->second.stored);
        }
    }
    for (const auto& [name, own] : b.relations()) {
        const auto other = a.relations().find(name);
        if (!found && aspect == Aspect::values) {
            found = find_odd_link(own, other != a.relations().end() ? &other->second : nullptr,
                                  " is only in the second world");
        }
    }
    return found;
}

LinksPart::Change::Change(Restoring& restoring, const LinksPart& saved) {
    std::vector<LinkTable> tables;
    tables.reserve(saved.table_copies.size());
    for (const LinkTable& current : restoring.core.storage().links.all()) {
        const Component& type = current.type();
        const Copy& copy = saved.table_copies[index(type.id)];
        std::optional<Values> values;
        if (!is_copied(type) && !type.is_tag()) {
            values.emplace(Decoder(type).decode(copy.encoded, copy.graph.size, restoring.context));
        }
        tables.emplace_back(type, copy.graph, copy.pool_bytes, values ? &*values : nullptr);
    }
    restoring.storage.take_links(std::move(tables));
}

LinksPart::Change::Change(Restoring& restoring, Decoding& decoded) {
    const auto slot_for = [&](Entity handle) {
        const bool is_alive = decoded.storage.entities.find(handle) != nullptr;
        return is_alive ? std::optional(slot_of(handle)) : std::nullopt;
    };
    const Registry& registry = *restoring.core.registry;
    std::vector<LinkTable> tables(registry.relations().all().begin(),
                                  registry.relations().all().end());
    tables.push_back(build_hierarchy(registry, decoded.links, slot_for));
    for (DecodedRelation& relation : decoded.relations) {
        tables[index(relation.type->id)] = relation.build(slot_for);
    }
    restoring.storage.take_links(std::move(tables));
}

} // namespace weft::detail
