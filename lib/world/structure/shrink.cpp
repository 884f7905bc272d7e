#include "world/structure/shrink.hpp"

#include "world/core.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

void drop_empty_tables(Core& core) {
    const std::span<Table* const> tables = core.storage.tables.all();
    const auto empty = std::find_if(tables.begin(), tables.end(),
                                    [](const Table* table) { return table->size() == 0; });
    if (empty == tables.end()) {
        return;
    }
    // The tables after it get new ids, which to a set or to the index is a move.
    const TableId gap = (*empty)->id();
    core.sets->prepare_for_moves(
        [&](const RowSet& held) { return held.blocks().back().first.table > gap; }, nullptr);

    core.storage.tables.drop_empty();
    for (const Table* table : core.storage.tables.all().subspan(index(gap))) {
        for (Row row{}; row < table->end(); row = row + 1) {
            core.storage.entities.place(table->entity(row), {table->id(), row});
        }
    }
}

} // namespace

void shrink(Core& core) {
    // Table by table, so that it needs little memory just when there is little. A failure here
    // leaves some tables tighter than others, and nothing else changed.
    for (Table* table : core.storage.tables.all()) {
        if (table->size() > 0 && table->size() < table->capacity()) {
            table->reallocate(table->size(), core.parallel_copy());
        }
    }
    drop_empty_tables(core);
    core.storage.entities.shrink();
    core.storage.forest.shrink();
    core.provisional_map.shrink();
    core.queue->shrink();
}

} // namespace weft::detail
