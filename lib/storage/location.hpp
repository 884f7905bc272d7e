#pragma once

#include "support/arithmetic.hpp"

#include <weft/detail/directory.hpp>

namespace weft::detail {

constexpr Row operator+(Row row, std::size_t offset) {
    return static_cast<Row>(index(row) + offset);
}

} // namespace weft::detail
