#include "change/one_row.hpp"
#include "change/transaction.hpp"
#include "change/upkeep.hpp"
#include "exec/parallel_rows.hpp"
#include "links/border_rules.hpp"
#include "links/cascade.hpp"
#include "world/guards.hpp"

#include <weft/get_or_create.hpp>
#include <weft/world.hpp>

namespace weft {

using namespace detail;

namespace {

/// `usage` says whether the type is a component or a resource.
void require_unclaimed(const Core& core, const char* call, const ComponentType& type,
                       Usage WideAccess::*usage) {
    const ThreadState& thread = core.threads.current();
    if (thread.callback != nullptr) {
        refuse(call + ('<' + type_name(type) + '>'), *thread.callback);
    }
    if (!thread.may_call(&core)) {
        refuse_other_world();
    }
    if (thread.held_world == &core || core.lock.is_free_for(thread.seat)) {
        return;
    }
    Access access;
    const bool is_resource = usage == &WideAccess::resources;
    (access.widen().*usage)
        .reads.add(is_resource ? core.resources.id_of(type) : core.registry->id_of(type));
    if (core.lock.is_written(access)) {
        throw Error(
            std::string("weft: ") + call + '<' + type_name(type) +
            "> would give a reference to what another thread has claimed for writing; use " +
            (is_resource ? "access" : "read for a copy") + ", or make the call inside edit");
    }
}

WEFT_NOINLINE std::size_t remove_with_sources(Core& core, Entity entity) {
    const IdSet one = SetState::make(core, core.storage().rows_of({&entity, 1}));
    return remove_and_cascade(core, *SetState::of(one));
}

} // namespace

World::World(std::unique_ptr<Core> core) {
    adopt(std::move(core));
}

World::World(World&& other) noexcept : World(other.release()) {}

World& World::operator=(World&& other) noexcept {
    // `other` may be this world, or live in one of its components.
    std::unique_ptr<Core> incoming = other.release();
    if (core_ != nullptr) {
        core_->destroy_values();
    }
    adopt(std::move(incoming));
    return *this;
}

std::unique_ptr<Core> World::release() noexcept {
    shortcut_ = {};
    return std::move(core_);
}

void World::adopt(std::unique_ptr<Core> core) noexcept {
    shortcut_ = core != nullptr ? core->shortcut() : Shortcut{};
    core_ = std::move(core);
    if (core_ != nullptr) {
        core_->owner = this;
    }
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

Entity World::resolve(Entity handle) const {
    const StructureReadLock read_lock(core(), "resolve", Glance::brief);
    const ProvisionalMap& map = core_->provisional_map;
    if (is_provisional(handle) && !map.has_expired(handle)) {
        return map.find(handle);
    }
    return core_->real(handle);
}

void World::hold(std::byte* closure, void (*call)(std::byte* closure)) {
    ThreadState& thread = begin_structural_call(core(), "edit");
    Threads::open_shortcut();
    const WorldClaim claim(*core_, thread, {.locks_structure = true});
    const EditScope edit(*core_, thread);
    Workers::isolate([&] { call(closure); }); // Or an unrelated task could count as the closure.
}

// The caller copies the values straight into the table. That runs no code of the user's and cannot
// fail, so the claim needs no guard.
WEFT_FLATTEN NewRow World::begin_spawn(const Shape& shape, std::byte** columns) {
    ThreadState& thread = core().threads.current();
    if (thread.callback != nullptr || core_->observers.has_on_add() || !core_->postponed.empty() ||
        !core_->fast_paths.takes_shortcuts) [[unlikely]] {
        return {};
    }
    if (thread.held_world != nullptr) {
        return thread.edited_world == core_.get() ? try_create_raw(*core_, shape, columns)
                                                  : NewRow{};
    }
    acquire(*core_, thread, thread.unguarded_claim);
    const NewRow row = try_create_raw(*core_, shape, columns);
    if (!row.entity) [[unlikely]] {
        core_->lock.release(thread.unguarded_claim, thread.seat);
    }
    return {row.entity, row.row, true};
}

bool World::try_claim() {
    ThreadState& thread = core_->threads.current();
    if (thread.holds_claim() || !core_->postponed.empty()) {
        return false;
    }
    acquire(*core_, thread, thread.unguarded_claim);
    Threads::open_shortcut();
    return true;
}

void World::release_claim() noexcept {
    ThreadState& thread = core_->threads.current();
    core_->lock.release(thread.unguarded_claim, thread.seat);
}

Entity World::spawn_values(const Shape& shape, std::span<const Value> values) {
    const StructuralCall call(core(), "spawn");
    return create_one(*core_, shape, values);
}

void World::attach_values(Entity entity, const Shape& shape, const Value* values) {
    const StructuralCall call(core(), "attach");
    attach_one(*core_, core_->real(entity), shape, {values, shape.types.size()});
}

void World::detach_types(Entity entity, const Shape& shape, Receiver receiver) {
    const StructuralCall call(core(), receiver.take != nullptr ? "extract" : "detach");
    detach_one(*core_, core_->real(entity), shape, receiver);
}

std::size_t World::remove(Entity entity) {
    const StructuralCall call(core(), "remove");
    entity = core_->real(entity);
    const Storage& storage = core_->storage();
    if (storage.links.cascades_from(entity) ||
        (storage.links.border().exists() && is_linked_ghost(storage, entity))) [[unlikely]] {
        return remove_with_sources(*core_, entity);
    }
    return destroy_one(*core_, entity) ? 1 : 0;
}

std::size_t World::remove(const IdSet& ids) {
    const SetArgument set(core(), ids, "remove");
    const StructuralCall call(*core_, "remove");
    return remove_and_cascade(*core_, set.state());
}

void World::detach_type(const IdSet& ids, const ComponentType& type) {
    const SetArgument set(core(), ids, "detach");
    const StructuralCall call(*core_, "detach");
    Transaction transaction(*core_);
    transaction.detach(set.state(), core_->component(type));
    transaction.run();
}

void World::attach_value(const IdSet& ids, const ComponentType& type, Value value) {
    const SetArgument set(core(), ids, "attach");
    const StructuralCall call(*core_, "attach");
    Transaction transaction(*core_);
    transaction.attach(set.state(), core_->component(type), value);
    transaction.run();
}

std::byte* detail::find_again(const Core& core, Entity entity, ComponentId id) noexcept {
    return core.storage().find(latest_handle(&core.provisional_map, entity), (*core.registry)[id]);
}

std::byte* detail::get_or_attach(World& world, Entity entity, const Shape& shape, Value value) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "get_or_create");
    entity = core.real(entity);
    const ComponentType& type = *shape.types[0];
    if (core.storage().find(entity, core.component(type)) == nullptr) {
        attach_one(core, entity, shape, {&value, 1});
    }
    return find_claimed(core, entity, {&type, type.size, true, true});
}

void World::reserve_rows(const Shape& shape, std::size_t count) {
    const StructuralCall call(core(), "reserve");
    reserve_storage(*core_, core_->registry->mask_of(shape.types), count);
}

void World::trim() {
    const StructuralCall call(core(), "trim");
    call.thread().own_commands.close(*core_->queue);
    trim_storage(*core_);
    core_->level_cache.clear();
    core_->plans.trim();
    core_->sets->release_newborn();
    core_->provisional_map.shrink();
    core_->queue->shrink();
    core_->pool->release_spares();
}

IdSet World::select_handles(std::span<const Entity> handles) const {
    const StructureReadLock read_lock(core(), "select");
    std::vector<Entity> real;
    if (std::ranges::any_of(handles, is_provisional)) {
        std::ranges::transform(handles, std::back_inserter(real),
                               [&](Entity e) { return core_->real(e); });
        handles = real;
    }
    std::optional<IdleWorkers> idle;
    const Workers* const workers =
        is_large(core_->workers, handles) ? idle.emplace(*core_).get() : nullptr;
    return SetState::make(*core_, find_rows(workers, core_->storage(), handles, *core_->pool));
}

bool World::has_entity(Entity entity) const {
    const StructureReadLock read_lock(core(), "alive", Glance::brief);
    Threads::open_shortcut();
    return core_->storage().entities.find(core_->real(entity)) != nullptr;
}

bool World::has_components(Entity entity, ComponentTypes types) const {
    const StructureReadLock read_lock(core(), "has", Glance::brief);
    Threads::open_shortcut();
    const Entity real = core_->real(entity);
    bool has_all = true;
    for (const ComponentType* type : types) { // To the end, so that each type is checked.
        has_all &= core_->storage().directory.has(real, core_->registry->id_of(*type));
    }
    return has_all;
}

Key World::key_of(Entity entity) const {
    const StructureReadLock read_lock(core(), "key_of", Glance::brief);
    const Location* const at = core_->storage().entities.find(core_->real(entity));
    if (at == nullptr) {
        throw Error("weft: cannot give the key of " + name_of(entity) + ": it is dead");
    }
    return core_->key_for(core_->storage().tables[at->table].mask_at(at->row));
}

std::size_t World::size() const {
    const StructureReadLock read_lock(core(), "size", Glance::brief);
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
    Threads::open_shortcut();
    require_unclaimed(core(), request.required ? "get" : "try_get", *request.type,
                      &WideAccess::components);
    return find_claimed(*core_, entity, request);
}

std::byte* World::find_resource(const ComponentType& type, bool writes) const {
    require_unclaimed(core(), "resource", type, &WideAccess::resources);
    const ComponentId id = core_->resources.id_of(type);
    if (std::atomic<bool>& unseen = core_->resources.writes(id).unseen; writes && !unseen) {
        unseen = true;
    }
    return core_->resources.value(id);
}

} // namespace weft
