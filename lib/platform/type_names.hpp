#pragma once

#include <weft/detail/component_type.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {

/// The type as a programmer writes it. A tag with no name of its own is stored under this.
std::string type_name(const ComponentType& type);

std::string type_name(const std::type_info& type);

/// "Box<Pos>" for "game::Box<game::Pos>".
std::string without_scopes(std::string_view name);

/// From the result of `spelling<WeftNamed<...>...>()`: the member or enumerator that each argument
/// names, or an empty name for a bare number.
std::vector<std::string> names_in_signature(std::string_view signature);

/// Respells what MSVC or libc++ calls a type in the way of libstdc++, which released files have.
std::string common_spelling(std::string_view name);

/// Whether both describe one type. A shared library with hidden visibility has descriptions of
/// its own, so addresses do not settle it; two source files can each have a private type of one
/// name, so neither do names.
bool same_type(const ComponentType& a, const ComponentType& b);

} // namespace weft::detail
