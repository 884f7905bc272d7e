#pragma once

#include "change/toggle_plan.hpp"

#include <optional>

namespace weft::detail {

/// The tables, rows and pages that a change takes while it can still fail, and the memory for its
/// plans. Unless `keep` is called, the destructor gives all of that back.
class Reservations : NonCopyable {
    struct ReleaseSpares {
        void operator()(MemoryPool* pool) const noexcept { pool->release_spares(); }
    };

    Core* core_;
    /// A change that fails or adds tables is no part of a steady frame, so it leaves no spare
    /// blocks in the pool. This member comes before all that takes memory from the pool.
    std::unique_ptr<MemoryPool, ReleaseSpares> spares_to_release_;
    std::array<std::byte, 2048> first_bytes_; ///< Of the arena.
    std::pmr::monotonic_buffer_resource arena_;
    Tables::Additions new_tables_;
    Table* latest_table_ = nullptr;
    std::pmr::vector<std::pair<Table*, std::size_t>> old_capacities_{&arena_};

public:
    explicit Reservations(Core& core);
    ~Reservations();

    [[nodiscard]] std::pmr::memory_resource& arena() { return arena_; }

    /// Finds the table, or adds it to the end of storage order.
    Table& table_for(const ComponentMask& mask);

    /// Makes room for so many rows in all.
    void reserve_rows(Table& table, std::size_t rows);

    /// For a change that is being applied, and can no longer fail.
    void keep() noexcept;

    std::optional<TogglePlan> toggles; ///< Nothing in a world without toggled components.
};

} // namespace weft::detail
