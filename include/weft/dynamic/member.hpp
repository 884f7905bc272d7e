#pragma once

#include <weft/detail/types/outline.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace weft {

/// What a member is. A type that is made at run time can hold `boolean`, `character`, `i8` to
/// `i64`, `u8` to `u64`, `f32`, `f64`, `entity` and `record`. A C++ type can also hold `text`,
/// `list`, `set`, `hashed_set`, `map`, `hashed_map`, `optional`, `variant`, `foreign_entity`, and
/// what is `opaque`.
using Kind = detail::Kind;

/// Types, values and passes by name.
namespace dynamic {

/// The most bytes in a value of a type that is made at run time.
inline constexpr std::size_t max_value_bytes = std::size_t{1} << 20;

/// A name for one value of an integer.
struct Enumerator {
    std::string name;      ///< As JSON writes it.
    std::size_t value = 0; ///< Below 4096.
};

/// One member of a type: for `Builder::with_dynamic`, and from `Type::members`.
struct Member {
    std::string name;         ///< Empty for the one member of a type that is no class.
    Kind kind = Kind::opaque; ///< Of the member, or of each element if it has a length.
    std::size_t length = 0;   ///< Of a fixed array; 0 for a single value.
    /// Those of a record. If the elements of an array are arrays too, one that describes them.
    std::vector<Member> members = {};
    /// An enumeration is its integer, with these names in ascending order of value.
    std::vector<Enumerator> enumerators = {};
    std::size_t offset = 0; ///< In bytes, within its record. `with_dynamic` ignores it.
    std::size_t size = 0;   ///< In bytes, of one element. `with_dynamic` ignores it.
};

} // namespace dynamic

} // namespace weft
