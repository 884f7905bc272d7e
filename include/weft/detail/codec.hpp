#pragma once

#include <weft/detail/component_type.hpp>
#include <weft/detail/padding.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace weft::detail {

using Bytes = std::vector<std::byte>;

/// The numbers are those of the file format, which has none of the last two.
enum class StorageMode : std::uint8_t { tag, plain, serialized, transient, unstated, local };

/// When the members that a `serialize` function hands to `cereal::defer` were written.
enum class Deferments : bool {
    per_value,  ///< Each once, by the end of its value.
    cumulative, ///< As in release 0.1: only on request, and then all of the section's so far.
};

/// How the values of a type get into a snapshot or a file, and out again.
struct Codec {
    StorageMode mode = StorageMode::unstated;
    bool is_trivial = false; ///< Whether a copy of its bytes is a copy of it.

    // For those that need them.
    const ComponentType* type = nullptr;
    void (*construct)(std::byte* place) = nullptr; ///< By default.
    /// Appends to `out`, and sets the length of each value.
    void (*write)(std::span<std::byte* const> values, std::uint64_t* lengths, Bytes& out) = nullptr;
    /// Into values that are default-built. The lengths add up to the size of `in`. Returns false if
    /// the bytes do not fit `Deferments::per_value`, and might fit the other way.
    bool (*read)(std::byte* values, std::span<const std::uint64_t> lengths,
                 std::span<const std::byte> in, Deferments deferments) = nullptr;
    ValueMask (*value_mask)() = nullptr; ///< For a plain type.
};

template <class T>
inline constexpr Codec unstated_codec{is_tag<T> ? StorageMode::tag : StorageMode::unstated,
                                      std::is_trivially_copyable_v<T>};

template <class T>
constexpr Codec default_building_codec(StorageMode mode) {
    static_assert(
        std::is_default_constructible_v<T>,
        "weft: a serialized type, and a transient component, needs a default constructor");
    return {mode, std::is_trivially_copyable_v<T>, &component_type<T>, [](std::byte* place) {
                if constexpr (std::is_default_constructible_v<T>) {
                    ::new (static_cast<void*>(place)) T();
                }
            }};
}

} // namespace weft::detail
