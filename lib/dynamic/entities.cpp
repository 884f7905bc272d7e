// Entities, links, resources, prefabs and readers, by name.

#include "change/one_row.hpp"
#include "dynamic/by_name.hpp"
#include "staging/run_time_shape.hpp"
#include "staging/stand_in.hpp"
#include "world/guards.hpp"

#include <weft/bulk.hpp>
#include <weft/detail/link_loop.hpp>

namespace weft::detail {

namespace {

const ComponentType& as_component(const dynamic::Type& type) {
    return ByName::description(type, dynamic::Role::component);
}

const ComponentType& as_relation(const dynamic::Type& type) {
    return ByName::description(type, dynamic::Role::relation);
}

void list_values(const Registry& registry, std::span<const dynamic::Value> values,
                 RunTimeShape& all) {
    for (const dynamic::Value& value : values) {
        if (!all.set(registry[registry.id_of(as_component(value.type()))],
                     ByName::argument(value))) {
            throw Error("weft: an entity holds one component of each type, and was given two of " +
                        value.type().name());
        }
    }
}

/// The loop of a generator, whose closure is a vector of ValueArrays.
void copy_arrays(std::byte* closure, const Rows& rows) {
    std::byte* const* column = rows.columns;
    for (const auto& [type, bytes] : *typed<const std::vector<dynamic::ValueArray>>(closure)) {
        if (const std::size_t size = type.size(); size > 0) {
            std::memcpy(*column + rows.first * size, bytes.data() + rows.first * size,
                        rows.count * size);
        }
        ++column;
    }
}

/// It moves from the values that replace others.
void attach_values(World& world, Entity entity, std::span<dynamic::Value> values) {
    Core& core = Core::of(world);
    RunTimeShape all;
    list_values(*core.registry, values, all);
    const StructuralCall call(core, "attach");
    if (!values.empty()) {
        attach_one(core, core.real(entity), all.shape(), all.values());
    }
}

void detach_types(World& world, Entity entity, std::span<const dynamic::Type> types) {
    Core& core = Core::of(world);
    RunTimeShape all;
    for (const dynamic::Type& type : types) {
        all.set(core.component(as_component(type)), {});
    }
    const StructuralCall call(core, "detach");
    detach_one(core, core.real(entity), all.shape(), {});
}

/// For a thread that may read the value. Its provisional handles would soon expire in a copy.
dynamic::Value copy_out(const Core& core, const dynamic::Type& type, const std::byte* value) {
    const Component& own = ByName::type_of(type);
    require_copyable(own);
    auto copy = std::make_unique<OwnedValue>(own, value);
    replace_provisional(own, copy->data(), 1,
                        [&](Entity handle) { return latest_handle(core.provisional_map, handle); });
    return ByName::make_value(type, std::move(copy));
}

ComponentId id_of_resource(const Core& core, const dynamic::Type& type) {
    const ComponentId id = core.resources.id_of(ByName::description(type, dynamic::Role::resource));
    if (core.channels.ids().has(id)) {
        throw Error("weft: " + type.name() + " is a channel, whose messages have no value by name");
    }
    require_copyable(ByName::type_of(type));
    return id;
}

std::vector<dynamic::Link> list_links(const World& world, Entity entity, const dynamic::Type& type,
                                      LinkSide side) {
    Core& core = Core::of(world);
    const ComponentId id = core.registry->relations().id_of(as_relation(type));
    WideAccess reach;
    reach.relations.reads.add(id);
    const ReadingCall call(core, "a list of links", reach);
    entity = core.real(entity);
    std::vector<dynamic::Link> links;
    if (core.storage().entities.find(entity) == nullptr) {
        return links;
    }
    const auto& table = core.storage().links[id];
    const LinkDirectory& directory = table.directory();
    if (directory.border != nullptr &&
        !can_list(directory, side == LinkSide::from ? directory.from : directory.to,
                  slot_of(entity))) {
        refuse_list(directory, entity);
    }
    table.for_each_end(entity, side, [&](Entity other, const std::byte* value) {
        links.push_back({other, copy_out(core, type, value)});
    });
    return links;
}

PrefabValue for_prefab(const ComponentType& type, dynamic::Value value) {
    const bool is_trivial = value.type().is_trivial();
    const auto shared = std::make_shared<const dynamic::Value>(std::move(value));
    return {&type, {shared, ByName::owned(*shared).data()}, nullptr, is_trivial};
}

ChangeReader make_reader(const World& world, const dynamic::Type& type, bool is_local) {
    return type.role() == dynamic::Role::relation
               ? ChangeReader(world, as_relation(type), ChangeReader::Of::links, is_local)
               : ChangeReader(world, as_component(type), ChangeReader::Of::values, is_local);
}

} // namespace

Entity ByName::insert(const Stage& stage, const std::vector<dynamic::Value>& components) {
    RunTimeShape all;
    list_values(stage.registry(), components, all);
    return stage.insert_values(all.shape(), all.values());
}

void ByName::attach(const Stage& stage, Entity entity, const dynamic::Value& component) {
    stage.attach_value(entity, as_component(component.type()), argument(component));
}

void ByName::detach(const Stage& stage, Entity entity, const dynamic::Type& type) {
    stage.detach_type(entity, as_component(type));
}

void ByName::link(const Stage& stage, Entity source, Entity target, const dynamic::Value& value) {
    stage.link_value(source, target, as_relation(value.type()), argument(value));
}

void ByName::unlink(const Stage& stage, Entity source, Entity target, const dynamic::Type& type) {
    stage.unlink_type(source, target, as_relation(type));
}

void ByName::set(PrefabTree& prefab, dynamic::Value component) {
    const ComponentType& type = as_component(component.type());
    prefab.set_value(for_prefab(type, std::move(component)));
}

void ByName::unset(PrefabTree& prefab, const dynamic::Type& type) {
    prefab.erase_value(as_component(type));
}

void ByName::link(PrefabTree& prefab, Entity target, dynamic::Value value) {
    const ComponentType& type = as_relation(value.type());
    prefab.set_link(target, for_prefab(type, std::move(value)));
}

} // namespace weft::detail

namespace weft::dynamic {

using detail::as_component;
using detail::as_relation;
using detail::ByName;
using detail::Core;
using detail::StructuralCall;

std::vector<Type> types_of(const World& world, Entity entity) {
    return types_in(world, world.key_of(entity));
}

std::vector<TableStats> tables(const World& world) {
    Core& core = Core::of(world);
    const detail::ReadingCall call(core, "tables");
    std::vector<TableStats> all;
    for (const detail::Table* table : core.storage().tables.all()) {
        all.push_back(
            {types_in(world, core.key_for(table->mask())), table->size(), table->bytes()});
    }
    return all;
}

bool has(const World& world, Entity entity, const Type& type) {
    const Core& core = Core::of(world);
    const detail::ComponentId id = core.registry->id_of(as_component(type));
    const detail::StructureReadLock read_lock(core, "has", detail::Glance::brief);
    return core.storage().directory.has(core.real(entity), id);
}

Value get(const World& world, Entity entity, const Type& type) {
    Core& core = Core::of(world);
    detail::WideAccess reach;
    reach.components.reads.add(core.registry->id_of(as_component(type)));
    const detail::ReadingCall call(core, "get", reach);
    return detail::copy_out(
        core, type,
        detail::find_claimed(core, entity, {&as_component(type), type.size(), false, true}));
}

Entity spawn(World& world, const std::vector<Value>& components) {
    Core& core = Core::of(world);
    detail::RunTimeShape all;
    detail::list_values(*core.registry, components, all);
    const StructuralCall call(core, "spawn");
    return detail::create_one(core, all.shape(), all.values());
}

IdSet spawn_from(World& world, std::size_t count, const std::vector<ValueArray>& arrays) {
    detail::RunTimeShape all;
    for (const auto& [type, bytes] : arrays) {
        detail::require_trivial(type);
        const std::size_t size = type.size();
        if (size == 0 ? !bytes.empty() : bytes.size() % size != 0 || bytes.size() / size != count) {
            throw Error("weft: spawn_from was given " + std::to_string(bytes.size()) +
                        " bytes for " + std::to_string(count) + " of " + type.name());
        }
        if (!all.set(Core::of(world).component(as_component(type)), {})) {
            throw Error("weft: spawn_from was given two arrays of " + type.name());
        }
    }
    static constexpr detail::Kernel copier{.parameters = {}, .dense = &detail::copy_arrays};
    return detail::spawn_generated(world, all.shape(), count, {&copier, detail::bytes_of(arrays)});
}

std::shared_ptr<const void> keep_memory(World& world, Entity entity) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "keep_memory");
    const detail::Location* const at = core.storage().entities.find(core.real(entity));
    if (at == nullptr) {
        throw Error("weft: cannot keep the memory of " + detail::name_of(entity) + ": it is dead");
    }
    return core.storage().tables[at->table].share_memory();
}

void attach(World& world, Entity entity, Value component) {
    detail::attach_values(world, entity, {&component, 1});
}

void attach(World& world, Entity entity, std::vector<Value> components) {
    detail::attach_values(world, entity, components);
}

void attach(World& world, const IdSet& ids, const Value& component) {
    ByName::attach(world, ids, as_component(component.type()), ByName::argument(component));
}

void detach(World& world, Entity entity, const Type& type) {
    detail::detach_types(world, entity, {&type, 1});
}

void detach(World& world, Entity entity, const std::vector<Type>& types) {
    detail::detach_types(world, entity, types);
}

void detach(World& world, const IdSet& ids, const Type& type) {
    ByName::detach(world, ids, as_component(type));
}

Entity insert(const Stage& stage, const std::vector<Value>& components) {
    return ByName::insert(stage, components);
}

void attach(const Stage& stage, Entity entity, const Value& component) {
    ByName::attach(stage, entity, component);
}

void detach(const Stage& stage, Entity entity, const Type& type) {
    ByName::detach(stage, entity, type);
}

Value resource(const World& world, const Type& type) {
    Core& core = Core::of(world);
    const detail::ComponentId id = detail::id_of_resource(core, type);
    detail::WideAccess reach;
    reach.resources.reads.add(id);
    const detail::ReadingCall call(core, "resource", reach);
    return detail::copy_out(core, type, core.resources.value(id));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved from, as bytes.
void set_resource(World& world, Value value) {
    Core& core = Core::of(world);
    const detail::ComponentId id = detail::id_of_resource(core, value.type());
    const detail::ComponentType& type = ByName::type_of(value.type()).movable();
    std::byte* const from = ByName::owned(value).data();
    const StructuralCall call(core, "set_resource");
    std::byte* const place = core.resources.value(id);
    if (type.destroy != nullptr) {
        type.destroy(place);
    }
    if (type.move != nullptr) {
        type.move(place, from);
    } else {
        std::memcpy(place, from, type.size);
    }
    core.resources.writes(id).recent = true;
}

std::vector<Link> links_from(const World& world, Entity source, const Type& relation) {
    return detail::list_links(world, source, relation, detail::LinkSide::from);
}

std::vector<Link> links_to(const World& world, Entity target, const Type& relation) {
    return detail::list_links(world, target, relation, detail::LinkSide::to);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved from, as bytes.
void link(World& world, Entity source, Entity target, Value value) {
    detail::AnyRelation(world, as_relation(value.type()))
        .link(source, target, ByName::owned(value).data());
}

void unlink(World& world, Entity source, Entity target, const Type& relation) {
    detail::AnyRelation(world, as_relation(relation)).unlink(source, target);
}

void link(const Stage& stage, Entity source, Entity target, const Value& value) {
    ByName::link(stage, source, target, value);
}

void unlink(const Stage& stage, Entity source, Entity target, const Type& relation) {
    ByName::unlink(stage, source, target, relation);
}

void set(Prefab& prefab, Value component) {
    ByName::set(prefab, std::move(component));
}

void unset(Prefab& prefab, const Type& type) {
    ByName::unset(prefab, type);
}

void link(Prefab& prefab, Entity target, Value value) {
    ByName::link(prefab, target, std::move(value));
}

Changes::Changes(const World& world, const Type& type)
    : reader_(detail::make_reader(world, type, false)) {}

Changes::Changes(const World& world, const Type& type, LocalMode /*local*/)
    : reader_(detail::make_reader(world, type, true)) {}

Removals::Removals(World& world, const Type& type) : reader_(world, as_component(type), false) {}

Removals::Removals(World& world, const Type& type, LocalMode /*local*/)
    : reader_(world, as_component(type), true) {}

} // namespace weft::dynamic
