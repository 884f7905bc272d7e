#include "world/extras/changes.hpp"

#include "world/guards.hpp"

#include <weft/changes.hpp>

namespace weft::detail {

void require_tracked(const Core& core, const ComponentType& type) {
    if (const Component& component = core.component(type); !component.tracked) {
        throw Error("weft: changes to " + component.name +
                    " are not tracked; call track for it on the Builder");
    }
}

RowSet changed_rows(const Storage& storage, ComponentId id, Tick since) {
    ComponentMask with;
    with.add(id);
    RowSetBuilder rows;
    for (const Table* table : storage.tables.candidates(with)) {
        for (Row row{}; table->mask().has(id) && row < table->end(); row = row + block_rows) {
            if (table->stamps().latest(id, row) > since) {
                rows.add_range({table->id(), row},
                               std::min(block_rows, table->size() - index(row)));
            }
        }
    }
    return std::move(rows).finish();
}

IdSet take_changes(Core& core, const ComponentType& type, Tick& last_look) {
    const ThreadState& thread = require_outside(core, "Changes::take");
    const ComponentId id = core.registry->id_of(type);
    Access access;
    access.rows.reads.add(id);
    access.with.add(id);
    const WorldClaim claim(core, thread, &access);

    IdSet changed = SetState::make(core, changed_rows(core.storage, id, last_look));
    // The claim keeps writers out until the clock has moved on, so their stamps will be later.
    last_look = core.storage.advance_clock();
    return changed;
}

std::shared_ptr<RemovalLog> open_removal_log(Core& core, const ComponentType& type) {
    const StructuralCall call(core, "Removals");
    auto log = std::make_shared<RemovalLog>(RemovalLog{core.registry->id_of(type), {}});
    std::erase_if(core.observers.logs, [](const auto& reader) { return reader.expired(); });
    core.observers.logs.push_back(log);
    core.observers.losses_watched.add(log->component);
    return log;
}

std::vector<Entity> take_removals(const Core& core, RemovalLog& log) {
    const Glance glance(core, "Removals::take");
    return std::exchange(log.entities, {});
}

} // namespace weft::detail
