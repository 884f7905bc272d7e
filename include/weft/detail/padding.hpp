#pragma once

// Which bits of a type hold its value. The others are padding, which ordinary copies leave
// undefined, so they must not reach a hash or a file. Where the compiler cannot tell, every bit
// counts as value: clearing too little spoils a hash, but clearing too much would lose data.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

namespace weft::detail {

/// A mask as long as the type, with a 1 for each bit of its value. Empty if it has no padding.
using ValueMask = std::vector<std::byte>;

#if defined(__GNUC__) && !defined(__clang__)

/// `object` is all ones.
template <class T>
ValueMask find_value_bits(std::byte* object) {
    __builtin_clear_padding(static_cast<T*>(static_cast<void*>(object)));
    return {object, object + sizeof(T)};
}

#elif defined(_MSC_VER) && !defined(__clang__)

template <class T>
ValueMask find_value_bits(std::byte* object) {
    __builtin_zero_non_value_bits(static_cast<T*>(static_cast<void*>(object)));
    return {object, object + sizeof(T)};
}

#elif defined(__clang__) && __clang_major__ >= 15

/// Stands in for `printf` in clang's `__builtin_dump_struct`, which passes each field of a class,
/// private ones too, as a reference or a pointer. Only their addresses are used.
struct FieldMarker {
    template <class T>
    void mark(const T& field) { // NOLINT(misc-no-recursion): it follows the nesting of the type.
        if constexpr (std::is_array_v<T>) {
            for (const auto& element : field) {
                mark(element);
            }
        } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
            FieldMarker members{object, mask};
            __builtin_dump_struct(std::addressof(field), members);
            fill(std::addressof(field), members.has_bit_field ? sizeof(T) : 0);
        } else {
            constexpr bool is_x87 =
                std::is_same_v<T, long double> && std::numeric_limits<long double>::digits == 64;
            fill(&field, is_x87 ? 10 : sizeof(T)); // NOLINT(bugprone-sizeof-expression)
        }
    }

    template <class... Arguments>
    void operator()(const Arguments&... arguments) { // NOLINT(misc-no-recursion)
        (take(arguments), ...);
    }

    template <class T>
    void take(const T& argument) { // NOLINT(misc-no-recursion)
        using Target = std::remove_pointer_t<T>;
        if (offset_of(std::addressof(argument)) < mask.size()) {
            mark(argument);
            // NOLINTNEXTLINE(bugprone-branch-clone): for some types, both branches are empty.
        } else if constexpr (std::is_pointer_v<T> && requires { sizeof(Target); }) {
            if constexpr (std::is_trivially_copyable_v<Target>) {
                if (offset_of(argument) < mask.size()) { // Otherwise it is text, such as a name.
                    mark(*argument);
                }
            }
        } else if constexpr (!std::is_array_v<T>) {
            has_bit_field = true; // Which comes as a copy, so its place is unknown.
        }
    }

    [[nodiscard]] std::size_t offset_of(const volatile void* address) const {
        return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(object);
    }

    void fill(const volatile void* address, std::size_t size) const {
        std::ranges::fill(mask.subspan(offset_of(address), size), std::byte{0xff});
    }

    const std::byte* object;
    std::span<std::byte> mask;
    bool has_bit_field = false;
};

template <class T>
ValueMask find_value_bits(std::byte* object) {
    ValueMask mask(sizeof(T));
    std::fill_n(object, sizeof(T), std::byte{}); // So that each bit-field has a value to copy.
    FieldMarker{object, mask}.mark(*static_cast<const T*>(static_cast<void*>(object)));
    return mask;
}

#else

template <class T>
ValueMask find_value_bits(std::byte* /*object*/) {
    return {};
}

#endif

template <class T>
ValueMask value_mask() {
    if constexpr (std::is_trivially_copyable_v<T> && !std::has_unique_object_representations_v<T>) {
        struct alignas(T) Memory {
            std::byte bytes[sizeof(T)]; // NOLINT(modernize-avoid-c-arrays)
        };
        const auto memory = std::make_unique<Memory>();
        std::ranges::fill(memory->bytes, std::byte{0xff});
        ValueMask mask = find_value_bits<T>(memory->bytes);
        if (std::ranges::any_of(mask, [](std::byte bits) { return bits != std::byte{0xff}; })) {
            return mask;
        }
    }
    return {};
}

/// Copies one value, with zeros for its padding. `to` may be `from`.
inline void copy_masked(std::byte* to, const std::byte* from, std::span<const std::byte> mask) {
    for (std::size_t i = 0; i < mask.size(); ++i) {
        to[i] = from[i] & mask[i];
    }
}

} // namespace weft::detail
