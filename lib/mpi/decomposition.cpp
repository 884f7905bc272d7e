#include "support/edges.hpp"

#include <weft/error.hpp>
#include <weft/mpi/decomposition.hpp>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

namespace weft::mpi {
namespace {

/// As many as global ids have room for.
constexpr int most_regions = 1 << 21;

template <std::size_t D, class Real>
std::array<int, D> least_border(const Box<D, Real>& box, int ranks) {
    if (ranks < 1 || ranks > most_regions) {
        throw Error("weft: a Decomposition needs at least one rank, and takes at most " +
                    std::to_string(most_regions) + ", not " + std::to_string(ranks));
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

/// The number of the part that has the place.
template <class Real>
std::size_t part_at(std::span<const Real> cuts, double place) {
    return static_cast<std::size_t>(std::ranges::upper_bound(cuts, place, std::less{}) -
                                    cuts.begin());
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
        if (ranks *= parts[axis]; parts[axis] < 1 || ranks > most_regions) {
            throw Error("weft: a Decomposition cannot have " + std::to_string(parts[axis]) +
                        " parts along axis " + std::to_string(axis));
        }
    }
    for (std::size_t axis = D; axis-- > 0;) {
        const detail::EqualParts equal{box.low[axis], box.high[axis],
                                       static_cast<double>(parts[axis])};
        for (std::size_t slab = slabs_of(axis); slab > 0; --slab) {
            for (int part = 1; part < parts[axis]; ++part) {
                cuts_.push_back(static_cast<Real>(equal.edge<Real>(part)));
            }
        }
    }
}

template <std::size_t D, std::floating_point Real>
std::size_t Decomposition<D, Real>::slabs_of(std::size_t axis) const {
    std::size_t slabs = 1;
    while (++axis < D) {
        slabs *= static_cast<std::size_t>(parts_[axis]);
    }
    return slabs;
}

template <std::size_t D, std::floating_point Real>
std::span<const Real> Decomposition<D, Real>::cuts_of(Slab slab) const {
    const auto count = static_cast<std::size_t>(parts_[slab.axis]) - 1;
    // It took one cut less than there are slabs to make them.
    const std::size_t first = slabs_of(slab.axis) - 1 + slab.number * count;
    if (count > cuts_.size() || first > cuts_.size() - count) {
        throw Error("weft: this Decomposition has no regions; give it a box");
    }
    return std::span(cuts_).subspan(first, count);
}

template <std::size_t D, std::floating_point Real>
double Decomposition<D, Real>::coordinate(const Point& point, std::size_t axis) const {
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
    std::size_t slab = 0;
    for (std::size_t axis = D; axis-- > 0;) {
        const std::span<const Real> cuts = cuts_of({axis, slab});
        slab = slab * (cuts.size() + 1) + part_at(cuts, coordinate(point, axis));
    }
    return static_cast<int>(slab);
}

template <std::size_t D, std::floating_point Real>
template <std::size_t Axis>
void Decomposition<D, Real>::add_near(const Point& point, Real width, std::size_t slab,
                                      Near& found) const {
    const std::span<const Real> cuts = cuts_of({Axis, slab});
    const std::size_t parts = cuts.size() + 1;
    const double place = coordinate(point, Axis);
    std::size_t first = 0;
    std::size_t count = parts;
    // A neighbour at just the width must not be lost to rounding.
    const double reach = parts > 1 ? width + blur(width, Axis) : 0;
    const double period = box_.is_periodic[Axis] ? double{box_.high[Axis]} - box_.low[Axis] : 0;
    if (parts > 1 && (period == 0 || 2 * reach < period)) {
        const bool wraps_down = period > 0 && place - reach < box_.low[Axis];
        const bool wraps_up = period > 0 && place + reach >= box_.high[Axis];
        first = part_at(cuts, place - reach + (wraps_down ? period : 0));
        const std::size_t last = part_at(cuts, place + reach - (wraps_up ? period : 0));
        count = std::min(parts, last + (wraps_down || wraps_up ? parts : 0) - first + 1);
    }
    for (std::size_t part = first; part < first + count; ++part) {
        const std::size_t piece = slab * parts + (part < parts ? part : part - parts);
        if constexpr (Axis > 0) {
            add_near<Axis - 1>(point, width, piece, found);
        } else {
            found.add(static_cast<int>(piece));
        }
    }
}

template <std::size_t D, std::floating_point Real>
auto Decomposition<D, Real>::ranks_near(const Point& point, Real width) const -> Near {
    if (!(width >= 0 && std::isfinite(width))) {
        refuse_place();
    }
    Near found;
    add_near<D - 1>(point, width, 0, found);
    return found;
}

template <std::size_t D, std::floating_point Real>
void Decomposition<D, Real>::Near::add(int rank) {
    if (size_ < few_.size()) {
        few_[size_++] = rank;
        return;
    }
    if (many_.empty()) {
        many_.assign(few_.begin(), few_.end());
    }
    many_.push_back(rank);
    ++size_;
}

template <std::size_t D, std::floating_point Real>
auto Decomposition<D, Real>::path_to(int rank) const
    -> std::array<std::pair<Slab, std::size_t>, D> {
    if (rank < 0 || rank >= size()) {
        throw Error("weft: this Decomposition has no rank " + std::to_string(rank));
    }
    std::array<std::pair<Slab, std::size_t>, D> path{};
    auto piece = static_cast<std::size_t>(rank);
    for (std::size_t axis = 0; axis < D; ++axis) {
        const auto parts = static_cast<std::size_t>(std::max(parts_[axis], 1));
        path[axis] = {{axis, piece / parts}, piece % parts};
        piece /= parts;
    }
    return path;
}

template <std::size_t D, std::floating_point Real>
Box<D, Real> Decomposition<D, Real>::region(int rank) const {
    Box<D, Real> own = box_;
    for (const auto& [slab, part] : path_to(rank)) {
        const std::span<const Real> cuts = cuts_of(slab);
        own.low[slab.axis] = part > 0 ? cuts[part - 1] : box_.low[slab.axis];
        own.high[slab.axis] = part < cuts.size() ? cuts[part] : box_.high[slab.axis];
        own.is_periodic[slab.axis] &= cuts.empty();
    }
    return own;
}

template <std::size_t D, std::floating_point Real>
PartOfBox<D, Real> Decomposition<D, Real>::grid_box(int rank, Real width) const {
    if (!(width >= 0 && std::isfinite(width))) {
        refuse_place();
    }
    const Box<D, Real> own = region(rank);
    constexpr double endless = std::numeric_limits<double>::infinity();
    PartOfBox<D, Real> grid{box_};
    for (const auto& [slab, part] : path_to(rank)) {
        const std::size_t axis = slab.axis;
        // `ranks_near` reaches twice as far into the blur.
        const double reach = width + blur(width, axis) / 2;
        const double low = own.low[axis] - reach;
        const double high = own.high[axis] + reach;
        const bool is_periodic = box_.is_periodic[axis];
        const bool is_whole = is_periodic && high - low >= box_.side(axis);
        grid.known_low[axis] = is_whole || (!is_periodic && part == 0) ? -endless : low;
        grid.known_high[axis] =
            is_whole || (!is_periodic && part == cuts_of(slab).size()) ? endless : high;
    }
    return grid;
}

template class Decomposition<2, float>;
template class Decomposition<3, float>;
template class Decomposition<2, double>;
template class Decomposition<3, double>;

} // namespace weft::mpi
