#include "storage/block_stamps.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail {

BlockStamps::BlockStamps(const Registry& registry, const ComponentMask& mask) {
    (mask & registry.stamped()).for_each([&](ComponentId id) { ids_.push_back(id); });
}

void BlockStamps::reserve_rows(std::size_t rows) {
    ticks_.resize(std::max(ticks_.size(), divide_up(rows, block_rows) * ids_.size()));
}

/// One past the last if it is not here.
std::size_t BlockStamps::column_of(ComponentId id) const {
    return static_cast<std::size_t>(std::find(ids_.begin(), ids_.end(), id) - ids_.begin());
}

void BlockStamps::touch_column(std::size_t column, Row first, std::size_t count,
                               Tick now) noexcept {
    if (column == ids_.size() || count == 0) {
        return;
    }
    for (std::size_t at = place(column, first); at <= place(column, first + (count - 1));
         at += ids_.size()) {
        // Pairs with nothing: a reader's claim orders it after the writers.
        std::atomic_ref(ticks_[at]).store(now, std::memory_order_relaxed);
    }
}

void BlockStamps::touch_all(Row first, std::size_t count, Tick now) noexcept {
    for (std::size_t column = 0; column < ids_.size(); ++column) {
        touch_column(column, first, count, now);
    }
}

void BlockStamps::inherit(Row to, const BlockStamps& source, Row from) noexcept {
    for (std::size_t column = 0; column < ids_.size(); ++column) {
        if (const std::size_t theirs = source.column_of(ids_[column]);
            theirs < source.ids_.size()) {
            Tick& tick = ticks_[place(column, to)];
            tick = std::max(tick, source.ticks_[source.place(theirs, from)]);
        }
    }
}

} // namespace weft::detail
