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
    const std::span<Entity> handles(&tables[first.table].entity(first.row), count);
    new_handles.copy(number, handles);
    for (const Entity entity : handles) {
        entities.place(entity, first);
        first.row = first.row + 1;
    }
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
        const std::span<Table* const> listed = tables.candidates(table.mask());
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
