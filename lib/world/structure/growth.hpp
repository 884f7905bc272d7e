#pragma once

#include "storage/table.hpp"

#include <map>
#include <utility>
#include <vector>

namespace weft::detail {

/// The tables that a structural call plans to make, and the rows that it plans to append.
class Growth {
public:
    explicit Growth(Tables& tables) : tables_(&tables), new_tables_(tables) {}
    Growth(const Growth&) = delete;
    Growth& operator=(const Growth&) = delete;

    /// A call that fails gives back the room that it made.
    ~Growth() {
        for (const auto& [table, capacity] : old_capacities_) {
            table->give_back(capacity);
        }
    }

    Table& table_for(const ComponentMask& mask) {
        if (latest_ == nullptr || latest_->mask() != mask) {
            latest_ = &new_tables_.table_for(mask);
        }
        return *latest_;
    }

    /// Returns where the rows will start.
    Row append(const Table& table, std::size_t count) {
        std::size_t& more = appended_[table.id()];
        return table.end() + std::exchange(more, more + count);
    }

    /// Once all the appending is done.
    [[nodiscard]] std::size_t size_of(const Table& table) const {
        const auto found = appended_.find(table.id());
        return table.size() + (found != appended_.end() ? found->second : 0);
    }

    void reserve(CopyBytes copy) {
        for (const auto& [id, more] : appended_) {
            if (Table& table = (*tables_)[id]; table.size() + more > table.capacity()) {
                old_capacities_.emplace_back(&table, table.capacity());
                table.reserve_more(more, copy);
            }
        }
    }

    /// The call is past the point where it could fail.
    void keep() noexcept {
        new_tables_.keep();
        old_capacities_.clear();
    }

private:
    Tables* tables_;
    Tables::Transaction new_tables_;
    Table* latest_ = nullptr;
    std::map<TableId, std::size_t> appended_;
    std::vector<std::pair<Table*, std::size_t>> old_capacities_;
};

} // namespace weft::detail
