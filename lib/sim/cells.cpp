#include "platform/simd.hpp"
#include "storage/entity_index.hpp"

#include <weft/detail/sim/cells.hpp>
#include <weft/error.hpp>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstring>
#include <limits>
#include <utility>

namespace weft::detail {

namespace {

template <class Real>
std::string text_of(Real x) {
    std::array<char, 32> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), &buffer.back(), x).ptr};
}

template <class Real, std::size_t D>
std::string text_of(const std::array<Real, D>& point) {
    std::string text;
    for (const Real x : point) {
        text += (text.empty() ? "(" : ", ") + text_of(x);
    }
    return text + ')';
}

template <class Point>
bool is_finite(const Point& point) {
    return std::ranges::all_of(point, [](auto x) { return std::isfinite(x); });
}

template <std::size_t D, class Real>
PartOfBox<D, Real> all_of(const Box<D, Real>& box) {
    PartOfBox<D, Real> all{box};
    all.known_low.fill(-std::numeric_limits<double>::infinity());
    all.known_high.fill(std::numeric_limits<double>::infinity());
    return all;
}

void refuse_provisional(Entity skipped) {
    if (is_provisional(skipped)) {
        throw Error("weft: a Grid knows only real handles, so it cannot skip a provisional one; "
                    "resolve it first");
    }
}

} // namespace

template <std::size_t D, class Real>
Cells<D, Real>::Cells(const Box<D, Real>& box, Real radius) : Cells(all_of(box), radius) {}

template <std::size_t D, class Real>
Cells<D, Real>::Cells(const PartOfBox<D, Real>& box, Real radius) : box_(box), radius_(radius) {
    for (std::size_t axis = 0; axis < D; ++axis) {
        if (!std::isnormal(box.side(axis)) || box.side(axis) < 0) {
            throw Error("weft: a Grid needs a finite box whose high corner is above its low one, "
                        "not one from " +
                        text_of(box.low) + " to " + text_of(box.high));
        }
        const double low = box.low[axis];
        const double high = box.high[axis];
        const double from = box.known_low[axis];
        const double to = box.known_high[axis];
        is_part_ |= std::isfinite(from) || std::isfinite(to);
        if (!box.is_periodic[axis] || !std::isfinite(to - from) || (from >= low && to <= high)) {
            covered_[axis] = {std::clamp(from, low, high), std::clamp(to, low, high)};
        } else {
            covered_[axis] = from < low ? Covered{low, to, from + (high - low), high}
                                        : Covered{low, to - (high - low), from, high};
        }
        const double scale = 1.0 / static_cast<Real>(covered_[axis].length());
        scale_ = axis == 0 ? scale : std::min(scale_, scale);
    }
    check_radius(radius);
    lay_out(finest_, std::numeric_limits<std::size_t>::max());
}

template <std::size_t D, class Real>
void Cells<D, Real>::check_radius(Real radius) const {
    if (!(radius >= 0 && std::isfinite(radius))) {
        throw Error("weft: a Grid needs a finite radius of 0 or more, not " + text_of(radius));
    }
    for (std::size_t axis = 0; axis < D; ++axis) {
        if (box_.is_periodic[axis] && radius >= box_.side(axis) / 2) {
            throw Error("weft: a radius of " + text_of(radius) + " could meet a neighbour twice " +
                        "in a periodic box of side " + text_of(box_.side(axis)) +
                        "; it must be less than half of that");
        }
    }
}

template <std::size_t D, class Real>
void Cells<D, Real>::require_known(const Point& centre, double distance) const {
    for (std::size_t axis = 0; is_part_ && axis < D; ++axis) {
        const double low = box_.known_low[axis];
        const double high = box_.known_high[axis];
        double x = centre[axis];
        if (box_.is_periodic[axis]) {
            x += x < low ? box_.side(axis) : x > high ? -box_.side(axis) : 0;
        }
        if (x - distance < low || x + distance > high) {
            throw Error("weft: a search of " + text_of(distance) + " around " + text_of(centre) +
                        " reaches beyond this rank's region and its ghosts; give refresh_ghosts "
                        "and grid_box a larger width, or nearest a limit");
        }
    }
}

/// No two points of the unit cube, or its images, are farther apart than this limit.
template <std::size_t D, class Real>
float Cells<D, Real>::in_units(Real length) const {
    return static_cast<float>(std::min(length * scale_, 4.0));
}

/// A point beyond what the cells cover moves to its side, which takes it no farther from any other.
/// The shift is added last, so that a box far from the origin loses no precision to it.
template <std::size_t D, class Real>
auto Cells<D, Real>::in_units(const Point& point, const Point& shift) const -> UnitPoint {
    UnitPoint unit{};
    for (std::size_t axis = 0; axis < D; ++axis) {
        const Covered& covered = covered_[axis];
        const double image = shift[axis] == 0 ? 0 : std::copysign(covered.length(), shift[axis]);
        unit[axis] = static_cast<float>((covered.place_of(point[axis]) + image) * scale_);
    }
    return unit;
}

template <std::size_t D, class Real>
void Cells<D, Real>::lay_out(CellList<D>& cell_list, std::size_t sites) const {
    UnitPoint extent{};
    for (std::size_t axis = 0; axis < D; ++axis) {
        extent[axis] = std::max(in_units(static_cast<Real>(covered_[axis].length())), 1e-6F);
    }
    cell_list.lay_out(extent, std::max(in_units(radius_), 1e-6F), sites);
}

template <std::size_t D, class Real>
std::uint32_t Cells<D, Real>::cell_of(const Point& point) const {
    return finest_.cell_of(in_units(box_.wrap(point)));
}

template <std::size_t D, class Real>
std::span<const std::uint32_t> Cells<D, Real>::build(const Core& core, Sites sites) {
    const auto site = [&](std::size_t i) -> const Site& {
        return *reinterpret_cast<const Site*>(reinterpret_cast<const std::byte*>(sites.first) +
                                              i * sites.stride);
    };
    std::atomic<bool> all_finite = true;
    unsorted_.resize(sites.count);
    for_indices(&core, sites.count, [&](std::size_t i) {
        if (!is_finite(site(i).point)) {
            all_finite = false;
        }
        unsorted_[i] = in_units(box_.wrap(site(i).point));
    });
    for (std::size_t i = 0; !all_finite; ++i) {
        if (!is_finite(site(i).point)) {
            throw Error("weft: a Grid cannot hold " + name_of(site(i).entity) + ", which is at " +
                        text_of(site(i).point));
        }
    }

    clear();
    lay_out(cell_list_, sites.count);
    const std::span<const std::uint32_t> order = cell_list_.sort(core, unsorted_);
    sites_.resize(sites.count);
    for_indices(&core, sites.count, [&](std::size_t i) {
        sites_[i] = {box_.wrap(site(order[i]).point), site(order[i]).entity};
    });
    all_.reset();
    size_ = sites.count;
    return order;
}

template <std::size_t D, class Real>
std::size_t Cells<D, Real>::find_nearest(typename Tree::Request request,
                                         std::span<typename Tree::Hit> hits) const {
    if (!is_finite(request.centre)) {
        throw Error("weft: a Grid cannot search around " + text_of(request.centre));
    }
    if (!(request.limit >= 0)) {
        throw Error("weft: a Grid needs a limit of 0 or more, not " + text_of(request.limit));
    }
    request.centre = box_.wrap(request.centre);
    refuse_provisional(request.skipped);
    const std::size_t found = size() > 0 ? all_.find_nearest({box_, sites()}, request, hits) : 0;
    if (is_part_ && !hits.empty()) {
        const bool is_full = found == hits.size();
        require_known(request.centre,
                      is_full ? std::sqrt(hits[found - 1].distance_squared) : request.limit);
    }
    return found;
}

template <std::size_t D, class Real>
void Cells<D, Real>::check_own_radius(Entity entity, Real radius) {
    if (!(radius >= 0 && std::isfinite(radius))) {
        throw Error("weft: a Grid needs a finite radius of 0 or more for " + name_of(entity) +
                    ", not " + text_of(radius));
    }
}

template <std::size_t D, class Real>
std::span<Real> Cells<D, Real>::prepare_radii() {
    radii_.resize(size());
    return radii_;
}

template <std::size_t D, class Real>
void Cells<D, Real>::index_radii() {
    Real largest_small = 0;
    largest_radius_ = radii_.empty() ? 0 : std::ranges::max(radii_);
    bool has_large = false;
    for (const Real limit = radius_ / 2; const Real radius : radii_) {
        largest_small = std::max(largest_small, radius <= limit ? radius : 0);
        has_large |= radius > limit;
    }
    largest_small_radius_ = largest_small;
    has_large_ = has_large;
    large_.reset();
    all_with_radii_.reset();
}

template <std::size_t D, class Real>
bool Cells<D, Real>::fits(Real radius) const {
    bool is_short = true;
    for (std::size_t axis = 0; axis < D; ++axis) {
        is_short &= !box_.is_periodic[axis] || radius < box_.side(axis) / 2;
    }
    return is_short;
}

template <std::size_t D, class Real>
void Cells<D, Real>::find_touching(const Point& centre, Real radius, Candidates& found) const {
    require_known(box_.wrap(centre), radius + largest_radius_);
    if (size() > 0 && !fits(radius + largest_small_radius_)) {
        all_with_radii_.find_touching({box_, sites(), radii_, -1}, box_.wrap(centre), radius,
                                      found);
    } else if (size() > 0 && has_large_) {
        large_.find_touching({box_, sites(), radii_, largest_small_radius_}, box_.wrap(centre),
                             radius, found);
    }
}

template <std::size_t D, class Real>
Cells<D, Real>::Search::Search(const Cells& cells, const Point& centre, Real radius,
                               Entity skipped) {
    const Box<D, Real>& box = cells.box_;
    if (radius != cells.radius_) {
        cells.check_radius(radius);
    }
    if (!is_finite(centre)) {
        throw Error("weft: a Grid cannot search around " + text_of(centre));
    }
    const Point inside = box.wrap(centre);
    refuse_provisional(skipped);
    if (cells.is_part_) {
        cells.require_known(inside, radius);
    }
    if (cells.size() == 0) {
        return;
    }
    Point beyond{};       // The shift to the nearer image, along each axis.
    unsigned crossed = 0; // A bit for each axis.
    for (std::size_t axis = 0; axis < D; ++axis) {
        const double to_low = double{inside[axis]} - box.low[axis];
        const double to_high = double{box.high[axis]} - inside[axis];
        // An offset is rounded, and may come out shorter than it is.
        const double blur = 4 * std::numeric_limits<Real>::epsilon() *
                            (std::abs(box.low[axis]) + std::abs(box.high[axis]));
        if (box.is_periodic[axis] && std::min(to_low, to_high) <= radius + blur) {
            beyond[axis] = to_low < to_high ? box.side(axis) : -box.side(axis);
            crossed |= 1U << axis;
        }
    }

    struct Image {
        Point shift;
        std::size_t end; ///< Of its candidates.
    };
    std::array<Image, std::size_t{1} << D> images;
    std::size_t count = 0;
    unsigned axes = 0;
    do {
        Point shift{};
        for (std::size_t axis = 0; axis < D; ++axis) {
            shift[axis] = (axes >> axis & 1) != 0 ? beyond[axis] : 0;
        }
        cells.cell_list_.search(cells.in_units(inside, shift), cells.in_units(radius), places_);
        images[count++] = {shift, places_.size()};
        axes = (axes - crossed) & crossed; // The next subset.
    } while (axes != 0);

    if (places_.size() >= room_) {
        room_ = places_.size() + 1;
        heap_.resize((D + 1) * room_);
        columns_ = heap_.data();
    }
    Real farthest = 0;
    for (const Image& image : std::span(images).first(count)) {
        farthest = std::max(farthest, measure(cells, inside, image.shift, image.end));
    }
    if (farthest > radius * radius) {
        drop_beyond(radius * radius);
    }
    const std::span found(places_.data(), skipped ? size_ : 0);
    const auto self = std::ranges::find(found, skipped, [&](auto at) { return cells.entity(at); });
    if (self != found.end()) {
        move(--size_, static_cast<std::size_t>(self - found.begin()));
    }
}

/// Fills the columns up to `end`, two rows at a time, and returns the largest square. The shift
/// comes after the difference, so that both ends of a pair round alike.
template <std::size_t D, class Real>
Real Cells<D, Real>::Search::measure(const Cells& cells, Point centre, Point shift,
                                     std::size_t end) {
    using Pair = Simd<Real, 2>;
    Pair farthest{};
    const auto fill = [&, sites = cells.sites_.data(), places = places_.data(), columns = columns_,
                       room = room_](std::size_t row, std::size_t next) {
        const Point& a = sites[places[row]].point;
        const Point& b = sites[places[next]].point;
        std::array<Pair, D + 1> values{};
        for (std::size_t axis = 0; axis < D; ++axis) {
            values[axis] = Pair{a[axis], b[axis]} - centre[axis] - shift[axis];
            values[D] = axis == 0 ? values[0] * values[0] : values[D] + values[axis] * values[axis];
        }
        farthest = blend(farthest > values[D], farthest, values[D]);
        for (std::size_t column = 0; column <= D; ++column) {
            std::memcpy(columns + column * room + row, &values[column], sizeof(Pair));
        }
    };

    if (std::size_t row = std::exchange(size_, end); row < end) {
        for (; row + 2 < end; row += 2) {
            fill(row, row + 1);
        }
        fill(row, end - 1); // If one is left, it fills a spare row too.
    }
    return std::max(farthest[0], farthest[1]);
}

/// The radius filter seldom lets one through that is too far, so this is kept out of the loop
/// above.
template <std::size_t D, class Real>
void Cells<D, Real>::Search::drop_beyond(Real limit) {
    for (std::size_t row = 0, end = std::exchange(size_, 0); row < end; ++row) {
        if (squares()[row] <= limit) {
            move(row, size_++);
        }
    }
}

template <std::size_t D, class Real>
void Cells<D, Real>::Search::move(std::size_t from, std::size_t to) {
    for (std::size_t column = 0; column <= D; ++column) {
        columns_[column * room_ + to] = columns_[column * room_ + from];
    }
    places_.data()[to] = places_.data()[from];
}

template class Cells<2, float>;
template class Cells<3, float>;
template class Cells<2, double>;
template class Cells<3, double>;

} // namespace weft::detail
