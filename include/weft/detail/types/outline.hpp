#pragma once

// What the templates tell the library of one type. They say only what it is and which types it is
// made of. The library joins those outlines into a Layout, and all walks over values are compiled
// there, once.

#include <weft/detail/function_ref.hpp>

#include <cstddef>
#include <cstdint>
#include <typeinfo>

namespace weft::detail {

/// The numbers are those of the file format.
enum class Kind : std::uint8_t {
    opaque,
    boolean,
    character,
    i8,
    i16,
    i32,
    i64,
    u8,
    u16,
    u32,
    u64,
    f32,
    f64,
    entity,
    foreign_entity,
    enumeration, ///< Its one part is its underlying integer.
    record,      ///< A class, pair or tuple. Its parts are its members.
    array,
    // The containers, whose parts lie apart from them or come and go.
    text,
    list,
    set,
    hashed_set,
    map, ///< Its parts are its key and its value.
    hashed_map,
    optional,
    variant ///< Its parts are its alternatives.
};

inline constexpr std::size_t most_enumerators = 4096;

/// A container with its type erased. The calls that change it are null if its elements cannot be
/// default-built.
struct Container {
    /// `part` is 1 for the value of a map, and otherwise 0.
    using Visit = FunctionRef<void(std::size_t part, std::byte* element)>;

    struct Contents {
        std::byte* first;  ///< Unused if it has `each`. Null for a variant with no value.
        std::size_t count; ///< For a variant, the number of its alternative.
        std::size_t buckets = 0;
    };

    Contents (*contents)(std::byte* container) = nullptr;

    /// For elements in one array: replaces them with default-built ones, and returns the first.
    std::byte* (*reset)(std::byte* container, std::size_t count) = nullptr;

    // For elements that are in no array.
    void (*each)(std::byte* container, Visit visit) = nullptr;
    /// Replaces its elements with so many others, which `fill` gets default-built.
    void (*refill)(std::byte* container, std::size_t count, std::size_t buckets,
                   Visit fill) = nullptr;
    /// For a set or map: lets `change` rewrite each key for which `is_stale` holds. An entry is
    /// erased if `change` returns false.
    void (*rekey)(std::byte* container, FunctionRef<bool(std::byte* key)> is_stale,
                  FunctionRef<bool(std::byte* key)> change) = nullptr;
};

class Outline;
using Outliner = void (*)(Outline& outline);

/// Weft's own classes specialise this. It has `kind`, the TypeList `Parts`, and `add(Outline&)`.
template <class T>
struct OwnOutline {};

class Outline {
public:
    /// What is the same for each call of an Outliner.
    struct Facts {
        const std::type_info* type;
        std::size_t size;
        std::size_t alignment;
        Kind kind;
        bool is_trivial = true;    ///< Whether a copy of its bytes is a copy of it.
        bool is_described = false; ///< If so, it may have more members than it lists.
        // What can be told of an opaque type.
        bool holds_address = false;
        bool holds_handle = false;
        bool is_self_contained = false; ///< Whether its bytes surely hold no address.
    };

    /// It comes first.
    virtual void begin(const Facts& facts) = 0;

    /// Memory for one value, which is never built. It gives the members addresses.
    [[nodiscard]] virtual std::byte* object() = 0;

    /// A null name is taken from `spelling`, or else is the member's number.
    virtual void add_member(Outliner member, const volatile void* address, const char* name) = 0;
    /// For all kinds but a record.
    virtual void add_part(Outliner part) = 0;

    const char* spelling = nullptr; ///< A signature that names its members or enumerators.
    const Container* container = nullptr;
    /// Throws Error if the members that have been read do not go together.
    void (*check)(std::byte* value) = nullptr;

protected:
    ~Outline() = default;
};

} // namespace weft::detail
