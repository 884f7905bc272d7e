#include "storage/write_log.hpp"

namespace weft::detail {

WriteLog::WriteLog(const Tables& tables, const EntityIndex& entities, Directory& directory)
    : entity_ticks(tables.registry()), tables_(&tables), entities_(&entities),
      latest_writes_(tables.type_count()), is_unwatched_(tables.type_count()),
      records_(tables.type_count()) {
    directory.is_unwatched = is_unwatched_.data();
    for (const Component& component : tables.registry().all()) {
        is_unwatched_[index(component.id)] = !component.records_writes;
    }
}

void WriteLog::set_clock(Tick tick) noexcept {
    clock_ = index(tick);
    std::fill(latest_writes_.begin(), latest_writes_.end(), tick);
    for (const Component& component : tables_->registry().all()) {
        is_unwatched_[index(component.id)] = !component.is_tracked;
    }
}

void WriteLog::record(const Table& table, const Component& component,
                      const RowBlock& rows) const noexcept {
    if (component.is_tracked) {
        rows.for_each_run(
            [&](Row first, std::size_t count) { record(table, component, first, count); });
    } else {
        record(table, component, rows.first.row, 1);
    }
}

void WriteLog::record_at(Tick tick, const Table& table, const Component& component, Row first,
                         std::size_t count) const noexcept {
    std::atomic<Tick>& latest = latest_writes_[index(component.id)];
    for (Tick seen = latest; seen < tick && !latest.compare_exchange_weak(seen, tick);) {
    }
    if (component.is_tracked && count > 0) {
        const std::span<Tick> ticks = entity_ticks.of(component.id);
        for (const Entity entity : std::span(&table.entity(first), count)) {
            ticks[index(slot_of(entity))] = tick;
        }
    }
    table.touch(component, first, count, tick);
}

RowSet WriteLog::changed_rows(ComponentId id, Tick since, const ComponentMask& without,
                              MemoryPool& pool) const {
    if (latest_write(id) <= since) {
        return {};
    }
    const std::span<const Tick> ticks = entity_ticks.of(id);
    RowSetBuilder changed(pool);
    tables_->for_each_table_with(id, [&](const Table& table) {
        if (table.mask().intersects(without)) {
            return;
        }
        table.for_each_written_block(id, since, [&](Row first) {
            table.holders_in_block(id, first).for_each([&](Row row) {
                if (ticks[index(slot_of(table.entity(row)))] > since) {
                    changed.add({table.id(), row});
                }
            });
        });
    });
    return std::move(changed).finish();
}

} // namespace weft::detail
