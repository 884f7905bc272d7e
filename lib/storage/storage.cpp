#include "storage/storage.hpp"

#include "support/utility.hpp"

namespace weft::detail {

void Storage::throw_not_found(Entity entity, const Component& component) const {
    throw Error("weft: cannot get " + component.name + " of " + name_of(entity) +
                (entities.find(entity) != nullptr ? ": it has none" : ": it is dead"));
}

RowSet Storage::rows_of(std::span<const Entity> handles) const {
    RowSetBuilder rows;
    for (const Entity entity : handles) {
        if (const Location* location = entities.find(entity)) {
            rows.add(*location);
        }
    }
    return std::move(rows).finish();
}

void Storage::copy_handles(const RowBlock& block, Entity* to) const {
    const Entity* const from = &tables[block.first.table].entity(block.first.row);
    if (block.count == block_rows) {
        std::copy_n(from, block_rows, to);
        return;
    }
    RowIndices picks;
    for (const std::size_t offset : block.list(picks)) {
        *to++ = from[offset];
    }
}

void Storage::name_rows(Location first, std::size_t count, const HandleRange& new_handles,
                        std::size_t number) noexcept {
    const std::span<Entity> handles(tables[first.table].entities() + index(first.row), count);
    new_handles.copy(number, handles);
    for (const Entity entity : handles) {
        entities.place(entity, first);
        first.row = first.row + 1;
    }
}

void Storage::move_trivial(Table& to, const Table& from, std::span<const RowMove> moves) noexcept {
    const TableId id = to.id();
    Entity* const to_handles = to.entities();
    const Entity* const from_handles = from.entities();
    for (const RowMove move : moves) {
        const Entity mover = from_handles[index(move.from)];
        to_handles[index(move.to)] = mover;
        entities.place(mover, {id, move.to});
    }
    if (!moves.empty()) {
        copy_trivial(to, from, moves);
    }
}

RowSet Storage::changed_rows(ComponentId id, Tick since, const ComponentMask& without) const {
    if (latest_write(id) <= since) {
        return {};
    }
    RowSetBuilder rows;
    for (const Table* table : tables.having(id)) {
        for (Row row{}; row < table->end() && !table->mask().intersects(without);
             row = row + block_rows) {
            if (table->change_ticks().latest(id, row) > since) {
                rows.add_range({table->id(), row},
                               std::min(block_rows, table->size() - index(row)));
            }
        }
    }
    return std::move(rows).finish();
}

void Storage::set_clock(Tick tick) noexcept {
    clock_ = index(tick);
    std::fill(latest_writes_.begin(), latest_writes_.end(), tick);
}

void Storage::validate() const {
    forest.validate(entities);
    entities.validate();
    std::size_t rows = 0;
    for (std::size_t i = 0; i < tables.size(); ++i) {
        const Table& table = *tables.all()[i];
        require_invariant(index(table.id()) == i, "a table's id is its place");
        require_invariant(directory.columns[i] == table.all_data(), "the directory is up to date");
        require_invariant(table.size() <= table.capacity(), "a table has room for its rows");
        const std::span<const Table* const> listed = tables.candidates(table.mask());
        require_invariant(
            std::binary_search(listed.begin(), listed.end(), &table,
                               [](const Table* a, const Table* b) { return a->id() < b->id(); }),
            "a pass can find each table");
        for (const auto& [component, data] : table.columns()) {
            require_invariant(table.data(component->id) == data &&
                                  reinterpret_cast<std::uintptr_t>(data) % component->alignment ==
                                      0,
                              "each column is aligned, and found by its id");
        }
        for (Row row{}; row < table.end(); row = row + 1) {
            const Location* location = entities.find(table.entity(row));
            require_invariant(location != nullptr && *location == Location{table.id(), row},
                              "the index leads from each handle to its row");
        }
        rows += table.size();
    }
    require_invariant(rows == entities.size(), "each living entity has one row");
}

} // namespace weft::detail
