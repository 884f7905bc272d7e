#pragma once

#include <weft/detail/component_type.hpp>

#include <string>

namespace weft::detail {

/// The type as a programmer writes it.
std::string type_name(const ComponentType& type);

/// Whether both describe one C++ type. A shared library with hidden visibility has descriptions of
/// its own, so addresses do not settle it; two source files can each have a private type of one
/// name, so neither do names.
bool same_type(const ComponentType& a, const ComponentType& b);

} // namespace weft::detail
