#pragma once

#include <weft/detail/component_type.hpp>

#include <string>

namespace weft::detail {

/// Asks for a cache line. Use this, not the built-in: g++ takes a function that only prefetches to
/// have no effect, and drops the calls to it.
inline void prefetch(const void* address) {
    __builtin_prefetch(address);
    asm volatile("");
}

/// The type as a programmer writes it.
std::string type_name(const ComponentType& type);

/// Whether both describe one C++ type. A shared library with hidden visibility has descriptions of
/// its own, so addresses do not settle it; two source files can each have a private type of one
/// name, so neither do names.
bool same_type(const ComponentType& a, const ComponentType& b);

} // namespace weft::detail
