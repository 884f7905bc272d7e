#pragma once

// A few numbers that are computed with at once: the vector types of g++ and clang, and for other
// compilers a class with the same operators and the same results.

#include <weft/detail/compiler.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

#if defined(WEFT_GNU_EXTENSIONS) && defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace weft::detail {

#if defined(WEFT_GNU_EXTENSIONS)

template <class T, std::size_t N>
struct SimdType {
    using Type [[gnu::vector_size(N * sizeof(T))]] = T;
};
template <class T, std::size_t N>
using Simd = typename SimdType<T, N>::Type;

template <class Mask, class Vector>
Vector blend(Mask mask, Vector if_set, Vector otherwise) {
    return mask ? if_set : otherwise;
}

inline Simd<std::int32_t, 4> truncated(Simd<float, 4> x) {
    return __builtin_convertvector(x, Simd<std::int32_t, 4>);
}

#else

template <class T, std::size_t N>
struct Simd {
    using Mask = Simd<std::int32_t, N>;

    Simd() = default;
    Simd(T all) { lanes.fill(all); }
    Simd(T a, T b) : lanes{a, b} {}
    Simd(T a, T b, T c, T d) : lanes{a, b, c, d} {}

    T operator[](std::size_t i) const { return lanes[i]; }

    template <class Result, class Operation>
    static Result zip(const Simd& a, const Simd& b, Operation operation) {
        Result result;
        for (std::size_t i = 0; i < N; ++i) {
            result.lanes[i] = operation(a[i], b[i]);
        }
        return result;
    }

    friend Simd operator+(Simd a, Simd b) { return zip<Simd>(a, b, std::plus{}); }
    friend Simd operator-(Simd a, Simd b) { return zip<Simd>(a, b, std::minus{}); }
    friend Simd operator*(Simd a, Simd b) { return zip<Simd>(a, b, std::multiplies{}); }
    friend Simd operator-(Simd a) { return a * T{-1}; }
    friend Mask operator<(Simd a, Simd b) { return zip<Mask>(a, b, std::less{}); }
    friend Mask operator>(Simd a, Simd b) { return b < a; }
    friend Mask operator<=(Simd a, Simd b) { return zip<Mask>(a, b, std::less_equal{}); }

    std::array<T, N> lanes;
};

template <class T, std::size_t N>
Simd<T, N> blend(Simd<std::int32_t, N> mask, Simd<T, N> if_set, Simd<T, N> otherwise) {
    for (std::size_t i = 0; i < N; ++i) {
        otherwise.lanes[i] = mask[i] != 0 ? if_set[i] : otherwise[i];
    }
    return otherwise;
}

inline Simd<std::int32_t, 4> truncated(Simd<float, 4> x) {
    const auto lane = [&](std::size_t i) { return static_cast<std::int32_t>(x[i]); };
    return {lane(0), lane(1), lane(2), lane(3)};
}

#endif

inline Simd<float, 4> square_root(Simd<float, 4> x) {
#if defined(WEFT_GNU_EXTENSIONS) && defined(__SSE2__)
    return _mm_sqrt_ps(x);
#else
    return Simd<float, 4>{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
#endif
}

} // namespace weft::detail
