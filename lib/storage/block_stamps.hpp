#pragma once

#include "storage/location.hpp"
#include "storage/registry.hpp"

#include <weft/detail/kernel.hpp>

#include <algorithm>
#include <vector>

namespace weft::detail {

/// Counts the times that any reader, or a commit, has looked for changes.
enum class Tick : std::uint64_t {};

/// For each stamped component of a table, and each block of rows: a tick no earlier than the last
/// write to any row that is there now. So a row that moves takes its stamp along.
class BlockStamps {
public:
    BlockStamps(const Registry& registry, const ComponentMask& mask);

    [[nodiscard]] bool empty() const { return ids_.empty(); }
    [[nodiscard]] std::size_t bytes() const { return ticks_.capacity() * sizeof(Tick); }

    void reserve_rows(std::size_t rows);

    /// Does nothing unless the component is stamped. Several threads may call it with one tick.
    void touch(ComponentId id, Row first, std::size_t count, Tick now) noexcept {
        if (!empty()) {
            touch_column(column_of(id), first, count, now);
        }
    }
    void touch_all(Row first, std::size_t count, Tick now) noexcept;

    /// For a row that has moved here, from this table or another.
    void inherit(Row to, const BlockStamps& source, Row from) noexcept;

    [[nodiscard]] Tick latest(ComponentId id, Row row) const {
        return ticks_[place(column_of(id), row)];
    }

    // For snapshots.
    [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }
    void reserve_like(const std::vector<Tick>& ticks) {
        ticks_.resize(std::max(ticks_.size(), ticks.size()));
    }
    void assign(const std::vector<Tick>& ticks) noexcept {
        std::fill(std::ranges::copy(ticks, ticks_.begin()).out, ticks_.end(), Tick{});
    }

private:
    [[nodiscard]] std::size_t column_of(ComponentId id) const;
    [[nodiscard]] std::size_t place(std::size_t column, Row row) const {
        return index(row) / block_rows * ids_.size() + column;
    }
    void touch_column(std::size_t column, Row first, std::size_t count, Tick now) noexcept;

    std::vector<ComponentId> ids_;
    std::vector<Tick> ticks_;
};

} // namespace weft::detail
