#pragma once

#include <cstdint>

namespace weft::detail {

enum class SetOperation : std::uint8_t { unite, intersect, subtract };

} // namespace weft::detail
