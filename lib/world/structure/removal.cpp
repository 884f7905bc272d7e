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
    Notices notices(core);
    rows.for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        notices.lose(blocks, core.storage.tables[id].mask());
    });
    notices.reserve();
    core.sets->prepare_for_moves(rows, &set);

    notices.tell_losses(&set);
    eviction.apply();
    core.sets->relocate(set, {});
    notices.tell_gains();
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
    entities.reserve_deaths(1);
    Notices notices(core);
    notices.lose(entity, table.mask());
    notices.reserve();
    core.sets->prepare_for_moves(table.id());

    notices.tell_losses(nullptr);
    core.storage.forest.forget(entity);
    if (entities.bury(entity, entities.begin_deaths(1)[0])) {
        entities.retire_worn_slots();
    }
    table.drop_values(row);
    fill_hole(table, entities, row);
    notices.tell_gains();
    return 1;
}

} // namespace weft::detail
