#pragma once

#include <weft/detail/function_ref.hpp>
#include <weft/error.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace weft::detail {

inline constexpr std::size_t cache_line = 64;

/// What a standard set or map spends on each element besides the element, with malloc's header.
inline constexpr std::size_t tree_node_bytes = 5 * sizeof(void*);

/// A base for a class that can be neither copied nor moved.
class NonCopyable {
public:
    NonCopyable() = default;
    NonCopyable(const NonCopyable&) = delete;
    NonCopyable& operator=(const NonCopyable&) = delete;
};

/// Gives a variable another value until the end of a scope.
template <class T>
class ScopedValue : NonCopyable {
public:
    ScopedValue(T& variable, std::type_identity_t<T> value)
        : variable_(&variable), outer_(std::exchange(variable, std::move(value))) {}
    ~ScopedValue() { *variable_ = std::move(outer_); }

private:
    T* variable_;
    T outer_;
};

constexpr std::size_t divide_up(std::size_t n, std::size_t divisor) {
    return (n + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t n, std::size_t multiple) {
    return divide_up(n, multiple) * multiple;
}

/// The numbers from `begin` up to `end`. In a pass, these are the places of entities among all that
/// it visits, in storage order.
struct Range {
    std::size_t begin;
    std::size_t end;

    [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// Part number `part`, when 0 to `count` is cut into `parts` that are as equal as can be.
constexpr Range part_of(std::size_t count, std::size_t part, std::size_t parts) {
    return {count * part / parts, count * (part + 1) / parts};
}

/// For a size from `Half` to twice that.
template <std::size_t Half>
WEFT_ALWAYS_INLINE inline void copy_both_ends(std::byte* to, const std::byte* from,
                                              std::size_t size) {
    std::memcpy(to, from, Half);
    std::memcpy(to + size - Half, from + size - Half, Half);
}

/// `memcpy`, with no call for the sizes that most components have.
WEFT_ALWAYS_INLINE inline void copy_small(std::byte* to, const std::byte* from, std::size_t size) {
    if (size >= 8 && size <= 16) [[likely]] {
        copy_both_ends<8>(to, from, size);
    } else if (size >= 4 && size < 8) {
        copy_both_ends<4>(to, from, size);
    } else if (size > 16 && size <= 32) {
        copy_both_ends<16>(to, from, size);
    } else {
        std::memcpy(to, from, size);
    }
}

/// A strong index as a subscript.
template <class Enum>
    requires std::is_enum_v<Enum>
constexpr std::size_t index(Enum value) {
    return static_cast<std::size_t>(value);
}

/// For several things that must all be tried, whichever of them throw.
class FirstError {
public:
    template <class Body>
    void attempt(Body body) noexcept {
        try {
            body();
        } catch (...) {
            error_ = error_ ? error_ : std::current_exception();
        }
    }

    void rethrow() const {
        if (error_) {
            std::rethrow_exception(error_);
        }
    }

private:
    std::exception_ptr error_;
};

/// `std::make_shared`, in the code of the copy of Weft that made this factory.
///
/// A shared_ptr's control block points into the code that created it. A plug-in may link a copy of
/// Weft of its own and then be unloaded, so whatever a world keeps must come from the world's copy.
template <class T, class... Arguments>
class SharedFactory {
public:
    std::shared_ptr<T> operator()(Arguments&&... arguments) const {
        return make_(std::move(arguments)...);
    }

private:
    static std::shared_ptr<T> make(Arguments&&... arguments) {
        return std::make_shared<T>(std::move(arguments)...);
    }

    std::shared_ptr<T> (*make_)(Arguments&&...) = &make;
};

using Instant = std::chrono::steady_clock::time_point;
using Nanoseconds = std::chrono::nanoseconds;

inline Instant now() {
    return std::chrono::steady_clock::now();
}

template <class Body>
Nanoseconds time_of(Body body) {
    const Instant start = now();
    body();
    return now() - start;
}

/// For validators: throws Error unless `holds`.
inline void require_invariant(bool holds, const char* invariant) {
    if (!holds) {
        throw Error(std::string("weft: the world is corrupt; it should hold that ") + invariant);
    }
}

} // namespace weft::detail
