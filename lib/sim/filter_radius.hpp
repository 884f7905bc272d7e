#pragma once

// The inner loop of a neighbour search: several points at a time, with no branch on the data.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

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

/// Writes the places of the runs that are within the limit, and returns the end. For a point very
/// near the limit, the answer can differ between processors.
template <std::size_t D>
std::uint32_t* filter_radius(const RadiusFilter<D>& task, std::span<const IndexRange> runs,
                             std::uint32_t* out);

/// What `filter_radius` falls back on, on a processor without AVX2.
template <std::size_t D>
std::uint32_t* filter_radius_portably(const RadiusFilter<D>& task, std::span<const IndexRange> runs,
                                      std::uint32_t* out);

} // namespace weft::detail
