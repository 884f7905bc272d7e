#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/entity.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <typeinfo>
#include <utility>

namespace weft::detail {

/// What tells one type that was made at run time from another.
struct RunTimeName {
    const char* name;
    const char* members; ///< As in "{now: f32, cells: u8[4]}".
};

/// All that the compiled core knows of a type.
struct ComponentType {
    using Move = void (*)(std::byte* to, std::byte* from) noexcept;
    using Destroy = void (*)(std::byte* value) noexcept;

    const std::type_info* info;
    std::size_t size; ///< 0 for a tag.
    std::size_t alignment;
    Move move;       ///< Null if copying the bytes will do.
    Destroy destroy; ///< Null if there is nothing to run.
    std::byte* tag;  ///< For a tag, the one object that stands for it on every entity.
    const RunTimeName* run_time = nullptr; ///< Null for a C++ type.
};

using ComponentTypes = std::span<const ComponentType* const>;

/// An empty type whose copies or destructor do something needs a row each, like any other.
template <class T>
inline constexpr bool is_tag = std::is_empty_v<T> && std::is_trivially_copyable_v<T>;

/// Those of Weft's own components that cannot be toggled say so.
template <class T>
inline constexpr bool can_toggle = true;

/// Whether it is GlobalId: a `std::uint64_t` that names its entity in the place of the handle.
template <class T>
inline constexpr bool is_identity = false;

template <class T>
alignas(T) inline constinit std::array<std::byte, sizeof(T)> tag_object{};

template <class T>
T* typed(std::byte* bytes) {
    return static_cast<T*>(static_cast<void*>(bytes));
}

template <class T>
std::byte* bytes_of(T& value) {
    return static_cast<std::byte*>(
        const_cast<void*>(static_cast<const void*>(std::addressof(value))));
}

/// Builds a component at `to` from the `Source` (`T`, `T&` or `const T&`) at `from`.
template <class Source>
void construct(std::byte* to, std::byte* from) {
    ::new (static_cast<void*>(to)) std::remove_cvref_t<Source>(
        std::forward<Source>(*typed<std::remove_reference_t<Source>>(from)));
}

template <class T>
constexpr ComponentType make_component_type() {
    constexpr bool plain = std::is_object_v<T> && !std::is_array_v<T> && !std::is_pointer_v<T> &&
                           std::is_same_v<T, std::remove_cv_t<T>> && !std::is_same_v<T, Entity>;
    static_assert(plain, "weft: name a component without const or &; wrap a pointer, an array or "
                         "an Entity in a struct of its own");
    static_assert(!plain || std::is_move_constructible_v<T>,
                  "weft: a component must be movable; hold what is not in a std::unique_ptr");

    ComponentType type{&typeid(T), sizeof(T), alignof(T), nullptr, nullptr, nullptr};
    if constexpr (is_tag<T>) {
        type.size = 0;
        type.tag = tag_object<T>.data();
    } else if constexpr (plain && std::is_move_constructible_v<T>) {
        if constexpr (!std::is_trivially_copyable_v<T>) {
            type.move = [](std::byte* to, std::byte* from) noexcept { construct<T>(to, from); };
        }
        if constexpr (!std::is_trivially_destructible_v<T>) {
            type.destroy = [](std::byte* value) noexcept { typed<T>(value)->~T(); };
        }
    }
    return type;
}

template <class T>
inline constexpr ComponentType component_type = make_component_type<T>();

template <class... Ts>
inline constexpr std::array<const ComponentType*, sizeof...(Ts)> component_types{
    &component_type<Ts>...};

/// FNV-1a of some words. A world's caches know a list of types by its address and by such a
/// fingerprint: when a plug-in is replaced, the address alone can come to mean another list.
struct Fingerprint {
    constexpr void add(std::uint64_t word) { value = (value ^ word) * 0x100'0000'01b3; }

    std::uint64_t value = 0xcbf2'9ce4'8422'2325;
};

template <class T>
constexpr std::uint64_t make_type_fingerprint() {
    Fingerprint type;
    for (const char* letter = WEFT_FUNCTION_SIGNATURE; *letter != '\0'; ++letter) {
        type.add(static_cast<unsigned char>(*letter));
    }
    type.add(sizeof(T) << 16 | alignof(T));
    return type.value;
}

/// Of the type's name, size and alignment.
template <class T>
inline constexpr std::uint64_t type_fingerprint = make_type_fingerprint<T>();

template <class T, class... Ts>
inline constexpr int occurrences = (0 + ... + int{std::is_same_v<T, Ts>});

template <class... Ts>
inline constexpr bool all_distinct = (... && (occurrences<Ts, Ts...> == 1));

} // namespace weft::detail
