#pragma once

/// \file
/// The storage modes, which say how `<weft/io.hpp>` stores a type. That header adds `serialized`.

#include <weft/detail/codec.hpp>
#include <weft/local.hpp>

namespace weft {

namespace detail {

struct Plain {
    template <class T, bool IsResource>
    static constexpr Codec codec() {
        static_assert(std::is_trivially_copyable_v<T>,
                      "weft: a plain type must be trivially copyable; use weft::serialized");
        return {.mode = StorageMode::plain, .is_trivial = true, .value_mask = &value_mask<T>};
    }
};

struct Transient {
    template <class T, bool IsResource>
    static constexpr Codec codec() {
        if constexpr (IsResource) {
            return {StorageMode::transient};
        } else {
            return default_building_codec<T>(StorageMode::transient);
        }
    }
};

template <class How>
concept StatedMode = requires { How::template codec<int, true>; };

template <class T, class How, bool IsResource>
constexpr Codec codec_of() {
    if constexpr (is_tag<T> && !std::is_same_v<How, LocalMode>) {
        return unstated_codec<T>;
    } else {
        return How::template codec<T, IsResource>();
    }
}

} // namespace detail

/// As its bytes, with zeros for any padding. You vouch that they hold no pointer.
inline constexpr detail::Plain plain;

/// Left out. A resource keeps the value that it has, and a component comes back default-built. A
/// Grid or GroupBy throws Error when it is used after a restore or load, until it is built again.
inline constexpr detail::Transient transient;

} // namespace weft
