#pragma once

#include <weft/sim/box.hpp>

#include <array>
#include <iterator>

namespace weft::mpi {

/// Cuts a box into equal regions, one for each rank. It is only geometry, and makes no call to MPI.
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

    /// With the cuts that give the regions the least border.
    /// Throws Error unless the box has a finite volume, and there is a rank.
    Decomposition(const Box<D, Real>& box, int ranks);

    /// With these cuts. Ranks count along the first axis first.
    Decomposition(const Box<D, Real>& box, const Parts& parts);

    /// The whole, as it was given.
    [[nodiscard]] const Box<D, Real>& box() const { return box_; }
    /// The cuts that it has.
    [[nodiscard]] const Parts& parts() const { return parts_; }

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

private:
    /// The place along an axis, wrapped. Throws Error if it is not finite.
    [[nodiscard]] double coordinate(const Point& point, std::size_t axis) const;

    /// How far rounding can move an offset of up to `width`.
    [[nodiscard]] double blur(Real width, std::size_t axis) const;

    Box<D, Real> box_;
    Parts parts_;
    std::array<double, D> parts_per_length_{};
};

/// A range of ranks: a block of regions, which may wrap around.
template <std::size_t D, std::floating_point Real>
class Decomposition<D, Real>::Near {
public:
    /// Walks the block, and is good while that lasts.
    class Iterator {
    public:
        using iterator_category = std::input_iterator_tag;
        using value_type = int;
        using difference_type = int;
        using pointer = void;
        using reference = int;

        Iterator() = default;

        int operator*() const { return number_ == 0 ? near_->corner_ : near_->at(number_); }
        Iterator& operator++() { return ++number_, *this; }
        Iterator operator++(int) { return {near_, number_++}; }
        friend bool operator==(const Iterator&, const Iterator&) = default;

    private:
        friend Near;

        Iterator(const Near* block, int number) : near_(block), number_(number) {}

        const Near* near_ = nullptr;
        int number_ = 0;
    };

    /// For range-for.
    [[nodiscard]] Iterator begin() const { return {this, 0}; }
    /// The end of that.
    [[nodiscard]] Iterator end() const { return {this, size_}; }

private:
    friend Decomposition;

    [[nodiscard]] int at(int number) const;

    Parts parts_{};
    Parts first_{};
    Parts counts_{};
    int corner_ = 0; ///< The first rank, and mostly the only one.
    int size_ = 1;
};

} // namespace weft::mpi
