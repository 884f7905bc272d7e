#pragma once

/// \file
/// The words that say how a type is stored by `<weft/io.hpp>`, which adds `serialized`.

#include <weft/detail/codec.hpp>

namespace weft {

/// The type of `plain`.
struct Plain {
    template <class T, bool IsResource>
    static constexpr detail::Codec codec() {
        static_assert(std::is_trivially_copyable_v<T>,
                      "weft: a plain type must be trivially copyable; use weft::serialized");
        return {detail::Keeping::plain, true};
    }
};

/// As its bytes. You vouch that they hold no pointer, and no padding, which would upset a hash.
inline constexpr Plain plain;

/// The type of `transient`.
struct Transient {
    template <class T, bool IsResource>
    static constexpr detail::Codec codec() {
        if constexpr (IsResource) {
            return {detail::Keeping::transient};
        } else {
            return detail::default_building_codec<T>(detail::Keeping::transient);
        }
    }
};

/// Left out. A resource keeps the value that it has, and a component comes back default-built.
inline constexpr Transient transient;

namespace detail {

template <class How>
concept StorageWord = requires { How::template codec<int, true>; };

template <class T, class How, bool IsResource>
constexpr Codec codec_of() {
    if constexpr (is_tag<T>) {
        return unstated_codec<T>;
    } else {
        return How::template codec<T, IsResource>();
    }
}

} // namespace detail

} // namespace weft
