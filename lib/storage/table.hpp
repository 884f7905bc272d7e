#pragma once

#include "storage/block_stamps.hpp"
#include "storage/column.hpp"
#include "support/function_ref.hpp"

#include <weft/entity.hpp>

#include <span>
#include <vector>

namespace weft::detail {

/// Copies bytes between arrays that do not overlap. Storage knows nothing of threads, so those who
/// do pass one in.
using CopyBytes = FunctionRef<void(std::byte* to, const std::byte* from, std::size_t bytes)>;

/// The entities that have exactly one combination of components: a column of handles, and a column
/// for each component that is not a tag. Rows below `size()` hold live values; the rest are raw.
class Table {
public:
    Table(TableId id, const ComponentMask& mask, const Registry& registry,
          std::pmr::memory_resource& memory);
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table() { clear(); }

    [[nodiscard]] TableId id() const { return id_; }
    [[nodiscard]] const ComponentMask& mask() const { return mask_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t capacity() const { return capacity_; }
    [[nodiscard]] Row end() const { return static_cast<Row>(size_); }
    [[nodiscard]] std::size_t row_bytes() const { return row_bytes_; }
    [[nodiscard]] std::size_t bytes() const;

    /// Whether every column is trivial, so that no code of the user's runs when rows move.
    [[nodiscard]] bool is_trivial() const { return is_trivial_; }

    [[nodiscard]] Entity* entities() const { return typed<Entity>(memory_.data()); }
    [[nodiscard]] Entity& entity(Row row) const { return entities()[index(row)]; }
    [[nodiscard]] std::span<const Column> columns() const { return columns_; }

    /// Where the values of a component start: null if the table lacks it, one object for a tag.
    [[nodiscard]] std::byte* data(ComponentId id) const { return data_by_id_[index(id)]; }

    /// `data` for every component, and then the handles. The array itself never moves.
    [[nodiscard]] std::byte* const* all_data() const { return data_by_id_.data(); }

    [[nodiscard]] Column column(const Component& component) const {
        return {&component, data(component.id)};
    }

    [[nodiscard]] BlockStamps& stamps() { return stamps_; }
    [[nodiscard]] const BlockStamps& stamps() const { return stamps_; }

    /// Makes room for `more` rows. If that throws, nothing has moved.
    void reserve_more(std::size_t more, CopyBytes copy);

    /// Moves to memory for exactly `capacity` rows. If that throws, nothing has moved.
    void reallocate(std::size_t capacity, CopyBytes copy);

    /// For a call that has failed: goes back to an earlier capacity, if there is memory for that.
    void give_back(std::size_t capacity) noexcept;

    /// Destroys every value, and keeps the memory.
    void clear() noexcept;

    /// Leaves a row as raw memory.
    void drop_values(Row row) const noexcept {
        for (const Column& column : columns_) {
            column.component->drop(column.at(row));
        }
    }

    /// The caller builds the values of the rows that this adds, or has ended those that it cuts.
    void set_size(std::size_t size) noexcept { size_ = size; }
    void set_id(TableId id) noexcept { id_ = id; }

private:
    ComponentMask mask_;
    std::size_t size_ = 0;
    std::vector<std::byte*> data_by_id_;
    Allocation memory_;
    std::vector<Column> columns_;
    BlockStamps stamps_;
    std::size_t capacity_ = 0;
    std::size_t row_bytes_ = sizeof(Entity);
    std::pmr::memory_resource* source_;
    TableId id_;
    bool is_trivial_ = true;
};

} // namespace weft::detail
