#include "storage/column.hpp"

namespace weft::detail {

namespace {

std::size_t start_of(const Column& column, std::size_t offset) {
    return round_up(offset, std::max(cache_line, column.component->alignment));
}

} // namespace

Values::Values(const ComponentType& type, std::size_t count)
    : type_{type, {}, false, {}, {}, {}},
      memory_(*std::pmr::new_delete_resource(), std::max<std::size_t>(count * type.size, 1),
              type.alignment),
      count_(count) {}

Values::Values(Values&& other) noexcept
    : type_(std::move(other.type_)), memory_(std::move(other.memory_)), count_(other.count_),
      built_(other.built_), moved_(other.moved_) {
    other.built_ = other.moved_ = 0;
}

Values::~Values() {
    if (built_ > moved_) {
        type_.drop(at(moved_), built_ - moved_);
    }
}

void Values::move_next_to(std::byte* place, std::size_t count) noexcept {
    if (count > 0) {
        type_.relocate(place, at(moved_), count);
        moved_ += count;
    }
}

void Values::replace(std::byte* old) noexcept {
    type_.drop(old);
    move_to(old);
}

ColumnLayout::ColumnLayout(std::span<const Column> columns, std::size_t rows, std::size_t header)
    : rows_(rows), header_(header), bytes_(header) {
    for (const Column& column : columns) {
        bytes_ = start_of(column, bytes_) + rows * column.component->size;
        alignment_ = std::max(alignment_, column.component->alignment);
    }
}

void ColumnLayout::place(std::span<Column> columns, std::byte* memory) const {
    std::size_t offset = header_;
    for (Column& column : columns) {
        offset = start_of(column, offset);
        column.data = memory + offset;
        offset += rows_ * column.component->size;
    }
}

} // namespace weft::detail
