#pragma once

// The only place where C++20 shows the name of a member or an enumerator is the signature of a
// function whose template arguments mention it. The library takes those signatures apart.

#include <weft/detail/compiler.hpp>

#include <string_view>

namespace weft::detail {

/// Marks where each argument starts in a signature.
template <auto Value>
struct WeftNamed;

template <class... Ts>
constexpr const char* spelling() {
    return WEFT_FUNCTION_SIGNATURE;
}

/// Recognises the standard library's classes without including their headers.
template <class T>
inline constexpr bool is_in_std = [] {
    std::string_view name = spelling<T>();
    name.remove_prefix(std::string_view(spelling<double>()).rfind("double"));
    return name.starts_with("std::") || name.starts_with("class std::") ||
           name.starts_with("struct std::");
}();

/// A value that is no enumerator is spelt as a number, in or after a cast.
template <auto Value>
inline constexpr bool is_enumerator = [] {
    const std::string_view seven = spelling<WeftNamed<7>>();
    std::string_view name = spelling<WeftNamed<Value>>();
    name.remove_suffix(seven.size() - seven.rfind('7') - 1);
    name.remove_prefix(name.find_last_of("<): '") + 1);
    return !name.empty() && (name[0] < '0' || name[0] > '9');
}();

/// Whether `T` is a class or union with no name, and so may be an anonymous member.
template <class T>
inline constexpr bool is_unnamed = false;

template <class T>
    requires std::is_class_v<T> || std::is_union_v<T>
inline constexpr bool is_unnamed<T> = [] {
    const std::string_view name = spelling<T>();
    const auto has = [&](std::string_view word) { return name.find(word) != name.npos; };
    return has("<unnamed") || has("(unnamed") || has("(anonymous union") ||
           has("(anonymous struct");
}();

} // namespace weft::detail
