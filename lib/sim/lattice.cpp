#include "support/edges.hpp"

#include <weft/detail/sim/lattice.hpp>
#include <weft/error.hpp>

#include <cmath>
#include <limits>
#include <string>

namespace weft::detail {

namespace {

/// Sums of a few coordinates up to this size do not overflow.
constexpr std::int64_t most_coordinate = std::int64_t{1} << 60;

template <std::size_t D>
std::string joined(const Cell<D>& cell, const char* separator) {
    std::string text = std::to_string(cell.x);
    for (std::size_t axis = 1; axis < D; ++axis) {
        text += separator + std::to_string(cell[axis]);
    }
    return text;
}

} // namespace

template <std::size_t D>
std::size_t Lattice<D>::checked_size(std::size_t value_bytes) const {
    std::int64_t size = 1;
    for (std::size_t axis = 0; axis < D; ++axis) {
        const std::int64_t room = most_coordinate / static_cast<std::int64_t>(value_bytes) / size;
        if (extent[axis] < 1 || extent[axis] > room) {
            throw Error("weft: a lattice cannot have " + joined(extent, " by ") + " cells: " +
                        (extent[axis] < 1 ? "each side must be at least 1" : "that is too many"));
        }
        size *= extent[axis];
    }
    return static_cast<std::size_t>(size);
}

template <std::size_t D>
bool Lattice<D>::has_size(std::size_t cells) const {
    return cells == 0 ? extent == Cell<D>{} && edges == std::array<Edges, D>{}
                      : cells == checked_size(1);
}

template <std::size_t D>
std::size_t Lattice<D>::index_from_outside(const Cell<D>& cell) const {
    if (!is_inside(wrap(cell))) {
        throw Error("weft: cannot write the cell (" + joined(cell, ", ") +
                    "), which is outside a lattice of " + joined(extent, " by ") +
                    " cells; to read outside a Field, use get");
    }
    return index_of(wrap(cell));
}

template <std::size_t D>
std::int64_t Lattice<D>::coordinate_of(double position, double low, double high,
                                       std::size_t axis) const {
    const auto side = static_cast<double>(extent[axis]);
    double x = EqualParts{low, high, side}.part_of(position);
    if (!std::isfinite(x) || !(low < high) || !std::isfinite(high - low)) {
        throw Error("weft: a Field has no cell for the position " + std::to_string(position) +
                    " in a space from " + std::to_string(low) + " to " + std::to_string(high));
    }
    // Rounding must not take a position across the upper edge, either way.
    x = position < high ? std::min(x, side - 1) : std::max(x, side);
    if (is_periodic(axis)) {
        return wrapped(static_cast<std::int64_t>(std::fmod(x, side)), extent[axis]);
    }
    constexpr auto limit = static_cast<double>(most_coordinate);
    return static_cast<std::int64_t>(std::clamp(x, -limit, limit));
}

template <std::size_t D>
Neighbourhood<D>::Neighbourhood(Metric metric, std::int64_t radius)
    : metric_(metric), radius_(std::min(radius, most_coordinate)) {
    if (radius < 0) {
        throw Error("weft: a neighbourhood needs a radius of 0 or more, not " +
                    std::to_string(radius));
    }
    for (std::size_t axis = 0; axis < D; ++axis) {
        low_[axis] = -radius_;
        high_[axis] = radius_;
    }
}

template <std::size_t D>
Neighbourhood<D>::Neighbourhood(Metric metric, std::int64_t radius, const Lattice<D>& lattice,
                                const Cell<D>& centre)
    : Neighbourhood(metric, radius) {
    lattice_ = lattice;
    centre_ = lattice.wrap(centre);
    for (std::size_t axis = 0; axis < D; ++axis) {
        // Around a periodic axis, each cell is taken once, by the shorter way.
        const std::int64_t side = lattice.extent[axis];
        const std::int64_t x = std::clamp(centre[axis], -2 * most_coordinate, 2 * most_coordinate);
        low_[axis] = std::max(low_[axis], lattice.is_periodic(axis) ? -((side - 1) / 2) : -x);
        high_[axis] = std::min(high_[axis], lattice.is_periodic(axis) ? side / 2 : side - 1 - x);
        is_empty_ |= low_[axis] > high_[axis];
    }
}

template struct Lattice<2>;
template struct Lattice<3>;
template class Neighbourhood<2>;
template class Neighbourhood<3>;

} // namespace weft::detail
