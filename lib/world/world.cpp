#include "storage/construction.hpp"
#include "world/commit.hpp"
#include "world/guards.hpp"
#include "world/removal.hpp"
#include "world/shrink.hpp"

#include <weft/world.hpp>

namespace weft {

using namespace detail;

namespace {

[[noreturn]] void throw_moved_from() {
    throw Error("weft: this World has been moved from");
}

[[gnu::noinline]] StagedRow open_row_slowly(const Core& core, const Shape& shape) {
    return core.threads.stager().open_row(core.inbox, shape);
}

std::byte* find_unclaimed(const Core& core, Entity entity, const Component& component,
                          const char* call) {
    if (const Activity* activity = core.threads.current().activity) {
        refuse(call + ("<" + component.name + ">"), *activity);
    }
    return core.storage.find(entity, component);
}

} // namespace

World::World(std::unique_ptr<Core> core) : core_(std::move(core)) {}

World::World(World&& other) noexcept = default;

World& World::operator=(World&& other) noexcept {
    // `other` may be this world, or live in one of its components.
    std::unique_ptr<Core> incoming = std::move(other.core_);
    if (core_ != nullptr) {
        core_->destroy_values();
    }
    core_ = std::move(incoming);
    return *this;
}

World::~World() {
    if (core_ != nullptr) {
        core_->destroy_values();
    }
}

Core& World::core() const {
    if (core_ == nullptr) {
        throw_moved_from();
    }
    return *core_;
}

Key World::key_for(ComponentTypes types) const {
    return core().make_key(core().registry->mask_of(types));
}

StagedRow World::open_row(const Shape& shape) const {
    const Core& self = core();
    const Writer* const writer = self.threads.current().stager().ready_writer(*self.inbox, shape);
    return writer != nullptr ? writer->next_row() : open_row_slowly(self, shape);
}

Entity World::stage_values(const Shape& shape, std::span<const Value> values) const {
    return core().threads.stager().stage(core().inbox, shape, values);
}

IdSet World::insert_all() {
    const StructuralCall call(core(), "insert_all");
    call.thread().own_stager.close(*core_->inbox); // So that its segments can be freed at once.
    return commit(*core_);
}

Entity World::resolve(Entity provisional) const {
    const Glance glance(core(), "resolve");
    return core_->births.resolve(provisional);
}

Entity World::spawn_values(const Shape& shape, std::span<const Value> values) {
    const StructuralCall call(core(), "spawn");
    const Registry& registry = *core_->registry;
    EntityIndex& entities = core_->storage.entities;

    Tables::Transaction new_tables(core_->storage.tables);
    Table& table = new_tables.table_for(registry.mask_of(shape.types));
    entities.reserve_births(1);
    table.reserve_more(1, core_->parallel_copy());
    const Row row = table.end();
    construct_row(registry, shape, values, row, [&](std::size_t argument) {
        return table.data(registry.id_of(*shape.types[argument]));
    });

    new_tables.keep();
    entities.next_handles(1).copy(0, {&table.entity(row), 1});
    entities.begin_births(1);
    entities.place(table.entity(row), {table.id(), row});
    table.set_size(table.size() + 1);
    return table.entity(row);
}

std::size_t World::remove(const IdSet& ids) {
    const SetArgument set(core(), ids, "remove");
    const StructuralCall call(*core_, "remove");
    return remove_set(*core_, *set.state());
}

std::size_t World::remove(Entity entity) {
    const StructuralCall call(core(), "remove");
    return remove_entity(*core_, entity);
}

void World::shrink() {
    const StructuralCall call(core(), "shrink");
    call.thread().own_stager.close(*core_->inbox);
    detail::shrink(*core_);
}

IdSet World::select_handles(std::span<const Entity> handles) const {
    const Glance glance(core(), "select");
    return SetState::make(*core_, core_->storage.rows_of(handles));
}

bool World::alive(Entity entity) const {
    const Glance glance(core(), "alive");
    return core_->storage.entities.find(entity) != nullptr;
}

bool World::has_component(Entity entity, const ComponentType& type) const {
    const Glance glance(core(), "has");
    return core_->storage.find(entity, core_->component(type)) != nullptr;
}

std::size_t World::size() const {
    const Glance glance(core(), "size");
    return core_->storage.entities.size();
}

Stats World::stats() const {
    const Glance glance(core(), "stats");
    const Storage& storage = core_->storage;
    return {.tables = storage.tables.size(),
            .entities = storage.entities.size(),
            .bytes = storage.tables.bytes() + storage.entities.bytes() + core_->births.bytes() +
                     core_->inbox->bytes()};
}

std::byte* World::find(Entity entity, const ComponentType& type) const {
    const Core& self = core();
    return find_unclaimed(self, entity, self.component(type), "try_get");
}

std::byte* World::require(Entity entity, const ComponentType& type) const {
    const Core& self = core();
    const Component& component = self.component(type);
    std::byte* const value = find_unclaimed(self, entity, component, "get");
    if (value == nullptr) {
        self.storage.throw_not_found(entity, component);
    }
    return value;
}

} // namespace weft
