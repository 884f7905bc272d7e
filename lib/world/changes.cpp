#include "world/changes.hpp"

#include "world/guards.hpp"

#include <weft/changes.hpp>

namespace weft::detail {

void require_tracked(const Core& core, const ComponentType& type) {
    if (const Component& component = core.component(type);
        !core.registry->tracked().has(component.id)) {
        throw Error("weft: changes to " + component.name +
                    " are not tracked; call track for it on the Builder");
    }
}

RowSet changed_rows(const Storage& storage, ComponentId id, Tick since,
                    const ComponentMask& without) {
    ComponentMask with;
    with.add(id);
    RowSetBuilder rows;
    for (const Table* table : storage.tables.candidates(with)) {
        for (Row row{}; table->mask().matches(with, without) && row < table->end();
             row = row + block_rows) {
            if (table->change_ticks().latest(id, row) > since) {
                rows.add_range({table->id(), row},
                               std::min(block_rows, table->size() - index(row)));
            }
        }
    }
    return std::move(rows).finish();
}

std::shared_ptr<Cursor> follow_changes(Core& core, const ComponentType& type) {
    require_tracked(core, type);
    return core.cursors.add();
}

std::shared_ptr<Cursor> copy_place(const WorldLink& world, const Cursor* place) {
    Core& core = world.core("Changes");
    const StructureReadLock read_lock(core, "a copy of Changes");
    std::shared_ptr<Cursor> copy = core.cursors.add();
    *copy = *place;
    return copy;
}

IdSet take_changes(Core& core, const ComponentType& type, Cursor& place) {
    const ThreadState& thread = require_outside(core, "Changes::take");
    const ComponentId id = core.registry->id_of(type);
    Access access;
    access.rows.reads.add(id);
    access.with.add(id);
    shield_ghosts(*core.registry, Ghosts::left_out, access);
    const WorldClaim claim(core, thread, &access);

    IdSet changed =
        SetState::make(core, changed_rows(core.storage, id, place.last_look, access.without));
    // The claim keeps writers out until the clock has moved on, so their change ticks will be
    // later.
    place.last_look = core.storage.advance_clock();
    return changed;
}

std::shared_ptr<Cursor> follow_removals(Core& core, const ComponentType& type) {
    const StructuralCall call(core, "Removals");
    const ComponentId id = core.registry->id_of(type);
    std::shared_ptr<Cursor> place = core.cursors.add();
    std::erase_if(core.observers.logs, [](const RemovalLog& log) { return log.place.expired(); });
    core.observers.logs.push_back({id, place});
    core.observers.losses_watched.add(id);
    return place;
}

std::vector<Entity> take_removals(const Core& core, Cursor& place) {
    const StructureReadLock read_lock(core, "Removals::take");
    return std::exchange(place.entities, {});
}

} // namespace weft::detail
