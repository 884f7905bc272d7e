#pragma once

// Members that are numbers, for a caller who knows their kind only at run time.

#include "types/layout.hpp"

#include <cstdint>
#include <variant>

namespace weft::detail {

/// It holds any member's number exactly.
using AnyNumber = std::variant<std::int64_t, std::uint64_t, double>;

/// The kind of an enumeration's integer, or else the layout's own.
inline Kind plain_kind(const Layout& layout) {
    return layout.kind == Kind::enumeration ? layout.element().kind : layout.kind;
}

/// Whether it is an integer, a float, a bool or a char.
inline bool holds_number(Kind kind) {
    return kind >= Kind::boolean && kind <= Kind::f64;
}

/// Of a kind that holds a number. A char counts from 0 to 255 on every platform.
AnyNumber load_number(Kind kind, const std::byte* place);

/// Returns false, and stores nothing, if the number is out of range, or has a fraction that an
/// integer would lose. A float takes the nearest value that it has.
bool store_number(Kind kind, std::byte* place, AnyNumber number);

/// Of a kind that holds a number.
std::size_t bytes_in(Kind kind);

} // namespace weft::detail
