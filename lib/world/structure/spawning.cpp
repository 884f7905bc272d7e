#include "world/structure/spawning.hpp"

#include "world/core.hpp"

namespace weft::detail {

Spawning::Spawning(Core& core, const ComponentMask& mask, std::size_t count)
    : core_(&core), count_(count), new_tables_(core.storage.tables),
      table_(&new_tables_.table_for(mask)), old_capacity_(table_->capacity()),
      births_(core.storage.entities, count), notices_(core) {
    if (notices_.wants_gains(mask)) {
        const Grant grant = core.storage.entities.next_handles(count);
        for (std::size_t i = 0; i < count; ++i) {
            notices_.gain(grant[i], mask);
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
    const Grant grant = storage.entities.next_handles(count_);
    storage.entities.begin_births(count_);
    core_->workers.complete(divide_up(count_, block_rows), count_ * cache_line, [&](std::size_t n) {
        const std::size_t first = n * block_rows;
        storage.name_rows({table_->id(), table_->end() + first},
                          std::min(block_rows, count_ - first), grant, first);
    });
    storage.entities.end_births(count_);
    table_->stamps().touch_all(table_->end(), count_, storage.now());
    table_->set_size(table_->size() + count_);
    notices_.tell_gains();
}

} // namespace weft::detail
