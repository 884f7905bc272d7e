#pragma once

#include "support/arithmetic.hpp"

#include <compare>
#include <cstdint>

namespace weft::detail {

/// A table's place in storage order.
enum class TableId : std::uint32_t { none = 0xffff'ffff };

/// An entity's place in its table.
enum class Row : std::uint32_t {};

constexpr Row operator+(Row row, std::size_t offset) {
    return static_cast<Row>(index(row) + offset);
}

struct Location {
    TableId table;
    Row row;

    friend auto operator<=>(const Location&, const Location&) = default;
};

} // namespace weft::detail
