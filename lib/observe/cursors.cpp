// The registry of cursors, and the insides of `Changes` and `Removals`.

#include "observe/cursors.hpp"

#include "world/guards.hpp"

#include <weft/changes.hpp>

namespace weft::detail {

namespace {

/// Whether the calling thread runs a frame of the world's simulation.
bool is_simulating(const Core& core) {
    return core.threads.current().frame_world == &core && !core.frame->is_local();
}

} // namespace

bool CursorRegistry::has_local() {
    bool found = false;
    for_each_cursor_kind([&]<class Cursor>() {
        found |= std::ranges::any_of(living<Cursor>(),
                                     [](const auto& entry) { return entry.second->is_local; });
    });
    return found;
}

std::size_t CursorRegistry::bytes() {
    std::size_t total = 0;
    for_each_cursor_kind([&]<class Cursor>() {
        for (const auto& entry : living<Cursor>()) {
            total += sizeof(Cursor) + sizeof entry;
            if constexpr (requires { &Cursor::listed_bytes; }) {
                total += as_atomic(entry.second->listed_bytes).load();
            }
        }
    });
    return total;
}

void require_tracked(const Core& core, const ComponentType& type) {
    if (const Component& component = core.component(type); !component.is_tracked) {
        throw Error("weft: changes to " + component.name +
                    " are not tracked; call track for it on the Builder");
    }
}

std::shared_ptr<ChangeCursor> follow_changes(Core& core, const ComponentType& type, bool is_local) {
    require_tracked(core, type);
    return core.cursors.add(ChangeCursor{core.registry->id_of(type), is_local});
}

std::shared_ptr<ChangeCursor> copy_cursor(const WorldLink& world, const ChangeCursor* cursor) {
    Core& core = world.core("Changes");
    const StructureReadLock read_lock(core, "a copy of Changes");
    return core.cursors.add(*cursor);
}

IdSet take_changes(Core& core, ChangeCursor& cursor) {
    ThreadState& thread = require_outside(core, "Changes::take");
    Access access;
    access.rows.reads.add(cursor.component);
    access.with.add(cursor.component);
    access.widen().moves_cursor = true;
    declare(nullptr, core.scope(), access);
    const WorldClaim claim(core, thread, {&access});
    const WriteLog& writes = core.storage().writes;
    IdSet changed = SetState::make(
        core, writes.changed_rows(cursor.component, cursor.last_look, access.without, *core.pool));
    // The claim keeps writers out until the clock has moved on, so their ticks will be later.
    cursor.last_look = writes.advance_clock();
    cursor.is_used_by_frames |= is_simulating(core);
    return changed;
}

std::shared_ptr<RemovalLog> follow_removals(Core& core, const ComponentType& type, bool is_local) {
    const StructuralCall call(core, "Removals");
    std::shared_ptr<RemovalLog> log =
        core.cursors.add(RemovalLog{core.registry->id_of(type), is_local});
    core.observers.add_removal_log(log);
    return log;
}

std::vector<Entity> take_removals(const Core& core, RemovalLog& log) {
    const StructureReadLock read_lock(core, "Removals::take");
    const auto lock = core.cursors.lock();
    std::vector<Entity> taken = std::exchange(log.entities, {});
    log.is_used_by_frames |= is_simulating(core);
    log.count_bytes();
    return taken;
}

} // namespace weft::detail
