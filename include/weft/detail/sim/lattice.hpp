#pragma once

// The geometry of a Field: its cells, its edges, and neighbourhoods.

#include <weft/describe.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>

namespace weft {

/// What lies beyond the two sides of a lattice, along one axis.
enum class Edges : std::uint8_t {
    bounded,  ///< Cells of a fixed value, which is `T{}` by default. What diffuses there is lost.
    periodic, ///< The opposite side.
    closed,   ///< A mirror image of the cells inside, so that diffusion keeps its total.
};

} // namespace weft

namespace weft::detail {

/// One kind of edge for all axes, or one for each in braces.
template <std::size_t D>
struct EdgesByAxis {
    EdgesByAxis(Edges all) { along.fill(all); }
    template <std::same_as<Edges>... Each>
        requires(sizeof...(Each) == D)
    EdgesByAxis(Each... each) : along{each...} {}

    std::array<Edges, D> along{};
};

template <std::size_t D>
struct Coordinates;
template <>
struct Coordinates<2> {
    std::int64_t x = 0, y = 0;
};
template <>
struct Coordinates<3> {
    std::int64_t x = 0, y = 0, z = 0;
};

/// `Field::Cell`.
template <std::size_t D>
struct Cell : Coordinates<D> {
    Cell() = default;
    template <std::integral... Integers>
        requires(sizeof...(Integers) == D)
    constexpr Cell(Integers... values) : Coordinates<D>{static_cast<std::int64_t>(values)...} {}

    constexpr std::int64_t& operator[](std::size_t axis) { return along(*this, axis); }
    constexpr std::int64_t operator[](std::size_t axis) const { return along(*this, axis); }

    friend constexpr bool operator==(const Cell& a, const Cell& b) {
        return a.x == b.x && a.y == b.y && a[D - 1] == b[D - 1];
    }
    friend constexpr Cell operator+(Cell a, const Cell& b) {
        a.x += b.x;
        a.y += b.y;
        a[D - 1] += D == 3 ? b[D - 1] : 0;
        return a;
    }
    friend constexpr Cell operator-(Cell a, const Cell& b) {
        a.x -= b.x;
        a.y -= b.y;
        a[D - 1] -= D == 3 ? b[D - 1] : 0;
        return a;
    }

    template <class Archive>
    void serialize(Archive& archive) {
        for (std::size_t axis = 0; axis < D; ++axis) {
            archive((*this)[axis]);
        }
    }

private:
    template <class Self>
    static constexpr auto& along(Self& cell, std::size_t axis) {
        if constexpr (D == 3) {
            if (axis == 2) {
                return cell.z;
            }
        }
        return axis == 0 ? cell.x : cell.y;
    }
};

/// From 0 to `side` - 1. Most coordinates are less than one side away, and need no division.
constexpr std::int64_t wrapped(std::int64_t x, std::int64_t side) {
    x = x < -side || x - side >= side ? x % side : x;
    return x < 0 ? x + side : x >= side ? x - side : x;
}

/// What a Field knows that does not depend on its values. It is compiled for two and three
/// dimensions.
template <std::size_t D>
struct Lattice {
    /// Throws Error unless all sides are positive, and their product fits in memory.
    [[nodiscard]] std::size_t checked_size(std::size_t value_bytes) const;

    /// For what has been loaded: whether it has so many cells, or is blank and has none.
    [[nodiscard]] bool has_size(std::size_t cells) const;

    [[nodiscard]] constexpr bool is_periodic(std::size_t axis) const {
        return edges[axis] == Edges::periodic;
    }

    [[nodiscard]] constexpr bool is_inside(const Cell<D>& cell) const {
        bool inside = true;
        for (std::size_t axis = 0; axis < D; ++axis) {
            inside &= std::uint64_t(cell[axis]) < std::uint64_t(extent[axis]);
        }
        return inside;
    }
    [[nodiscard]] constexpr Cell<D> wrap(Cell<D> cell) const {
        for (std::size_t axis = 0; axis < D; ++axis) {
            cell[axis] = is_periodic(axis) ? wrapped(cell[axis], extent[axis]) : cell[axis];
        }
        return cell;
    }
    /// The cell whose value a read gives: wrapped, or mirrored. It is outside only beyond a bounded
    /// side.
    [[nodiscard]] constexpr Cell<D> source_of(Cell<D> cell) const {
        for (std::size_t axis = 0; axis < D; ++axis) {
            if (edges[axis] == Edges::closed) {
                const std::int64_t x = wrapped(cell[axis], 2 * extent[axis]);
                cell[axis] = x < extent[axis] ? x : 2 * extent[axis] - 1 - x;
            }
        }
        return wrap(cell);
    }
    /// For a cell that is inside.
    [[nodiscard]] constexpr std::size_t index_of(const Cell<D>& cell) const {
        const std::int64_t layer = D == 3 ? cell[D - 1] * extent.y : 0;
        return static_cast<std::size_t>((layer + cell.y) * extent.x + cell.x);
    }
    /// Wraps, or throws Error.
    [[nodiscard]] std::size_t index_for_writing(const Cell<D>& cell) const {
        return is_inside(cell) ? index_of(cell) : index_from_outside(cell);
    }
    [[nodiscard]] std::size_t index_from_outside(const Cell<D>& cell) const;

    /// Along one axis of a space from `low` to `high` that the field covers. Throws Error if it is
    /// not finite.
    [[nodiscard]] std::int64_t coordinate_of(double position, double low, double high,
                                             std::size_t axis) const;

    Cell<D> extent;
    std::array<Edges, D> edges{};
};

enum class Metric : bool { moore, von_neumann };

/// The cells around one, x fastest, as a range that allocates nothing.
template <std::size_t D>
class Neighbourhood {
public:
    /// As offsets. Both throw Error for a negative radius.
    Neighbourhood(Metric metric, std::int64_t radius);
    Neighbourhood(Metric metric, std::int64_t radius, const Lattice<D>& lattice,
                  const Cell<D>& centre);

    class Iterator {
    public:
        // NOLINTBEGIN(readability-identifier-naming): the names are the standard's.
        using iterator_category = std::input_iterator_tag;
        using iterator_concept = std::forward_iterator_tag;
        using value_type = Cell<D>;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = Cell<D>;
        // NOLINTEND(readability-identifier-naming)

        Iterator() = default;
        explicit Iterator(const Neighbourhood& of) : of_(&of), offset_(of.low_) {
            if (!of.has(offset_)) {
                ++*this;
            }
        }

        Cell<D> operator*() const { return of_->lattice_.wrap(of_->centre_ + offset_); }
        Iterator& operator++() {
            do {
                std::size_t axis = 0;
                for (; axis < D && offset_[axis] == of_->high_[axis]; ++axis) {
                    offset_[axis] = of_->low_[axis];
                }
                if (axis == D) {
                    return *this = {};
                }
                ++offset_[axis];
            } while (!of_->has(offset_));
            return *this;
        }
        Iterator operator++(int) {
            const Iterator old = *this;
            ++*this;
            return old;
        }
        friend bool operator==(const Iterator&, const Iterator&) = default;

    private:
        const Neighbourhood* of_ = nullptr; ///< Null at the end.
        Cell<D> offset_;
    };

    [[nodiscard]] Iterator begin() const { return is_empty_ ? end() : Iterator(*this); }
    [[nodiscard]] Iterator end() const { return {}; }

private:
    [[nodiscard]] bool has(const Cell<D>& offset) const {
        std::int64_t steps = 0;
        for (std::size_t axis = 0; axis < D; ++axis) {
            steps += (std::max)(offset[axis], -offset[axis]);
        }
        return steps > 0 && (metric_ == Metric::moore || steps <= radius_);
    }

    Metric metric_;
    std::int64_t radius_;
    Lattice<D> lattice_;
    Cell<D> centre_;
    Cell<D> low_; ///< The offsets lie between these two, both included.
    Cell<D> high_;
    bool is_empty_ = false;
};

} // namespace weft::detail

template <>
inline constexpr auto weft::describe<weft::detail::Cell<2>> =
    weft::members("x", &weft::detail::Cell<2>::x, "y", &weft::detail::Cell<2>::y);
template <>
inline constexpr auto weft::describe<weft::detail::Cell<3>> = weft::members(
    "x", &weft::detail::Cell<3>::x, "y", &weft::detail::Cell<3>::y, "z", &weft::detail::Cell<3>::z);
