#pragma once

#include "storage/column.hpp"

#include <weft/detail/shape.hpp>

namespace weft::detail {

/// Builds a caller's values in one row of raw memory; `column_of(i)` says where the column for the
/// i-th starts. If one throws, those built so far are destroyed.
template <class ColumnOf>
void construct_row(const Registry& registry, const Shape& shape, std::span<const Value> values,
                   Row row, ColumnOf column_of) {
    const auto place = [&](std::size_t i) {
        return column_of(i) + index(row) * shape.types[i]->size;
    };
    std::size_t built = 0;
    try {
        for (; built < values.size(); ++built) {
            if (shape.types[built]->size > 0) {
                values[built].construct(place(built), values[built].source);
            }
        }
    } catch (...) {
        while (built-- > 0) {
            registry[registry.id_of(*shape.types[built])].drop(place(built));
        }
        throw;
    }
}

} // namespace weft::detail
