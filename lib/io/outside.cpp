#include "io/outside.hpp"

namespace weft::detail {
namespace {

/// Calls `visit(Entity holder, Entity handle)` for the handles in a block's entities.
void for_each_member(const Core& core, const RowBlock& block,
                     FunctionRef<void(Entity, Entity)> visit) {
    const Table& table = core.storage().tables[block.first.table];
    if (!core.references.any_in(table.mask() | core.registry->toggled())) {
        return;
    }
    block.for_each([&](Row row) {
        (table.mask_at(row) - core.registry->local()).for_each([&](ComponentId id) {
            if (const Component& type = (*core.registry)[id];
                type.records_writes && !type.is_tag() && type.is_stored()) {
                visit_handles(type, table.place(type, row),
                              [&](Entity handle) { visit(table.entity(row), handle); });
            }
        });
    });
}

/// Whether the entity is alive, and no ghost.
bool is_owned(const Storage& storage, Entity entity) {
    const Location* const at = storage.entities.find(entity);
    return at != nullptr && !storage.tables[at->table].is_read_only();
}

/// For the links of an exclusive relation: those within a pack, and those that lead out of it.
template <class Link>
void require_one_target(const std::string& title, std::span<const Link> within,
                        std::span<const Link> outward, Entity Link::*source) {
    std::vector<Entity> sources;
    for (const std::span<const Link> links : {within, outward}) {
        std::ranges::transform(links, std::back_inserter(sources), source);
    }
    std::ranges::sort(sources);
    if (const auto twice = std::ranges::adjacent_find(sources); twice != sources.end()) {
        throw Error(title + " is exclusive here, but " + name_of(*twice) + " has several targets");
    }
}

/// `merge` could not rename such a handle, which would then name a stranger.
void require_no_hidden_handle(const Registry& registry, const StoredType& stored,
                              const char* call) {
    const Component& type = *registry.find(stored.name);
    if (!type.has_stored_values() || type.references.size() > (type.layout->has_handles ? 1 : 0)) {
        return;
    }
    if (const auto [part, path] =
            find_part(*type.layout, [](const Layout& any) { return any.facts->holds_handle; });
        part != nullptr) {
        throw Error(
            std::string("weft: ") + call + " cannot reach the Entity in " + type_name(*part) +
            ", which has a base class, a bit-field, a reference or an anonymous union; list "
            "its members with weft::describe, or declare the handle with Builder::refs");
    }
}

} // namespace

void encode_outside(const Core& core, const RowSet& rows, Encoding& encoding) {
    for (const StoredType& type : encoding.manifest().components) {
        require_no_hidden_handle(*core.registry, type, encoding.call());
    }
    for (const StoredRelation& relation : encoding.manifest().relations) {
        require_no_hidden_handle(core.registry->relations(), relation.type, encoding.call());
    }
    const Storage& storage = core.storage();
    std::vector<Entity> outside;
    // A handle of a ghost is as good as dead elsewhere, but a link to one is as real as any.
    const auto note = [&](Entity holder, Entity handle, bool is_link = false) {
        handle = latest_handle(&core.provisional_map, handle);
        if (is_provisional(handle)) {
            throw Error(std::string("weft: ") + encoding.call() +
                        " found a provisional handle in " + name_of(holder) +
                        "; call insert_all first");
        }
        const bool is_outside = (is_link || is_owned(storage, handle)) &&
                                !rows.contains(*storage.entities.find(handle));
        if (is_outside) {
            outside.push_back(handle);
        }
        return is_outside;
    };
    for (const RowBlock& block : rows.blocks()) {
        for_each_member(core, block, [&](Entity holder, Entity handle) { note(holder, handle); });
    }

    std::vector<StoredLink> parents;
    if (const LinkTable& hierarchy = storage.links.hierarchy(); hierarchy.size() > 0) {
        storage.for_each_entity(rows.blocks(), [&](Entity child) {
            if (const Entity parent = hierarchy.target_of(child); note(child, parent)) {
                parents.push_back({child, parent});
            }
        });
    }
    encoding.manifest().outside_parents = encoding.keep(parents);

    for (const LinkTable& table : storage.links.relations()) {
        if (table.size() == 0) {
            continue;
        }
        std::vector<StoredPair> links;
        std::vector<std::byte*> values;
        storage.for_each_entity(rows.blocks(), [&](Entity source) {
            table.for_each_end(source, LinkSide::from, [&](Entity target, std::byte* value) {
                if (table.type().is_stored()) {
                    visit_handles(table.type(), value,
                                  [&](Entity handle) { note(source, handle); });
                }
                if (note(source, target, true)) {
                    links.push_back({source, target});
                    values.push_back(value);
                }
            });
        });
        if (!links.empty()) {
            require_storable(core.registry->relations(), table.type(), encoding.call());
            encoding.manifest().outside_links.push_back({stored_type(table.type()),
                                                         table.options().symmetric,
                                                         encoding.keep(links),
                                                         {},
                                                         encoding.encode(table.type(), values)});
        }
    }

    std::ranges::sort(outside);
    outside.erase(std::ranges::unique(outside).begin(), outside.end());
    encoding.manifest().outside = encoding.keep(outside);
}

std::vector<Entity> read_outside(std::span<const std::byte> packed, Checksums checksums) {
    const Source source(packed);
    const Section section = read_manifest(source, Contents::pack, checksums).outside;
    std::vector<Entity> outside(section.length / sizeof(Entity));
    source.read(section.offset, std::as_writable_bytes(std::span(outside)));
    require_sound(std::ranges::is_sorted(outside), "the entities outside it are out of order");
    return outside;
}

std::string find_parted_handle(const Core& core, FunctionRef<bool(Entity, Entity)> would_part) {
    const Storage& storage = core.storage();
    std::string tie;
    const auto note = [&](Entity from, const char* what, Entity to) {
        to = latest_handle(&core.provisional_map, to);
        if (tie.empty() && is_owned(storage, to) && (!from || is_owned(storage, from)) &&
            would_part(from, to)) {
            tie = (from ? name_of(from) : "a resource") + what + name_of(to);
        }
    };
    constexpr const char* holds = " holds the handle of ";
    core.references.visit_resources([&](Entity handle) { note({}, holds, handle); });
    for (const Table* table : storage.tables.all()) {
        RowSetBuilder all(*core.pool);
        all.add_range({table->id(), Row{}}, table->size());
        for (const RowSet whole = std::move(all).finish(); const RowBlock& block : whole.blocks()) {
            for_each_member(core, block,
                            [&](Entity holder, Entity handle) { note(holder, holds, handle); });
        }
    }
    for (const LinkTable& table : storage.links.relations()) {
        if (!table.type().references.empty()) {
            table.for_each_link([&](LinkPair link, std::byte* value) {
                const Entity source = handle_in(storage.directory.entries.data(), link.source);
                visit_handles(table.type(), value, [&](Entity handle) {
                    note(source, " has a link that holds the handle of ", handle);
                });
            });
        }
    }
    return tie;
}

void link_outside(const Core& core, Decoding& decoded, FunctionRef<Entity(Entity)> inside,
                  HandleMap rename, Transaction& transaction) {
    const Storage& storage = core.storage();
    // Null if the tie is cut, or its far end is dead.
    const auto far_end = [&](Entity near, Entity far) {
        require_sound(inside(near) && !inside(far), "a tie that should lead out of it does not");
        const Location* const at = storage.entities.find(rename(far));
        if (at != nullptr && storage.tables[at->table].is_read_only()) {
            throw Error(name_of(rename(far)) + " is a ghost; cut that tie, and link it afterwards");
        }
        return at != nullptr ? rename(far) : Entity{};
    };
    require_one_target<StoredLink>("the hierarchy", decoded.links, decoded.outside_parents,
                                   &StoredLink::child);
    for (const auto [child, parent] : decoded.outside_parents) {
        if (const Entity end = far_end(child, parent)) {
            transaction.links().link(core.registry->hierarchy(),
                                     {slot_of(inside(child)), slot_of(end)}, nullptr);
        }
    }
    for (DecodedRelation& relation : decoded.outside_links) {
        const LinkTable& table = storage.links[relation.type->id];
        if (table.options().exclusive) {
            const auto within =
                std::ranges::find(decoded.relations, relation.type, &DecodedRelation::type);
            require_one_target<StoredPair>(
                "the relation '" + relation.type->stored_name + "'",
                within != decoded.relations.end() ? within->links : std::span<const StoredPair>(),
                relation.links, &StoredPair::source);
        }
        for (std::size_t i = 0; i < relation.links.size(); ++i) {
            const auto [source, target] = relation.links[i];
            if (const Entity end = far_end(source, target)) {
                std::byte* const value = relation.values ? relation.values->at(i) : nullptr;
                rename_handles(table.type(), value, 1, rename);
                transaction.links().link(*relation.type, {slot_of(inside(source)), slot_of(end)},
                                         value);
            }
        }
    }
}

} // namespace weft::detail
