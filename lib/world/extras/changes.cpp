#include "world/guards.hpp"

#include <weft/changes.hpp>

namespace weft::detail {

void require_tracked(const Core& core, const ComponentType& type) {
    if (const Component& component = core.component(type); !component.tracked) {
        throw Error("weft: changes to " + component.name +
                    " are not tracked; call track for it on the Builder");
    }
}

IdSet take_changes(Core& core, const ComponentType& type, Tick& last_look) {
    require_outside(core, "Changes::take");
    const ComponentId id = core.registry->id_of(type);
    Access access;
    access.rows.reads.add(id);
    access.with.add(id);
    const Claim claim(core.claims, access);

    RowSetBuilder rows;
    for (const Table* table : core.storage.tables.candidates(access.with)) {
        for (Row row{}; table->mask().has(id) && row < table->end(); row = row + block_rows) {
            if (table->stamps().latest(id, row) > last_look) {
                rows.add_range({table->id(), row},
                               std::min(block_rows, table->size() - index(row)));
            }
        }
    }
    IdSet changed = SetState::make(core, std::move(rows).finish());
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
