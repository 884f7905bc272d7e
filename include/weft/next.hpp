#pragma once

/// \file
/// `<weft/weft.hpp>` does not include this, so that a program may have a `Next` of its own.

#include <weft/detail/kernel.hpp>

#include <cstdint>

namespace weft {

/// What a visitor of `View::each` or of a grid's search may return, to end the visit early.
enum class Next : std::uint8_t {
    go_on, ///< Visit the next one, if there is any.
    stop,  ///< Visit no more.
};

namespace detail {

template <>
inline constexpr bool is_next<Next> = true;

} // namespace detail

} // namespace weft
