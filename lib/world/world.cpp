#include "platform/platform.hpp"
#include "storage/table.hpp"
#include "world/guards.hpp"
#include "world/structure/commit.hpp"
#include "world/structure/removal.hpp"
#include "world/structure/reshaping.hpp"
#include "world/structure/shrink.hpp"
#include "world/structure/spawning.hpp"

#include <weft/world.hpp>

namespace weft {

using namespace detail;

namespace {

[[noreturn, gnu::noinline]] void refuse_unclaimed(const char* call, const ComponentType& type,
                                                  const CallbackContext& callback) {
    refuse(call + ('<' + type_name(type) + '>'), callback);
}

} // namespace

World::World(std::unique_ptr<Core> core) : core_(std::move(core)) {
    if (core_ != nullptr) {
        core_->owner = this;
    }
}

World::World(World&& other) noexcept : World(std::move(other.core_)) {}

World& World::operator=(World&& other) noexcept {
    // `other` may be this world, or live in one of its components.
    std::unique_ptr<Core> incoming = std::move(other.core_);
    if (core_ != nullptr) {
        core_->destroy_values();
    }
    core_ = std::move(incoming);
    if (core_ != nullptr) {
        core_->owner = this;
    }
    return *this;
}

World::~World() {
    if (core_ != nullptr) {
        core_->destroy_values();
    }
}

void World::throw_moved_from() {
    throw Error("weft: this World has been moved from");
}

Key World::key_for(ComponentTypes types) const {
    return core().key_for(types);
}

IdSet World::insert_all() {
    const StructuralCall call(core(), "insert_all");
    ThreadState& thread = call.thread();
    thread.release_staged(*core_, *core_->queue);
    // What hooks stage here is not held back by a frame, since the commit cannot be undone.
    if (core_->frame == nullptr) {
        const CommandsScope for_good(thread, nullptr);
        return commit(*core_);
    }
    thread.own_commands.close_all();
    const StagingScope for_good(thread, {.frame_of = core_->queue.get()});
    return commit(*core_);
}

Entity World::resolve(Entity provisional) const {
    const StructureReadLock read_lock(core(), "resolve");
    return core_->provisional_map.resolve(provisional);
}

Entity World::spawn_values(const Shape& shape, std::span<const Value> values) {
    const StructuralCall call(core(), "spawn");
    const Registry& registry = *core_->registry;
    Spawning spawning(*core_, registry.mask_of(shape.types), 1);
    construct_row(registry, shape, values, spawning.table().end(), [&](std::size_t argument) {
        return spawning.table().data(registry.id_of(*shape.types[argument]));
    });
    const Entity entity = spawning.first_entity();
    spawning.finish();
    return entity;
}

void World::attach_value(Entity entity, const ComponentType& type, Value value) {
    const StructuralCall call(core(), "attach");
    attach_to_entity(*core_, entity, core_->component(type), value);
}

void World::attach_value(const IdSet& ids, const ComponentType& type, Value value) {
    const SetArgument set(core(), ids, "attach");
    const StructuralCall call(*core_, "attach");
    attach_to_set(*core_, *set.state(), core_->component(type), value);
}

void World::detach_type(Entity entity, const ComponentType& type, Receiver receiver) {
    const StructuralCall call(core(), receiver.take != nullptr ? "extract" : "detach");
    detach_from_entity(*core_, entity, core_->component(type), receiver);
}

void World::detach_type(const IdSet& ids, const ComponentType& type) {
    const SetArgument set(core(), ids, "detach");
    const StructuralCall call(*core_, "detach");
    detach_from_set(*core_, *set.state(), core_->component(type));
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
    call.thread().own_commands.close(*core_->queue);
    detail::shrink(*core_);
}

IdSet World::select_handles(std::span<const Entity> handles) const {
    const StructureReadLock read_lock(core(), "select");
    return SetState::make(*core_, core_->storage.rows_of(handles));
}

bool World::alive(Entity entity) const {
    const StructureReadLock read_lock(core(), "alive");
    return core_->storage.entities.find(entity) != nullptr;
}

bool World::has_component(Entity entity, const ComponentType& type) const {
    const StructureReadLock read_lock(core(), "has");
    return core_->storage.find(entity, core_->component(type)) != nullptr;
}

std::size_t World::size() const {
    const StructureReadLock read_lock(core(), "size");
    return core_->storage.entities.size();
}

Stats World::stats() const {
    const StructureReadLock read_lock(core(), "stats");
    const Storage& storage = core_->storage;
    return {.tables = storage.tables.size(),
            .entities = storage.entities.size(),
            .bytes = storage.tables.bytes() + storage.entities.bytes() + storage.forest.bytes() +
                     core_->provisional_map.bytes() + core_->queue->bytes()};
}

std::byte* World::find(Entity entity, const Request& request) const {
    if (const CallbackContext* callback = core().threads.current().callback) {
        refuse_unclaimed(request.required ? "get" : "try_get", *request.type, *callback);
    }
    // A short way for the usual case: see directory.hpp.
    if (const Component* const component = core_->registry->find_quickly(*request.type);
        component != nullptr &&
        !(request.writes && (component->records_writes || core_->registry->ghost()))) {
        if (std::byte* const value = core_->storage.find(entity, *component)) {
            return value;
        }
    }
    return find_claimed(*core_, entity, request);
}

std::byte* World::find_resource(const ComponentType& type, bool writes) const {
    if (const CallbackContext* callback = core().threads.current().callback) {
        refuse_unclaimed("resource", type, *callback);
    }
    const ComponentId id = core_->resources.id_of(type);
    if (std::atomic<bool>& unseen = core_->resources.writes(id).unseen; writes && !unseen) {
        unseen = true;
    }
    return core_->resources.value(id);
}

} // namespace weft
