#include "world/structure/removal.hpp"

#include "world/core.hpp"
#include "world/observers.hpp"
#include "world/structure/eviction.hpp"

namespace weft::detail {

std::size_t remove_set(Core& core, SetState& set) {
    const RowSet& rows = set.rows();
    const std::size_t count = rows.size();
    if (count == 0) {
        return 0;
    }
    Eviction eviction(core, rows, rows, Growth(core.storage.tables));
    HookQueue hooks(core);
    rows.for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        hooks.lose(blocks, core.storage.tables[id].mask());
    });
    hooks.reserve();
    core.sets->prepare_for_moves(rows, &set);

    hooks.run_on_remove(&set);
    eviction.apply();
    core.sets->relocate(set, {});
    hooks.run_on_add();
    return count;
}

std::size_t remove_entity(Core& core, Entity entity) {
    EntityIndex& entities = core.storage.entities;
    const Location* const found = entities.find(entity);
    if (found == nullptr) {
        return 0;
    }
    const Row row = found->row;
    Table& table = core.storage.tables[found->table];
    entities.reserve_frees(1);
    HookQueue hooks(core);
    hooks.lose(entity, table.mask());
    hooks.reserve();
    core.sets->prepare_for_moves(table.id());

    hooks.run_on_remove(nullptr);
    core.storage.forest.forget(entity);
    if (entities.free_slot(entity, entities.begin_frees(1)[0])) {
        entities.retire_exhausted_slots();
    }
    table.drop_values(row);
    fill_hole(table, entities, row);
    hooks.run_on_add();
    return 1;
}

} // namespace weft::detail
