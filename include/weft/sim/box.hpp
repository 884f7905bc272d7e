#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>

namespace weft {

/// A place or an offset in `D` dimensions.
template <std::size_t D, std::floating_point Real = float>
using Point = std::array<Real, D>;

/// The space of a simulation, from `low` up to `high`. Along a periodic axis, its two ends are one.
template <std::size_t D, std::floating_point Real = float>
struct Box {
    using Point = weft::Point<D, Real>; ///< A place in it.

    /// Periodic along no axis.
    static Box bounded(Point low, Point high) { return {low, high, {}}; }
    /// Periodic along every axis.
    static Box periodic(Point low, Point high) {
        Box box{low, high, {}};
        box.is_periodic.fill(true);
        return box;
    }

    /// Its length along one axis.
    [[nodiscard]] Real side(std::size_t axis) const { return high[axis] - low[axis]; }

    /// The same place, inside the box along each periodic axis.
    [[nodiscard]] Point wrap(Point point) const {
        for (std::size_t axis = 0; axis < D; ++axis) {
            if (Real& x = point[axis]; is_periodic[axis] && (x < low[axis] || x >= high[axis])) {
                x -= side(axis) * std::floor((x - low[axis]) / side(axis));
                x = x < low[axis] || x >= high[axis] ? low[axis] : x; // By rounding.
            }
        }
        return point;
    }

    /// The shortest way from one place to another, with the same bits as a Grid gives. The way back
    /// is its exact opposite.
    [[nodiscard]] Point offset(Point from, Point to) const {
        from = wrap(from);
        to = wrap(to);
        for (std::size_t axis = 0; axis < D; ++axis) {
            const Real direct = to[axis] - from[axis];
            const bool around = is_periodic[axis] && std::abs(direct) > side(axis) / 2;
            to[axis] = around ? direct - std::copysign(side(axis), direct) : direct;
        }
        return to;
    }

    Point low{};                       ///< The corner that is inside.
    Point high{};                      ///< The corner that is just outside.
    std::array<bool, D> is_periodic{}; ///< Whether each axis is periodic.
};

/// A Box of which a process knows only one part, as a rank knows its region and its ghosts. A Grid
/// over it has cells for that part alone, and throws Error for a search that reaches beyond.
template <std::size_t D, std::floating_point Real = float>
struct PartOfBox : Box<D, Real> {
    /// The corners of the part. They may lie outside a periodic box, and are infinite along an axis
    /// on which nothing is unknown.
    weft::Point<D, double> known_low{};
    weft::Point<D, double> known_high{}; ///< \copydoc known_low
};

} // namespace weft
