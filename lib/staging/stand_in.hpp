#pragma once

// A *stand-in* is a handle for an entity that will exist only once a template has been
// instantiated. It says which by a name, or once that has been looked up, by a number.
//
// Stand-ins are provisional handles with serials that no world reaches. So one that strays into a
// world is refused like any other handle that has not been committed.

#include "types/registry.hpp"

#include <weft/detail/directory.hpp>

#include <string_view>

namespace weft::detail {

inline constexpr std::uint64_t stand_in_bits = provisional_bit | provisional_bit >> 1;
inline constexpr std::uint64_t numbered_bits = stand_in_bits | provisional_bit >> 2;

constexpr bool is_stand_in(Entity handle) {
    return (handle.bits() & stand_in_bits) == stand_in_bits;
}
constexpr bool is_numbered(Entity handle) {
    return (handle.bits() & numbered_bits) == numbered_bits;
}
constexpr bool is_named(Entity handle) {
    return is_stand_in(handle) && !is_numbered(handle);
}

constexpr Entity numbered_stand_in(std::size_t number) {
    return Entity::from_bits(numbered_bits | number);
}
constexpr std::size_t number_in(Entity numbered) {
    return static_cast<std::size_t>(numbered.bits() & ~numbered_bits);
}

/// It holds 61 bits of a hash of the name.
constexpr Entity named_stand_in(std::string_view name) {
    Fingerprint hash;
    for (const char letter : name) {
        hash.add(static_cast<unsigned char>(letter));
    }
    return Entity::from_bits(stand_in_bits | (hash.value & ~numbered_bits));
}

/// Puts `replace(handle)` in the place of each provisional handle in some values. Declarations of
/// handles may overlap, so `replace` must leave its own results as they are.
template <class Replace>
void replace_provisional(const Component& type, std::byte* values, std::size_t count,
                         const Replace& replace) noexcept {
    for (const ReferenceField& field : type.references) {
        field.rename(values, count, HandleMap(replace, provisional_bit));
    }
}

} // namespace weft::detail
