#pragma once

/// \file
/// The storage modes, for a type whose members Weft cannot see or should not store. `<weft/io.hpp>`
/// adds `serialized`.

#include <weft/detail/codec.hpp>
#include <weft/local.hpp>

namespace weft {

namespace detail {

struct Plain {
    template <class T, bool IsResource>
    static constexpr Codec codec() {
        static_assert(std::is_trivially_copyable_v<T>,
                      "weft: a plain type must be trivially copyable; leave the storage mode out");
        check_no_address<T>();
        Codec codec = make_codec<T>(StorageMode::plain);
        codec.value_mask = &value_mask<T>;
        return codec;
    }
};

struct Transient {
    template <class T, bool IsResource>
    static constexpr Codec codec() {
        if constexpr (IsResource) {
            return {StorageMode::transient, false, &outline<T>};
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

/// The members that Weft cannot see are stored as their bytes, with zeros for any padding. It does
/// not compile if Weft finds a pointer or a view, and you vouch that there is no other.
inline constexpr detail::Plain plain;

/// Left out. A resource keeps the value that it has, and a component comes back default-built. A
/// Grid or GroupBy throws Error when it is used after a restore or load, until it is built again.
inline constexpr detail::Transient transient;

} // namespace weft
