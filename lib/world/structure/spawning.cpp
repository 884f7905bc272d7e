#include "world/structure/spawning.hpp"

#include "world/core.hpp"

namespace weft::detail {

Spawning::Spawning(Core& core, const ComponentMask& mask, std::size_t count)
    : core_(&core), count_(count), new_tables_(core.storage.tables),
      table_(&new_tables_.table_for(mask)), old_capacity_(table_->capacity()),
      provisional_map_(core.storage.entities, count), hooks_(core) {
    if (hooks_.wants_gains(mask)) {
        const HandleRange new_handles = core.storage.entities.next_handles(count);
        for (std::size_t i = 0; i < count; ++i) {
            hooks_.gain(new_handles[i], mask);
        }
    }
    table_->reserve_more(count, core.parallel_copy());
}

Entity Spawning::first_entity() const {
    return core_->storage.entities.next_handles(count_)[0];
}

IdSet Spawning::entities() const {
    RowSetBuilder rows;
    rows.add_range({table_->id(), table_->end()}, count_);
    return SetState::make(*core_, std::move(rows).finish());
}

void Spawning::finish() {
    Storage& storage = core_->storage;
    new_tables_.keep();
    const HandleRange new_handles = storage.entities.next_handles(count_);
    storage.entities.begin_allocation(count_);
    core_->workers.parallel_for_nothrow(
        divide_up(count_, block_rows), count_ * cache_line, [&](std::size_t n) {
            const std::size_t first = n * block_rows;
            storage.name_rows({table_->id(), table_->end() + first},
                              std::min(block_rows, count_ - first), new_handles, first);
        });
    storage.entities.end_allocation(count_);
    table_->change_ticks().touch_all(table_->end(), count_, storage.now());
    table_->set_size(table_->size() + count_);
    hooks_.run_on_add();
}

} // namespace weft::detail
