#include "support/edges.hpp"

#include <weft/error.hpp>
#include <weft/mpi/decomposition.hpp>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

namespace weft::mpi {
namespace {

template <std::size_t D, class Real>
std::array<int, D> least_border(const Box<D, Real>& box, int ranks) {
    if (ranks < 1) {
        throw Error("weft: a Decomposition needs at least one rank, not " + std::to_string(ranks));
    }
    std::array<int, D> best{};
    double least = 0;
    const auto consider = [&](const std::array<int, D>& parts) {
        double border = 0; // As a part of the volume.
        for (std::size_t axis = 0; axis < D; ++axis) {
            const int cuts =
                box.is_periodic[axis] && parts[axis] > 1 ? parts[axis] : parts[axis] - 1;
            border += cuts / double{box.side(axis)};
        }
        if (best[0] == 0 || border < least * (1 - 1e-9)) {
            best = parts;
            least = border;
        }
    };
    // Among equals, the later axes are cut: a Grid's rows run along the first.
    for (int x = 0; x++ < ranks;) {
        if constexpr (D == 2) {
            if (ranks % x == 0) {
                consider({x, ranks / x});
            }
        } else {
            for (int y = 0; ranks % x == 0 && y++ < ranks / x;) {
                ranks / x % y == 0 ? consider({x, y, ranks / x / y}) : void();
            }
        }
    }
    return best;
}

[[noreturn]] void refuse_place() {
    throw Error("weft: a Decomposition needs a finite place, and a finite width of 0 or more");
}

template <std::size_t D, class Real>
detail::EqualParts cuts_along(const Box<D, Real>& box, const std::array<int, D>& parts,
                              std::size_t axis) {
    return {box.low[axis], box.high[axis], static_cast<double>(parts[axis])};
}

/// The whole part, kept within limits.
std::int64_t floor_within(double x, double low, double high) {
    x = std::clamp(x, low, high);
    const auto whole = static_cast<std::int64_t>(x);
    return whole - (static_cast<double>(whole) > x ? 1 : 0);
}

} // namespace

template <std::size_t D, std::floating_point Real>
Decomposition<D, Real>::Decomposition(const Box<D, Real>& box, int ranks)
    : Decomposition(box, least_border(box, ranks)) {}

template <std::size_t D, std::floating_point Real>
Decomposition<D, Real>::Decomposition(const Box<D, Real>& box, const Parts& parts)
    : box_(box), parts_(parts) {
    double ranks = 1;
    for (std::size_t axis = 0; axis < D; ++axis) {
        if (!std::isnormal(box.side(axis)) || box.side(axis) < 0) {
            throw Error("weft: a Decomposition needs a finite box whose high corner is above its "
                        "low one");
        }
        if (ranks *= parts[axis]; parts[axis] < 1 || ranks > std::numeric_limits<int>::max()) {
            throw Error("weft: a Decomposition cannot have " + std::to_string(parts[axis]) +
                        " parts along axis " + std::to_string(axis));
        }
        parts_per_length_[axis] = parts[axis] / double{box.side(axis)};
    }
}

template <std::size_t D, std::floating_point Real>
inline double Decomposition<D, Real>::coordinate(const Point& point, std::size_t axis) const {
    Real x = point[axis];
    if (!(x >= box_.low[axis] && x < box_.high[axis])) {
        x = std::isfinite(x) ? box_.wrap(point)[axis] : (refuse_place(), x);
    }
    return x;
}

template <std::size_t D, std::floating_point Real>
inline double Decomposition<D, Real>::blur(Real width, std::size_t axis) const {
    return 4 * std::numeric_limits<Real>::epsilon() *
           (std::abs(box_.low[axis]) + std::abs(box_.high[axis]) + width);
}

template <std::size_t D, std::floating_point Real>
int Decomposition<D, Real>::rank_of(const Point& point) const {
    int rank = 0;
    for (std::size_t axis = D; axis-- > 0;) {
        const double x = coordinate(point, axis);
        if (const int parts = parts_[axis]; parts > 1) {
            const double place = cuts_along(box_, parts_, axis).template part_of<Real>(x);
            rank = rank * parts + static_cast<int>(floor_within(place, 0, parts - 1));
        }
    }
    return rank;
}

template <std::size_t D, std::floating_point Real>
auto Decomposition<D, Real>::ranks_near(const Point& point, Real width) const -> Near {
    if (!(width >= 0 && std::isfinite(width))) {
        refuse_place();
    }
    Near block;
    block.parts_ = parts_;
    block.counts_.fill(1);
    for (std::size_t axis = D; axis-- > 0;) {
        const double place = (coordinate(point, axis) - box_.low[axis]) * parts_per_length_[axis];
        const int parts = parts_[axis];
        if (parts == 1) {
            continue;
        }
        // A neighbour at just the width must not be lost to rounding.
        const double reach = (width + blur(width, axis)) * parts_per_length_[axis];
        const double beyond = box_.is_periodic[axis] ? parts : 0;
        const std::int64_t first = floor_within(place - reach, -beyond, parts - 1 + beyond);
        const std::int64_t last = floor_within(place + reach, -beyond, parts - 1 + beyond);
        block.first_[axis] = static_cast<int>(first < 0 ? first + parts : first);
        block.counts_[axis] = static_cast<int>(std::min<std::int64_t>(last - first + 1, parts));
        block.corner_ = block.corner_ * parts + block.first_[axis];
        block.size_ *= block.counts_[axis];
    }
    return block;
}

template <std::size_t D, std::floating_point Real>
int Decomposition<D, Real>::Near::at(int number) const {
    int rank = 0;
    int stride = 1;
    for (std::size_t axis = 0; axis < D; ++axis) {
        const int step = std::exchange(number, number / counts_[axis]) % counts_[axis];
        const int to_edge = parts_[axis] - first_[axis];
        rank += stride * (step < to_edge ? first_[axis] + step : step - to_edge);
        stride *= parts_[axis];
    }
    return rank;
}

template <std::size_t D, std::floating_point Real>
Box<D, Real> Decomposition<D, Real>::region(int rank) const {
    Box<D, Real> part = box_;
    int rest = rank;
    for (std::size_t axis = 0; axis < D; ++axis) {
        const int parts = parts_[axis];
        const int place = std::exchange(rest, rest / parts) % parts;
        const detail::EqualParts cuts = cuts_along(box_, parts_, axis);
        part.low[axis] = static_cast<Real>(cuts.edge<Real>(place));
        part.high[axis] = static_cast<Real>(cuts.edge<Real>(place + 1));
        part.is_periodic[axis] = box_.is_periodic[axis] && parts == 1;
    }
    if (rank < 0 || rest > 0) {
        throw Error("weft: this Decomposition has no rank " + std::to_string(rank));
    }
    return part;
}

template <std::size_t D, std::floating_point Real>
PartOfBox<D, Real> Decomposition<D, Real>::grid_box(int rank, Real width) const {
    if (!(width >= 0 && std::isfinite(width))) {
        refuse_place();
    }
    const Box<D, Real> own = region(rank);
    constexpr double endless = std::numeric_limits<double>::infinity();
    PartOfBox<D, Real> grid{box_};
    for (std::size_t axis = 0; axis < D; ++axis) {
        // `ranks_near` reaches twice as far into the blur.
        const double reach = width + blur(width, axis) / 2;
        const double low = own.low[axis] - reach;
        const double high = own.high[axis] + reach;
        const bool is_periodic = box_.is_periodic[axis];
        const bool is_whole = is_periodic && high - low >= box_.side(axis);
        grid.known_low[axis] =
            is_whole || (!is_periodic && own.low[axis] == box_.low[axis]) ? -endless : low;
        grid.known_high[axis] =
            is_whole || (!is_periodic && own.high[axis] == box_.high[axis]) ? endless : high;
    }
    return grid;
}

template class Decomposition<2, float>;
template class Decomposition<3, float>;
template class Decomposition<2, double>;
template class Decomposition<3, double>;

} // namespace weft::mpi
