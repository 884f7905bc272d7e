#include "storage/table.hpp"

#include <algorithm>

namespace weft::detail {

Table::Table(TableId id, const ComponentMask& mask, const Registry& registry,
             std::pmr::memory_resource& memory)
    : mask_(mask), data_by_id_(registry.size() + 1), columns_(make_columns(registry, mask)),
      stamps_(registry, mask), source_(&memory), id_(id) {
    mask.for_each([&](ComponentId member) {
        data_by_id_[index(member)] = registry[member].tag;
        row_bytes_ += registry[member].size;
        is_trivial_ &= registry[member].is_trivial();
    });
}

void Table::clear() noexcept {
    for (const Column& column : columns_) {
        column.component->drop(column.data, size_);
    }
    size_ = 0;
}

std::size_t Table::bytes() const {
    return sizeof(Table) + data_by_id_.capacity() * sizeof(std::byte*) +
           columns_.capacity() * sizeof(Column) + stamps_.bytes() + memory_.bytes();
}

void Table::reserve_more(std::size_t more, CopyBytes copy) {
    if (size_ + more > capacity_) {
        reallocate(std::max(size_ + more, 2 * capacity_), copy);
    }
}

void Table::give_back(std::size_t capacity) noexcept {
    if (capacity < capacity_) {
        try {
            reallocate(capacity, [](std::byte* to, const std::byte* from, std::size_t bytes) {
                std::memcpy(to, from, bytes);
            });
        } catch (...) { // The larger memory serves as well.
        }
    }
}

void Table::reallocate(std::size_t capacity, CopyBytes copy) {
    stamps_.reserve_rows(capacity);
    const ColumnLayout layout(columns_, capacity, capacity * sizeof(Entity));
    Allocation memory(*source_, layout.bytes(), layout.alignment());
    layout.place(columns_, memory.data());
    if (size_ > 0) {
        copy(memory.data(), memory_.data(), size_ * sizeof(Entity));
    }
    for (const auto& [component, data] : columns_) {
        std::byte* const old = std::exchange(data_by_id_[index(component->id)], data);
        if (component->is_trivial() && size_ > 0) {
            copy(data, old, size_ * component->size);
        } else if (!component->is_trivial()) {
            component->relocate(data, old, size_);
        }
    }
    data_by_id_.back() = memory.data();
    memory_ = std::move(memory);
    capacity_ = capacity;
}

} // namespace weft::detail
