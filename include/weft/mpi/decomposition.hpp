#pragma once

#include <weft/mpi/ranks.hpp>
#include <weft/sim/box.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace weft::mpi {

/// Cuts a box into regions, one for each rank: into slabs along its last axis, then each slab along
/// the axis before, and so on. They are equal until it is `balanced`, which is its only call to
/// MPI.
///
/// Along a periodic axis, positions are wrapped. Along a bounded one, the outermost regions reach
/// to infinity.
template <std::size_t D, std::floating_point Real = float>
class Decomposition {
    static_assert((D == 2 || D == 3) &&
                      (std::is_same_v<Real, float> || std::is_same_v<Real, double>),
                  "weft: a Decomposition has two or three dimensions, of float or double");

public:
    using Point = weft::Point<D, Real>; ///< A place in it.
    using Parts = std::array<int, D>;   ///< A number of regions along each axis.
    class Near;

    /// With no regions, to be assigned or loaded.
    Decomposition() = default;

    /// With the parts that give the regions the least border.
    /// Throws Error unless the box has a finite volume, and there is a rank.
    Decomposition(const Box<D, Real>& box, int ranks);

    /// With so many parts along each axis. Ranks count along the first axis first.
    Decomposition(const Box<D, Real>& box, const Parts& parts);

    /// The whole, as it was given.
    [[nodiscard]] const Box<D, Real>& box() const { return box_; }
    /// How many regions lie along each axis.
    [[nodiscard]] const Parts& parts() const { return parts_; }
    /// How many regions it has.
    [[nodiscard]] int size() const {
        return parts_[0] > 0 ? static_cast<int>(cuts_.size()) + 1 : 0;
    }

    /// Collective: the same parts, with their cuts moved so that each has as many of the query's
    /// entities, or as nearly as equal coordinates allow. `position` takes parameters as a pass
    /// does, and returns an array of coordinates. Then `migrate`, and make each Grid afresh from
    /// `grid_box`.
    ///
    /// Throws RankError if the ranks' decompositions differ, or a position is not finite.
    template <detail::Threading How, class Fn>
    [[nodiscard]] Decomposition balanced(Ranks& ranks, const BasicQuery<How>& query,
                                         Fn position) const {
        Decomposition result;
        ranks.together([&] {
            const auto places = query.collect(std::move(position));
            static_assert(std::tuple_size_v<std::iter_value_t<decltype(places.begin())>> == D,
                          "weft: balanced needs a closure that returns a coordinate for each axis");
            std::vector<Point> points(places.size());
            for (std::size_t i = 0; i < points.size(); ++i) {
                std::ranges::transform(places[i], points[i].begin(),
                                       [](auto x) { return static_cast<Real>(x); });
            }
            result = balanced_for(ranks, points);
        });
        return result;
    }

    /// The owner of a place: for `migrate`. Throws Error if it is not finite.
    [[nodiscard]] int rank_of(const Point& point) const;

    /// The ranks whose regions are within `width` of a place along every axis, each once, and its
    /// owner among them: for `refresh_ghosts`. Throws Error unless both are finite, and the width
    /// is 0 or more.
    [[nodiscard]] Near ranks_near(const Point& point, Real width) const;

    /// Throws Error if there is no such rank.
    [[nodiscard]] Box<D, Real> region(int rank) const;

    /// A box for that rank's Grid: the whole, of which it knows its region and `width` around that.
    /// Give it the width that `ranks_near` gets. A search then finds what it would in the whole
    /// box, or throws Error if it reaches beyond the ghosts.
    [[nodiscard]] PartOfBox<D, Real> grid_box(int rank, Real width) const;

    /// Whether the two have the same box and regions.
    [[nodiscard]] bool operator==(const Decomposition& other) const {
        return std::tie(box_.low, box_.high, box_.is_periodic, parts_, cuts_) ==
               std::tie(other.box_.low, other.box_.high, other.box_.is_periodic, other.parts_,
                        other.cuts_);
    }

    /// \cond
    static constexpr auto members() {
        return weft::members("box", &Decomposition::box_, "parts", &Decomposition::parts_, "cuts",
                             &Decomposition::cuts_);
    }
    /// \endcond

private:
    /// A piece of the box that the later axes have been cut into, and that is cut along this one.
    struct Slab {
        std::size_t axis;
        std::size_t number; ///< Among those of that axis.
    };

    /// The place along an axis, wrapped. Throws Error if it is not finite.
    [[nodiscard]] double coordinate(const Point& point, std::size_t axis) const;

    /// How far rounding can move an offset of up to `width`.
    [[nodiscard]] double blur(Real width, std::size_t axis) const;

    /// How many slabs are cut along the axis.
    [[nodiscard]] std::size_t slabs_of(std::size_t axis) const;
    [[nodiscard]] std::span<const Real> cuts_of(Slab slab) const;
    /// Which part of its slab a rank is, along each axis.
    [[nodiscard]] std::array<std::pair<Slab, std::size_t>, D> path_to(int rank) const;
    template <std::size_t Axis>
    void add_near(const Point& point, Real width, std::size_t slab, Near& found) const;
    [[nodiscard]] Decomposition balanced_for(Ranks& ranks, std::span<const Point> points) const;

    Box<D, Real> box_{};
    Parts parts_{};
    /// Where each part of a slab but the first begins: from the last axis on, slab by slab.
    std::vector<Real> cuts_;
};

/// A range of ranks.
template <std::size_t D, std::floating_point Real>
class Decomposition<D, Real>::Near {
public:
    using Iterator = const int*; ///< It is good while the range lasts.

    /// For range-for.
    [[nodiscard]] Iterator begin() const { return many_.empty() ? few_.data() : many_.data(); }
    /// The end of that.
    [[nodiscard]] Iterator end() const { return begin() + size_; }

private:
    friend Decomposition;

    void add(int rank);

    std::size_t size_ = 0;
    std::array<int, 8> few_{};
    std::vector<int> many_; ///< All of them, if they are more.
};

} // namespace weft::mpi

/// \cond
template <std::size_t D, std::floating_point Real>
inline constexpr auto weft::describe<weft::mpi::Decomposition<D, Real>> =
    weft::mpi::Decomposition<D, Real>::members();
/// \endcond
