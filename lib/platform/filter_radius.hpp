#pragma once

// The inner loop of a neighbour search: several points at a time, with no branch on the data.

#include "platform/platform.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#if defined(WEFT_MAY_HAVE_AVX2)
#include <immintrin.h>
#endif

namespace weft::detail {

/// A filter reads and writes this far beyond what it needs.
inline constexpr std::size_t filter_margin = 8;

/// A radius for a filter that finds all that lie within `radius`, however it rounds. No coordinate
/// is above 2, so each rounding on the way moves one by about 1e-7 at most.
inline float with_rounding_margin(float radius) {
    return radius * 1.00001F + 2e-6F;
}

/// Consecutive places.
struct IndexRange {
    std::uint32_t begin;
    std::uint32_t end;
};

template <std::size_t D>
struct RadiusFilter {
    std::array<const float*, D> coordinates;
    std::array<float, D> centre;
    float limit; ///< For the square of the distance.
};

/// What `filter_radius` falls back on, on a processor without AVX2.
template <std::size_t D>
std::uint32_t* filter_radius_portably(const RadiusFilter<D>& task, std::span<const IndexRange> runs,
                                      std::uint32_t* out) {
    for (const IndexRange run : runs) {
        for (std::uint32_t place = run.begin; place < run.end; ++place) {
            float square = 0;
            for (std::size_t axis = 0; axis < D; ++axis) {
                const float offset = task.coordinates[axis][place] - task.centre[axis];
                square += offset * offset;
            }
            *out = place;
            out += square < task.limit ? 1 : 0;
        }
    }
    return out;
}

#if defined(WEFT_MAY_HAVE_AVX2)

/// For each mask of eight bits, the numbers of those that are set, one to a byte.
inline constexpr std::array<std::uint64_t, 256> set_bits = [] {
    std::array<std::uint64_t, 256> table{};
    for (std::size_t mask = 0; mask < table.size(); ++mask) {
        for (std::uint64_t bit = 8; bit-- > 0;) {
            table[mask] = (mask >> bit & 1) != 0 ? table[mask] << 8 | bit : table[mask];
        }
    }
    return table;
}();

template <std::size_t D>
WEFT_WITH_AVX2 std::uint32_t*
filter_with_avx2(const RadiusFilter<D> task, std::span<const IndexRange> runs, std::uint32_t* out) {
    for (const IndexRange run : runs) {
        for (std::size_t place = run.begin; place < run.end; place += 8) {
            __m256 beyond = _mm256_set1_ps(-task.limit);
            for (std::size_t axis = 0; axis < D; ++axis) {
                const __m256 offset =
                    task.centre[axis] - _mm256_loadu_ps(task.coordinates[axis] + place);
                beyond = _mm256_fmadd_ps(offset, offset, beyond);
            }
            const auto left = static_cast<unsigned>(std::min<std::size_t>(run.end - place, 8));
            const unsigned inside =
                _bzhi_u32(static_cast<unsigned>(_mm256_movemask_ps(beyond)), left);
            const __m256i lanes = _mm256_cvtepu8_epi32(
                _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&set_bits[inside])));
            _mm256_storeu_si256(
                reinterpret_cast<__m256i*>(out),
                _mm256_add_epi32(lanes, _mm256_set1_epi32(static_cast<int>(place))));
            out += __builtin_popcount(inside);
        }
    }
    return out;
}

#endif

/// Writes the places of the runs that are within the limit, and returns the end. For a point very
/// near the limit, the answer can differ between processors.
template <std::size_t D>
std::uint32_t* filter_radius(const RadiusFilter<D>& task, std::span<const IndexRange> runs,
                             std::uint32_t* out) {
#if defined(WEFT_MAY_HAVE_AVX2)
    if (has_avx2()) {
        return filter_with_avx2(task, runs, out);
    }
#endif
    return filter_radius_portably(task, runs, out);
}

} // namespace weft::detail
