#pragma once

// What the public headers ask of a compiler beyond standard C++20. Each has an alternative that
// gives the same results. Define WEFT_NO_EXTENSIONS everywhere, to test those with g++ or clang.

#include <cstdint>

#if !defined(WEFT_ALLOW_FAST_MATH) && (defined(__FAST_MATH__) || defined(_M_FP_FAST) ||            \
                                       (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__))
// clang-format off
#error "weft: fast-math removes the checks for NaN, and lets results depend on the thread count; drop the flag, or define WEFT_ALLOW_FAST_MATH to accept that"
// clang-format on
#endif

#if defined(__GNUC__) && !defined(WEFT_NO_EXTENSIONS)
#define WEFT_GNU_EXTENSIONS
#endif

#if defined(WEFT_GNU_EXTENSIONS)
#define WEFT_NOINLINE [[gnu::noinline]]
#define WEFT_ALWAYS_INLINE [[gnu::always_inline]]
#define WEFT_FLATTEN [[gnu::flatten]]
#define WEFT_COLD [[gnu::cold]]
#define WEFT_PURE [[gnu::pure]]
#define WEFT_RESTRICT __restrict
#elif defined(_MSC_VER)
#define WEFT_NOINLINE __declspec(noinline)
#define WEFT_ALWAYS_INLINE __forceinline
#define WEFT_FLATTEN
#define WEFT_COLD
#define WEFT_PURE
#define WEFT_RESTRICT __restrict
#else
#define WEFT_NOINLINE
#define WEFT_ALWAYS_INLINE
#define WEFT_FLATTEN
#define WEFT_COLD
#define WEFT_PURE
#define WEFT_RESTRICT
#endif

// Tells the optimiser of a condition that always holds.
#if defined(WEFT_GNU_EXTENSIONS)
#define WEFT_ASSUME(condition) ((condition) ? void() : __builtin_unreachable())
#else
#define WEFT_ASSUME(condition) void()
#endif

// Asks for the cache line at an address, which is given as an integer and need not be valid.
#if defined(WEFT_GNU_EXTENSIONS)
// NOLINTNEXTLINE(performance-no-int-to-ptr)
#define WEFT_PREFETCH(address) __builtin_prefetch(reinterpret_cast<const void*>(address))
#else
#define WEFT_PREFETCH(address) void()
#endif

// For the loop that follows. Only g++ needs to be told.
#if defined(WEFT_GNU_EXTENSIONS) && !defined(__clang__)
#define WEFT_PRAGMA(text) _Pragma(#text)
#define WEFT_UNROLL(times) WEFT_PRAGMA(GCC unroll times)
#else
#define WEFT_UNROLL(times)
#endif

// The name of the function, with its template arguments.
#if defined(__GNUC__) || defined(__clang__)
#define WEFT_FUNCTION_SIGNATURE __PRETTY_FUNCTION__
#else
#define WEFT_FUNCTION_SIGNATURE __FUNCSIG__
#endif

// In a specialisation of `std::tuple_size` for `Type`: a `value` that a test for tuples does not
// find, and that gives this message when a structured binding uses it.
#if defined(WEFT_GNU_EXTENSIONS) && defined(__clang__)
#define WEFT_REFUSE_BINDING(Type, message)                                                         \
public:                                                                                            \
    __attribute__((unavailable(message))) static constexpr std::size_t value = 2
#elif defined(WEFT_GNU_EXTENSIONS)
#define WEFT_REFUSE_BINDING(Type, message)                                                         \
private:                                                                                           \
    static constexpr std::size_t refuse() {                                                        \
        static_assert(sizeof(Type) == 0, message);                                                 \
        return 2;                                                                                  \
    }                                                                                              \
    static constexpr std::size_t value = refuse()
#endif

// `std::addressof`, without a function to compile for each type.
#define WEFT_ADDRESS_OF(object) __builtin_addressof(object)

// Around code that takes addresses in an object which is never defined.
#if defined(__clang__)
#define WEFT_BEGIN_UNDEFINED_OBJECTS                                                               \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wundefined-internal\"")  \
        _Pragma("clang diagnostic ignored \"-Wundefined-var-template\"")
#define WEFT_END_UNDEFINED_OBJECTS _Pragma("clang diagnostic pop")
#else
#define WEFT_BEGIN_UNDEFINED_OBJECTS
#define WEFT_END_UNDEFINED_OBJECTS
#endif

// WEFT_HIDDEN gives a program and each shared library a copy of their own, as Windows does anyway.
//
// WEFT_EXPORT is for what they must share even if their symbols are hidden, such as the type of an
// exception. Functions need no mark: the build exports them all, since the modules call each other.
#if !defined(_WIN32)
#define WEFT_HIDDEN [[gnu::visibility("hidden")]]
#define WEFT_EXPORT [[gnu::visibility("default")]]
#else
#define WEFT_HIDDEN
#define WEFT_EXPORT // Windows compares types by name.
#endif

namespace weft::detail {

// g++ 12 fuses multiply-add in some vector loops, such as a 2-D rotation, even under
// -ffp-contract=off. This holds for any -march, so that files with different flags agree on it.
#if defined(__GNUC__) && __GNUC__ == 12 && !defined(__clang__)
inline constexpr bool vector_loops_may_fuse = true;
#else
inline constexpr bool vector_loops_may_fuse = false;
#endif

struct WideProduct {
    std::uint64_t high;
    std::uint64_t low;
};

constexpr WideProduct multiply_wide(std::uint64_t a, std::uint64_t b) {
#if defined(WEFT_GNU_EXTENSIONS) && defined(__SIZEOF_INT128__)
    __extension__ using Wide = unsigned __int128;
    const Wide product = Wide{a} * b;
    return {static_cast<std::uint64_t>(product >> 64), static_cast<std::uint64_t>(product)};
#else
    constexpr std::uint64_t half = 0xffff'ffff;
    const std::uint64_t first = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
    const std::uint64_t second = (a & half) * (b >> 32) + (first & half);
    return {(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b};
#endif
}

/// As `std::isnan`, whose header is slow to compile.
template <class Real>
constexpr bool is_nan(Real x) {
    return x != x; // NOLINT(misc-redundant-expression)
}

} // namespace weft::detail
