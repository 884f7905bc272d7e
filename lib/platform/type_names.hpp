#pragma once

#include <weft/detail/component_type.hpp>

#include <string>
#include <string_view>

namespace weft::detail {

/// The type as a programmer writes it. A tag with no name of its own is stored under this.
std::string type_name(const ComponentType& type);

/// Respells what MSVC or libc++ calls a type in the way of libstdc++, which released files have.
std::string common_spelling(std::string_view name);

/// Whether both describe one C++ type. A shared library with hidden visibility has descriptions of
/// its own, so addresses do not settle it; two source files can each have a private type of one
/// name, so neither do names.
bool same_type(const ComponentType& a, const ComponentType& b);

} // namespace weft::detail
