#pragma once

// Which values have been written, and when. Two kinds of component record their writes: a tracked
// one, for the readers of changes, and one that holds handles, so that a commit need not look
// through all its values for provisional handles.
//
// Each block of rows has the tick of its latest write. A tracked component also has a tick for each
// entity. Passes write values and so record writes, which is why most calls here are const.

#include "storage/entity_ticks.hpp"
#include "storage/row_set.hpp"
#include "storage/table.hpp"

#include <atomic>
#include <vector>

namespace weft::detail {

class WriteLog : NonCopyable {
public:
    /// It keeps `directory.is_unwatched` up to date.
    WriteLog(const Tables& tables, const EntityIndex& entities, Directory& directory);

    /// The tick that a write is recorded with.
    [[nodiscard]] Tick now() const { return Tick{clock_.load()}; }
    /// Returns the tick that has just ended.
    Tick advance_clock() const { return Tick{clock_++}; }
    /// For a world that has been replaced.
    void set_clock(Tick tick) noexcept;

    // Several threads may record at once. Storage does it for all who change rows or write by
    // handle, and a Binding for the closures of passes.

    void record(const Table& table, const Component& component, Row first,
                std::size_t count) const noexcept {
        if (should_record(component)) {
            record_at(now(), table, component, first, count);
        }
    }
    void record(const Table& table, const Component& component,
                const RowBlock& rows) const noexcept;
    /// For whole rows, without their toggled components.
    void record(const Table& table, Row first, std::size_t count) const noexcept {
        for (const ComponentId id : table.change_ticks().ids()) {
            record(table, tables_->registry()[id], first, count);
        }
    }
    /// The tick must be no earlier than any that those rows have.
    void record_at(Tick tick, const Table& table, const Component& component, Row first,
                   std::size_t count) const noexcept;

    /// No earlier than any change tick of the component.
    [[nodiscard]] Tick latest_write(ComponentId id) const { return latest_writes_[index(id)]; }

    /// For a thread that may read the tracked component everywhere: the rows that have changed
    /// since that tick, outside the tables that have any of `without`.
    [[nodiscard]] RowSet changed_rows(ComponentId id, Tick since, const ComponentMask& without,
                                      MemoryPool& pool) const;

    /// Whether rows of this table have change ticks that they must take along when they move.
    [[nodiscard]] bool has_live_ticks(const Table& table) const {
        return std::ranges::any_of(table.change_ticks().ids(), [&](ComponentId id) {
            return tables_->registry()[id].is_tracked ||
                   (records_[index(id)] > 0 && !is_all_written(id));
        });
    }

    // For a component that holds handles, and is not tracked. Once recording its writes has cost as
    // much as a look through all its values would, it is no longer watched: all its values count as
    // written, and further writes cost nothing.

    [[nodiscard]] bool is_all_written(ComponentId id) const { return is_unwatched_[index(id)]; }
    /// For the commit that is about to look through the values: writes are recorded again from now.
    void watch(ComponentId id) const noexcept {
        is_unwatched_[index(id)] = false;
        records_[index(id)] = 0;
    }
    /// For the same commit, if it leaves a block for the next commit to look through.
    void note_record(ComponentId id) const noexcept { records_[index(id)] = 1; }

    EntityTicks entity_ticks;

private:
    [[nodiscard]] bool should_record(const Component& component) const noexcept {
        constexpr std::size_t rows_per_record = 64;
        if (!component.records_writes || component.is_tracked) {
            return component.records_writes;
        }
        if (is_all_written(component.id)) {
            return false;
        }
        // These pair with nothing: a count that misses a few only moves the moment of the change.
        std::atomic<std::size_t>& records = records_[index(component.id)];
        const std::size_t count = records.load(std::memory_order_relaxed) + 1;
        records.store(count, std::memory_order_relaxed);
        if (count > entities_->size() / rows_per_record + tables_->size()) {
            is_unwatched_[index(component.id)] = true;
        }
        return true;
    }

    const Tables* tables_;
    const EntityIndex* entities_;
    mutable std::atomic<std::uint64_t> clock_ = 1;
    // By component.
    mutable std::vector<std::atomic<Tick>> latest_writes_;
    mutable std::vector<std::atomic<bool>> is_unwatched_;
    mutable std::vector<std::atomic<std::size_t>> records_; ///< Since a commit last looked.
};

} // namespace weft::detail
