#pragma once

#include <weft/detail/sim/lattice.hpp>
#include <weft/detail/sim/place.hpp>
#include <weft/sim/box.hpp>

namespace weft {

namespace detail {

template <class Point>
struct PlacedAgent {
    Entity handle;
    Point at;
};

} // namespace detail

/// \cond
/// Its handle is never provisional, so it counts as foreign, and commits pass the space by.
template <class Point>
inline constexpr auto describe<detail::PlacedAgent<Point>> = members(
    "handle", foreign(&detail::PlacedAgent<Point>::handle), "at", &detail::PlacedAgent<Point>::at);
/// \endcond

/// A resource that knows where each agent is in a Box, as they are now. It is for agents that act
/// one at a time, in a serial or shuffled pass; a Grid is faster if all move at once. It forgets
/// those that are removed. An agent may leave a side that is not periodic, and is still found.
///
/// A world can have several, each with a `Tag` of its own.
template <std::size_t D, std::floating_point Real = float, class Tag = void>
class PointSpace {
    static_assert(D == 2 || D == 3, "weft: a PointSpace has two or three dimensions");

public:
    using Point = weft::Point<D, Real>;    ///< A place or an offset.
    using Place = weft::Place<Point, Tag>; ///< The component that puts an agent in the space.

    /// With no room, until it is loaded.
    PointSpace() = default;

    /// Searches are fastest with a radius of about `reach`, and right with any. Throws Error unless
    /// that is positive, and the box is finite and not empty.
    PointSpace(const Box<D, Real>& box, Real reach) : box_(box) {
        if (!has_sound_box() || !(reach > 0)) {
            throw Error("weft: a PointSpace needs a box that is finite and not empty, and a "
                        "positive reach");
        }
        constexpr double most_along = D == 2 ? 512 : 64;
        for (std::size_t axis = 0; axis < D; ++axis) {
            bins_.extent[axis] = static_cast<std::int64_t>(
                std::clamp<double>(box.side(axis) / reach, 1, most_along));
        }
        agents_.resize(bins_.checked_size(1));
    }

    /// As it was given. It has `offset` and `wrap`.
    [[nodiscard]] const Box<D, Real>& box() const { return box_; }

    /// Calls `visit(Entity, const Point& offset)` for each other agent that is at most `radius`
    /// away, with the shortest way to it. It must not change the space. Throws Error unless the
    /// radius is 0 or more.
    template <class Visit>
    void neighbours(const Place& place, Real radius, Visit visit) const {
        search(place.agent_, *place, radius, visit);
    }
    /// As the other `neighbours`, for all agents around a point.
    template <class Visit>
    void neighbours(const Point& point, Real radius, Visit visit) const {
        search({}, point, radius, visit);
    }

    /// Moves an agent at once. The point is wrapped. Throws Error, and moves nothing, if it is not
    /// finite, or if the agent is not in the space.
    void move(Place& place, const Point& to) {
        const Point inside = checked(to);
        std::vector<Agent>& old = bin_of(*place);
        std::vector<Agent>& next = bin_of(inside);
        const auto own = std::ranges::find(old, place.agent_, &Agent::handle);
        if (own == old.end() || own->at != *place) {
            detail::refuse_move();
        }
        if (&old == &next) {
            own->at = inside;
        } else {
            next.push_back({place.agent_, inside});
            *own = old.back();
            old.pop_back();
        }
        place.where_ = inside;
    }

    /// Takes an agent out at once, such as one that has been eaten, whose removal is only staged.
    /// Returns whether it was there.
    bool remove(const Place& place) { return leave(place.agent_, *place); }

    /// \cond
    using PartsAdder = detail::SpaceAccess;
    /// \endcond

private:
    friend detail::SpaceAccess;
    template <class>
    friend struct detail::OwnOutline;

    using Agent = detail::PlacedAgent<Point>;

    static bool is_finite(const Point& point) {
        return std::ranges::all_of(point, [](Real x) { return std::isfinite(x); });
    }

    [[nodiscard]] bool has_sound_box() const {
        bool is_sound = true;
        for (std::size_t axis = 0; axis < D; ++axis) {
            is_sound &= box_.side(axis) > 0 && std::isfinite(box_.side(axis));
        }
        return is_sound;
    }

    [[nodiscard]] Point checked(const Point& point) const {
        if (!is_finite(point) || agents_.empty()) {
            throw Error(agents_.empty() ? "weft: this PointSpace has no box"
                                        : "weft: a place in a PointSpace must be finite");
        }
        return box_.wrap(point);
    }

    /// The bin of a coordinate, from `least` to `most`.
    [[nodiscard]] std::int64_t bin_along(std::size_t axis, double x, std::int64_t least,
                                         std::int64_t most) const {
        const double bin =
            (x - box_.low[axis]) / box_.side(axis) * static_cast<double>(bins_.extent[axis]);
        return static_cast<std::int64_t>(
            std::floor(std::clamp(bin, static_cast<double>(least), static_cast<double>(most))));
    }

    std::vector<Agent>& bin_of(const Point& point) {
        const Point inside = checked(point);
        detail::Cell<D> bin;
        for (std::size_t axis = 0; axis < D; ++axis) {
            bin[axis] = bin_along(axis, inside[axis], 0, bins_.extent[axis] - 1);
        }
        return agents_[bins_.index_of(bin)];
    }

    template <class Visit>
    void search(Entity self, const Point& given, Real radius, Visit& visit) const {
        if (!(radius >= 0)) {
            throw Error("weft: a search needs a radius of 0 or more");
        }
        const Point from = checked(given);
        detail::Cell<D> first;
        detail::Cell<D> last;
        Point period; // Infinite along an axis that has none.
        for (std::size_t axis = 0; axis < D; ++axis) {
            const std::int64_t count = bins_.extent[axis];
            const std::int64_t beyond = box_.is_periodic[axis] ? count : 0;
            // With a margin for the rounding of offsets.
            const double reach = radius + 4 * std::numeric_limits<Real>::epsilon() *
                                              (radius + box_.side(axis) + std::abs(from[axis]));
            first[axis] = bin_along(axis, from[axis] - reach, -beyond, count - 1);
            last[axis] = (std::min)(bin_along(axis, from[axis] + reach, 0, count - 1 + beyond),
                                    first[axis] + count - 1);
            period[axis] = beyond > 0 ? box_.side(axis) : std::numeric_limits<Real>::infinity();
        }
        for (detail::Cell<D> bin = first; bin[D - 1] <= last[D - 1];) {
            detail::Cell<D> inside;
            for (std::size_t axis = 0; axis < D; ++axis) {
                inside[axis] = detail::wrapped(bin[axis], bins_.extent[axis]);
            }
            for (const Agent& other : agents_[bins_.index_of(inside)]) {
                Point offset;
                Real squared = 0;
                for (std::size_t axis = 0; axis < D; ++axis) { // As `Box::offset`.
                    const Real direct = other.at[axis] - from[axis];
                    offset[axis] = std::abs(direct) > period[axis] / 2
                                       ? direct - std::copysign(period[axis], direct)
                                       : direct;
                    squared += offset[axis] * offset[axis];
                }
                if (squared <= radius * radius && other.handle != self) {
                    visit(other.handle, std::as_const(offset));
                }
            }
            for (std::size_t axis = 0; ++bin[axis] > last[axis] && axis + 1 < D; ++axis) {
                bin[axis] = first[axis];
            }
        }
    }

    void enter(Entity agent, Place& place) {
        const Point inside = checked(*place);
        bin_of(inside).push_back({agent, inside});
        place.where_ = inside;
        place.agent_ = agent;
    }

    bool leave(Entity agent, const Point& at) {
        if (!is_finite(at) || agents_.empty()) { // It was refused when it came.
            return false;
        }
        return std::erase_if(bin_of(at), [&](const Agent& own) { return own.handle == agent; }) > 0;
    }

    Box<D, Real> box_;
    detail::Lattice<D> bins_;
    std::vector<std::vector<Agent>> agents_; ///< By bin.
};

namespace detail {

template <std::size_t D, std::floating_point Real, class Tag>
struct OwnOutline<PointSpace<D, Real, Tag>> {
    using Own = PointSpace<D, Real, Tag>;
    using Parts = TypeList<Box<D, Real>, Lattice<D>, decltype(Own::agents_)>;

    static constexpr Kind kind = Kind::record;

    static void add(Outline& out) {
        add_described<Own>(
            out, members("box", &Own::box_, "bins", &Own::bins_, "agents", &Own::agents_));
        out.check = [](std::byte* erased) {
            const Own& space = *typed<Own>(erased);
            if (!space.bins_.has_size(space.agents_.size()) ||
                (!space.agents_.empty() && !space.has_sound_box())) {
                throw Error("a stored PointSpace lacks bins, or a box");
            }
        };
    }
};

} // namespace detail

} // namespace weft
