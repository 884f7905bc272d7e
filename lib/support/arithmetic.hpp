#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft::detail {

inline constexpr std::size_t cache_line = 64;

constexpr std::size_t divide_up(std::size_t n, std::size_t divisor) {
    return (n + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t n, std::size_t multiple) {
    return divide_up(n, multiple) * multiple;
}

/// A strong index as a subscript.
template <class Enum>
    requires std::is_enum_v<Enum>
constexpr std::size_t index(Enum value) {
    return static_cast<std::size_t>(value);
}

/// A hash of an address, whose low bits are as good as its high ones.
inline std::size_t hash_address(const void* address) {
    return (reinterpret_cast<std::uintptr_t>(address) * 0x9e37'79b9'7f4a'7c15) >> 40;
}

} // namespace weft::detail
