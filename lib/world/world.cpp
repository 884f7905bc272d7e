#include "world/guards.hpp"
#include "world/transaction.hpp"

#include <weft/get_or_create.hpp>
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

Entity World::resolve(Entity provisional) const {
    const StructureReadLock read_lock(core(), "resolve");
    return core_->provisional_map.resolve(provisional);
}

Entity World::spawn_values(const Shape& shape, std::span<const Value> values) {
    const StructuralCall call(core(), "spawn");
    const Registry& registry = *core_->registry;
    return Transaction::create_one(*core_, registry.mask_of(shape.types), [&](const Table& table) {
        construct_row(registry, shape, values, table.end(), [&](std::size_t argument) {
            return table.data(registry.id_of(*shape.types[argument]));
        });
    });
}

void World::attach_value(Entity entity, const ComponentType& type, Value value) {
    const StructuralCall call(core(), "attach");
    Transaction::attach_one(*core_, entity, core_->component(type), value);
}

void World::detach_type(Entity entity, const ComponentType& type, Receiver receiver) {
    const StructuralCall call(core(), receiver.take != nullptr ? "extract" : "detach");
    Transaction::detach_one(*core_, entity, core_->component(type), receiver);
}

std::size_t World::remove(Entity entity) {
    const StructuralCall call(core(), "remove");
    return Transaction::destroy_one(*core_, entity) ? 1 : 0;
}

std::byte* detail::get_or_attach(World& world, Entity entity, const ComponentType& type,
                                 Value value) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "get_or_create");
    if (const Component& component = core.component(type);
        core.storage().find(entity, component) == nullptr) {
        Transaction::attach_one(core, entity, component, value);
    }
    return find_claimed(core, entity, {.type = &type, .writes = true, .required = true});
}

void World::shrink() {
    const StructuralCall call(core(), "shrink");
    call.thread().own_commands.close(*core_->queue);
    Transaction::shrink(*core_);
    core_->provisional_map.shrink();
    core_->queue->shrink();
}

IdSet World::select_handles(std::span<const Entity> handles) const {
    const StructureReadLock read_lock(core(), "select");
    return SetState::make(*core_, core_->storage().rows_of(handles));
}

bool World::alive(Entity entity) const {
    const StructureReadLock read_lock(core(), "alive");
    return core_->storage().entities.find(entity) != nullptr;
}

bool World::has_component(Entity entity, const ComponentType& type) const {
    const StructureReadLock read_lock(core(), "has");
    return core_->storage().find(entity, core_->component(type)) != nullptr;
}

std::size_t World::size() const {
    const StructureReadLock read_lock(core(), "size");
    return core_->storage().entities.size();
}

Stats World::stats() const {
    const StructureReadLock read_lock(core(), "stats");
    const Storage& storage = core_->storage();
    return {.tables = storage.tables.size(),
            .entities = storage.entities.size(),
            .bytes = core_->bytes()};
}

std::byte* World::find(Entity entity, const Request& request) const {
    if (const CallbackContext* callback = core().threads.current().callback) {
        refuse_unclaimed(request.required ? "get" : "try_get", *request.type, *callback);
    }
    // A short way for the usual case: see directory.hpp.
    if (const Component* const component = core_->registry->find_quickly(*request.type);
        component != nullptr &&
        !(request.writes && (component->records_writes || core_->registry->hidden()))) {
        if (std::byte* const value = core_->storage().find(entity, *component)) {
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
