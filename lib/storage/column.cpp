#include "storage/column.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

std::size_t start_of(const Column& column, std::size_t offset) {
    return round_up(offset, std::max(cache_line, column.component->alignment));
}

} // namespace

std::vector<Column> make_columns(const Registry& registry, const ComponentMask& mask) {
    std::size_t count = 0;
    mask.for_each([&](ComponentId) { ++count; });
    std::vector<Column> columns;
    columns.reserve(count);
    mask.for_each([&](ComponentId id) {
        if (!registry[id].is_tag()) {
            columns.push_back({&registry[id], nullptr});
        }
    });
    return columns;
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
