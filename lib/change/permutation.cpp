#include "change/permutation.hpp"

#include "change/reservations.hpp"
#include "change/write_key.hpp"

#include <cstring>

namespace weft::detail {

namespace {

/// Memory for any one column of these tables.
Allocation make_scratch(std::span<const TableOrder> orders) {
    std::size_t bytes = 0;
    std::size_t alignment = cache_line;
    for (const auto& [table, order] : orders) {
        bytes = std::max(bytes, table->size() * sizeof(Entity));
        for (const Column& column : table->columns()) {
            bytes = std::max(bytes, table->size() * column.component->size);
            alignment = std::max(alignment, column.component->alignment);
        }
    }
    return {*std::pmr::new_delete_resource(), bytes, alignment};
}

void permute_rows(Core& core, Table& table, std::span<const std::uint32_t> order,
                  const ChangeTicks& old_ticks, std::byte* scratch) noexcept {
    const Workers& workers = core.workers;
    const auto permute_bytes = [&](std::byte* data, std::size_t size) {
        workers.for_each_row_nothrow(order.size(), size + cache_line, [&](std::size_t i) {
            std::memcpy(scratch + i * size, data + order[i] * size, size);
        });
        workers.copy(data, scratch, order.size() * size);
    };

    permute_bytes(bytes_of(*table.entities()), sizeof(Entity));
    EntityIndex& entities = writable_storage(core).entities;
    workers.for_each_row_nothrow(order.size(), cache_line, [&](std::size_t i) {
        entities.place(table.entities()[i], {table.id(), static_cast<Row>(i)});
    });
    for (const auto& [component, data] : table.columns()) {
        if (component->is_trivial()) {
            permute_bytes(data, component->size);
            continue;
        }
        for (std::size_t i = 0; i < order.size(); ++i) {
            component->relocate(scratch + i * component->size, data + order[i] * component->size);
        }
        component->relocate(data, scratch, order.size());
    }
    for (std::size_t i = 0; !old_ticks.empty() && i < order.size(); ++i) {
        table.change_ticks().inherit(static_cast<Row>(i), old_ticks, Row{order[i]});
    }
}

} // namespace

void permute_tables(Core& core, std::span<const TableOrder> orders,
                    FunctionRef<void()> last_chance) {
    if (orders.empty()) {
        return last_chance();
    }
    Tables& tables = writable_storage(core).tables;
    Reservations room(core);
    const Allocation scratch = make_scratch(orders);
    std::vector<ChangeTicks> old_ticks;
    RowSetBuilder moving(*core.pool);
    for (const auto& [table, order] : orders) {
        old_ticks.push_back(table->change_ticks());
        if (room.toggles) {
            room.toggles->permute(tables[table->id()], order);
        }
        if (core.sets->size() > 0) {
            moving.add_range({table->id(), Row{}}, table->size());
        }
    }
    if (const RowSet rows = std::move(moving).finish(); !rows.empty()) {
        core.sets->prepare_for_moves(WriteKey{}, rows.blocks(), nullptr);
    }
    last_chance();

    room.keep();
    if (room.toggles) {
        room.toggles->apply();
    }
    for (std::size_t i = 0; i < orders.size(); ++i) {
        permute_rows(core, tables[orders[i].table->id()], orders[i].order, old_ticks[i],
                     scratch.data());
    }
}

} // namespace weft::detail
