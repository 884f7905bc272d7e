#include "exec/tour.hpp"

#include <algorithm>

namespace weft::detail {

Tour::Tour(const BoundKernel& kernel, const Storage& storage, std::span<const Location> stops)
    : kernel_(&kernel), storage_(&storage), stops_(stops),
      wants_parent_(std::ranges::any_of(kernel.kernel().parameters,
                                        [](const Parameter& p) { return p.role == Role::parent; })),
      captures_(kernel.kernel().captures) {
    if (const auto prepare = kernel.kernel().prepare) {
        prepare(kernel.object(), stops.size(), stops.size());
    }
}

void Tour::run(Range range) {
    BoundKernel::Columns columns;
    InlineVector<std::uint8_t, 4 * block_rows> flags(captures_.size() * block_rows);
    for (std::size_t i = range.begin; i < range.end; ++i) {
        const Location stop = stops_[i];
        const Table& table = storage_->tables[stop.table];
        kernel_->start_columns(columns);
        kernel_->find_columns(table, columns);
        if (wants_parent_) {
            const Entity parent = storage_->forest.parent(table.entity(stop.row));
            if (const Location* const at = storage_->entities.find(parent)) {
                kernel_->find_parent(storage_->tables[at->table], at->row, columns);
            }
        }
        kernel_->kernel().dense(kernel_->object(), {.columns = columns.data(),
                                                    .first = index(stop.row),
                                                    .count = 1,
                                                    .flags = flags.data(),
                                                    .number = i,
                                                    .piece = i});
        for (std::size_t n = 0; n < captures_.size(); ++n) {
            if (flags[n * block_rows] != 0) {
                captures_[n].add(stop);
            }
        }
    }
}

} // namespace weft::detail
