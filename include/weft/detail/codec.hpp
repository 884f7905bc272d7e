#pragma once

#include <weft/detail/component_type.hpp>
#include <weft/detail/padding.hpp>
#include <weft/detail/types/outline_of.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace weft::detail {

using Bytes = std::vector<std::byte>;

struct WriteContext;
struct ReadContext;

/// The numbers are those of the file format, which has none of the last two.
enum class StorageMode : std::uint8_t {
    tag,
    plain, ///< As its bytes.
    serialized,
    transient,
    memberwise, ///< Member by member, since their number or size can vary.
    unstated,
    local
};

/// What the templates know of how a type's values get into a snapshot or a file, and out again. A
/// world settles the mode from this and the type's layout.
struct Codec {
    StorageMode mode = StorageMode::unstated;
    bool is_trivial = false; ///< Whether a copy of its bytes is a copy of it.
    Outliner outline = nullptr;

    // For those that need them.
    const ComponentType* type = nullptr;
    void (*construct)(std::byte* place) = nullptr; ///< By default.
    /// Appends to `out`, and sets the length of each value.
    void (*write)(std::span<std::byte* const> values, std::uint64_t* lengths, Bytes& out,
                  WriteContext& context) = nullptr;
    /// Into values that are default-built. The lengths add up to the size of `in`. Returns false if
    /// the bytes do not fit the context's `deferments`, and might fit the other way.
    bool (*read)(std::byte* values, std::span<const std::uint64_t> lengths,
                 std::span<const std::byte> in, ReadContext& context) = nullptr;
    ValueMask (*value_mask)() = nullptr; ///< For a type that was registered as plain.
};

template <class T>
void construct_default(std::byte* place) {
    ::new (static_cast<void*>(place)) T();
}

/// With `Builds`, it can make values, and move them into place.
template <class T, bool Builds = can_build<T>>
constexpr Codec make_codec(StorageMode mode) {
    Codec codec{mode, std::is_trivially_copyable_v<T>, &outline<T>};
    if constexpr (Builds && std::is_trivially_copyable_v<T>) {
        codec.construct = &construct_default<T>;
    } else if constexpr (Builds && std::is_move_constructible_v<T>) {
        codec.construct = &construct_default<T>;
        codec.type = &component_type<T>;
    }
    return codec;
}

template <class T>
constexpr Codec make_unstated_codec() {
    if constexpr (is_tag<T>) {
        return {StorageMode::tag, true};
    } else {
        return make_codec<T>(StorageMode::unstated);
    }
}

template <class T>
inline constexpr Codec unstated_codec = make_unstated_codec<T>();

template <class T>
constexpr Codec default_building_codec(StorageMode mode) {
    constexpr bool can_construct = std::is_default_constructible_v<T>;
    static_assert(
        can_construct,
        "weft: a serialized type, and a transient component, needs a default constructor");
    Codec codec = make_codec<T, can_construct>(mode);
    codec.type = &component_type<T>;
    return codec;
}

} // namespace weft::detail
