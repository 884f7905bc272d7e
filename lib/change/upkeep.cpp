#include "change/upkeep.hpp"

#include "change/write_key.hpp"

namespace weft::detail {

void reserve_storage(Core& core, const ComponentMask& mask, std::size_t count) {
    Storage& storage = writable_storage(core);
    storage.entities.reserve_slots(count);
    storage.tables.reserve(mask, count, core.parallel_copy());
}

void trim_storage(Core& core) {
    Storage& storage = writable_storage(core);
    storage.tables.trim(core.parallel_copy());
    storage.tables.memory().pages.release_spares();
    storage.entities.trim();
    if (EntityTicks& ticks = storage.writes.entity_ticks; !ticks.empty()) {
        ticks.trim(storage.slots_in_use());
    }
    std::ranges::for_each(storage.links.all(), &LinkTable::trim);
}

void destroy_storage(Core& core) noexcept {
    Storage& storage = writable_storage(core);
    try {
        HookQueue hooks(core.observers, *core.pool);
        for (const Table* table : storage.tables.all()) {
            for (Row row{}; core.observers.has_on_remove() && row < table->end(); row = row + 1) {
                hooks.lose(table->entity(row), table->mask_at(row));
            }
        }
        if (hooks.has_losses()) {
            hooks.run_on_remove();
        }
    } catch (const std::bad_alloc&) { // A destructor has nobody to tell.
    }
    core.sets->end_all(WriteKey{}, SetState::Fate::orphaned);
    for (LinkTable& table : storage.links.all()) {
        table = LinkTable(table.type());
    }
    storage.tables.clear();
}

} // namespace weft::detail
