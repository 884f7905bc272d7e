#pragma once

#include <weft/detail/sim/kd_tree.hpp>
#include <weft/entity.hpp>
#include <weft/sim/box.hpp>

#include <algorithm>

namespace weft::detail {

/// The geometry of a Grid: the checks, the periodic edges, and the way into its CellList. It is
/// compiled for two and three dimensions, in float and double.
template <std::size_t D, class Real>
class Cells {
public:
    using Point = weft::Point<D, Real>;

    using Site = detail::Site<D, Real>;
    using Tree = KdTree<D, Real>;

    /// Sites that lie `stride` bytes apart.
    struct Sites {
        const Site* first;
        std::size_t stride;
        std::size_t count;
    };

    class Search;

    /// Throws Error for a box with no volume, or a radius that does not fit.
    Cells(const Box<D, Real>& box, Real radius);
    Cells(const PartOfBox<D, Real>& box, Real radius);

    [[nodiscard]] const Box<D, Real>& box() const { return box_; }
    [[nodiscard]] Real radius() const { return radius_; }
    [[nodiscard]] std::size_t size() const { return (std::min)(size_, sites_.size()); }
    [[nodiscard]] Entity entity(std::size_t place) const { return sites_[place].entity; }
    [[nodiscard]] std::uint32_t cell_of(const Point& point) const;

    /// Returns the number of the site at each place. Throws Error, and changes nothing, if a point
    /// is not finite. After any other failure it is empty.
    std::span<const std::uint32_t> build(const Core& core, Sites sites);
    void clear() noexcept { size_ = 0; }

    /// As `KdTree::find_nearest`. Throws Error for a centre that is not finite, or a limit that is
    /// negative or NaN.
    std::size_t find_nearest(typename Tree::Request request,
                             std::span<typename Tree::Hit> hits) const;
    [[nodiscard]] Point offset(const Point& from, std::size_t place) const {
        return box_.offset(from, sites_[place].point);
    }

    // A radius for each site. Cells find the small ones, of up to half the usual search's radius,
    // and a tree the large ones, so that a few of those do not widen every search.

    /// Throws Error unless a site can have this radius.
    static void check_own_radius(Entity entity, Real radius);
    /// Room for the radii by place, which the caller fills after `build`, and before `index_radii`.
    std::span<Real> prepare_radii();
    void index_radii();
    [[nodiscard]] Real radius_at(std::size_t place) const { return radii_[place]; }
    [[nodiscard]] Real largest_small_radius() const { return largest_small_radius_; }
    /// Whether a Search can have this radius.
    [[nodiscard]] bool fits(Real radius) const;
    /// Those that touch: the large ones, and the small too if the Search for them does not fit.
    void find_touching(const Point& centre, Real radius, Candidates& found) const;

private:
    using UnitPoint = typename CellList<D>::Point;

    /// Along one axis, the cells cover these two stretches, one after the other. There are two if
    /// the known part lies across a periodic edge.
    struct Covered {
        [[nodiscard]] double place_of(double x) const {
            return std::clamp(x, low, high) - low +
                   (std::clamp(x, second_low, second_high) - second_low);
        }
        [[nodiscard]] double length() const { return high - low + (second_high - second_low); }

        double low = 0;
        double high = 0;
        double second_low = 0;
        double second_high = 0;
    };

    /// Throws Error unless all within that distance of a wrapped place is known.
    void require_known(const Point& centre, double distance) const;

    void check_radius(Real radius) const;
    [[nodiscard]] std::span<const Site> sites() const { return std::span(sites_).first(size()); }
    void lay_out(CellList<D>& cell_list, std::size_t sites) const;
    [[nodiscard]] float in_units(Real length) const;
    [[nodiscard]] UnitPoint in_units(const Point& point, const Point& shift = {}) const;

    PartOfBox<D, Real> box_;
    bool is_part_ = false;
    std::array<Covered, D> covered_;
    Real radius_;
    double scale_ = 0; ///< Makes the longest side 1.
    CellList<D> cell_list_;
    CellList<D> finest_; ///< Only for `cell_of`, whose answer must not depend on earlier builds.
    std::vector<UnitPoint> unsorted_;
    std::vector<Site> sites_; ///< By place, and wrapped.
    std::size_t size_ = 0;
    Tree all_;
    std::vector<Real> radii_;
    Real largest_small_radius_ = 0;
    Real largest_radius_ = 0;
    bool has_large_ = false;
    Tree large_;
    Tree all_with_radii_;
};

/// The neighbours of a place, column by column, so that the loop which uses them can vectorise.
template <std::size_t D, class Real>
class Cells<D, Real>::Search {
public:
    /// Throws Error for a centre that is not finite, or a radius that does not fit.
    Search(const Cells& cells, const Point& centre, Real radius, Entity skipped);

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] const std::uint32_t* places() const { return places_.data(); }
    [[nodiscard]] const Real* offsets(std::size_t axis) const { return columns_ + axis * room_; }
    [[nodiscard]] const Real* squares() const { return offsets(D); }

private:
    static constexpr std::size_t local_room = 168; // No power of two, which caches dislike.

    Real measure(const Cells& cells, Point centre, Point shift, std::size_t end);
    void drop_beyond(Real limit);
    void move(std::size_t from, std::size_t to);

    Candidates places_;
    alignas(32) std::array<Real, (D + 1) * local_room> local_;
    std::vector<Real> heap_;
    Real* columns_ = local_.data();
    std::size_t room_ = local_room;
    std::size_t size_ = 0;
};

} // namespace weft::detail
