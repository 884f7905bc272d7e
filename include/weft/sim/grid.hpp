#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/index_stamp.hpp>
#include <weft/detail/sim/cells.hpp>
#include <weft/error.hpp>
#include <weft/next.hpp>
#include <weft/query.hpp>
#include <weft/sim/box.hpp>

#include <limits>
#include <optional>
#include <variant>
#include <vector>

namespace weft {

/// Finds the entities near a place. It holds a copy of each one's position and of a `Value`, so a
/// pass can read its neighbours while it writes itself. It does not follow the world; build it
/// again for that. A search throws Error before the first build. Many threads may search it at
/// once, while nobody builds it.
///
/// Along a periodic axis, positions are wrapped into the box. Along a bounded one, those outside
/// are still found, though many of them make searches slow.
template <std::size_t D, class Value = std::monostate, std::floating_point Real = float>
class Grid : public detail::IndexStamp {
    static_assert((D == 2 || D == 3) &&
                      (std::is_same_v<Real, float> || std::is_same_v<Real, double>),
                  "weft: a Grid has two or three dimensions, of float or double");
    static_assert(std::is_trivially_copyable_v<Value> && std::is_default_constructible_v<Value>,
                  "weft: a Grid's values must be trivially copyable, with a default constructor; "
                  "reach others through a View");

public:
    using Point = weft::Point<D, Real>; ///< A place in it.

    /// What a search finds. It is good during the visit.
    struct Neighbour {
        Entity entity;         ///< It may have died since the build.
        const Value& value;    ///< As it was at the build.
        Point offset;          ///< From the centre to it, by the shortest way.
        Real distance_squared; ///< Of that offset.
    };

    /// What `nearest` finds: a Neighbour that owns its value, and so outlasts the next build.
    struct Nearest {
        Entity entity;         ///< It may have died since the build.
        Value value;           ///< As it was at the build.
        Point offset;          ///< From the centre to it, by the shortest way.
        Real distance_squared; ///< Of that offset.
    };

    /// As the limit of `nearest`: at any distance.
    static constexpr Real no_limit = std::numeric_limits<Real>::infinity();

    /// `radius` is that of a usual search. Throws Error unless the box has a finite volume, and as
    /// a search does for its radius.
    Grid(const Box<D, Real>& box, Real radius) : cells_(box, radius) {}

    /// For `for_each_touching`: each entity is a ball, whose radius follows from its value.
    /// `radius` is twice that of the largest common ball. The few that are larger slow no search
    /// but their own. `build` throws Error, and keeps the old contents, if one is negative or not
    /// finite.
    Grid(const Box<D, Real>& box, Real radius, Real (*radius_of)(const Value&))
        : cells_(box, radius), radius_of_(radius_of) {}

    /// For one rank's part of the space, from `Decomposition::grid_box`. A search whose answer
    /// could lie beyond that part throws Error.
    template <std::same_as<PartOfBox<D, Real>> Part> // So that braces still mean a Box.
    Grid(const Part& box, Real radius, Real (*radius_of)(const Value&) = nullptr)
        : cells_(box, radius), radius_of_(radius_of) {}

    /// Pass: `fn` takes parameters as any closure does, and returns a pair of a Point and a Value,
    /// or just the Point if there are no values. Ghosts are taken in too, unless the query is
    /// `without<Ghost>`.
    ///
    /// Throws Error, which names the entity, if a position is NaN or infinite. Then, and if `fn`
    /// throws, the old contents stay.
    template <detail::Threading How, class Fn>
    void build(const BasicQuery<How>& query, Fn fn) {
        if constexpr (check_sampler<Fn, How>()) {
            query.with_ghosts().collect_into(
                samples_, sampler(fn, typename detail::Signature<Fn>::Parameters{}));
            index_samples(detail::QueryTerms::of(query).core(), samples_);
        }
    }

    /// Calls `visit(const Neighbour&)` for each entity at most `radius` from `centre`, apart from
    /// `skipped`, which may be null. The order follows from the positions and the query's order.
    /// One entity finds another exactly if that one finds it, and their offsets are opposites.
    /// `visit` returns nothing, or a Next.
    ///
    /// Throws Error if the centre is not finite, or if the radius is negative, not finite, or not
    /// less than half of a periodic side.
    template <class Visit>
    WEFT_ALWAYS_INLINE void for_each_near(const Point& centre, Real radius, Entity skipped,
                                          Visit visit) const {
        require_built();
        // Inlined, so that the sums that `visit` keeps can stay in registers.
        const typename detail::Cells<D, Real>::Search found(cells_, centre, radius, skipped);
        for (std::size_t i = 0, count = found.size(); i < count; ++i) {
            Point offset{found.offsets(0)[i], found.offsets(1)[i]};
            offset[D - 1] = found.offsets(D - 1)[i];
            const std::size_t place = found.places()[i];
            if (detail::stops(visit, Neighbour{cells_.entity(place), values_[place].value, offset,
                                               found.squares()[i]})) {
                return;
            }
        }
    }

    /// Visits every entity within `radius` of `centre`.
    template <class Visit>
    WEFT_ALWAYS_INLINE void for_each_near(const Point& centre, Real radius, Visit visit) const {
        for_each_near(centre, radius, Entity{}, std::move(visit));
    }

    /// Visits the neighbours of an entity, within the grid's own radius.
    template <class Visit>
    WEFT_ALWAYS_INLINE void for_each_neighbour(Entity self, const Point& at, Visit visit) const {
        for_each_near(at, cells_.radius(), self, std::move(visit));
    }

    /// Calls `visit(const Neighbour&)` for each other entity whose ball touches the one of this
    /// radius around `at`: it is at most the sum of the radii away. Otherwise as `for_each_near`,
    /// but any radius fits a periodic box. Throws Error too if the grid was made with no way to the
    /// radii.
    template <class Visit>
    void for_each_touching(Entity self, const Point& at, Real radius, Visit visit) const {
        if (radius_of_ == nullptr) {
            throw Error("weft: for_each_touching needs a Grid that was made with a function from "
                        "a value to its radius");
        }
        require_built();
        cells_.check_own_radius(self, radius);
        const Real bound = cells_.largest_small_radius();
        const bool fits = cells_.fits(radius + bound);
        const typename detail::Cells<D, Real>::Search found(cells_, at, fits ? radius + bound : 0,
                                                            self);
        for (std::size_t i = 0, count = fits ? found.size() : 0; i < count; ++i) {
            const std::size_t place = found.places()[i];
            const Real other = cells_.radius_at(place);
            if (other <= bound && found.squares()[i] <= (radius + other) * (radius + other)) {
                Point offset{found.offsets(0)[i], found.offsets(1)[i]};
                offset[D - 1] = found.offsets(D - 1)[i];
                if (detail::stops(visit, neighbour_at(place, offset))) {
                    return;
                }
            }
        }
        detail::Candidates large;
        cells_.find_touching(at, radius, large);
        for (const std::uint32_t place : std::span(large.data(), large.size())) {
            if (cells_.entity(place) != self &&
                detail::stops(visit, neighbour_at(place, cells_.offset(at, place)))) {
                return;
            }
        }
    }

    /// The entity nearest to `at`, apart from `skipped`; of several, the one with the lowest
    /// handle. It is at most `limit` away, which may be any distance, in a periodic box too. If a
    /// closure `accept(const Neighbour&)` is given, only those count for which it is true; it is
    /// asked about some of the others too, in no stated order.
    ///
    /// Throws Error if the place is not finite, or the limit is negative or NaN.
    template <class Accept = std::nullptr_t>
    [[nodiscard]] std::optional<Nearest> nearest(const Point& at, Entity skipped = {},
                                                 Real limit = no_limit,
                                                 const Accept& accept = nullptr) const {
        Hit hit{};
        if (find_nearest(at, skipped, limit, accept, {&hit, 1}) == 0) {
            return std::nullopt;
        }
        return nearest_for(at, hit);
    }

    /// As `nearest`, for the `k` nearest, nearest first; or all, if there are no more.
    template <class Accept = std::nullptr_t>
    [[nodiscard]] std::vector<Nearest> k_nearest(const Point& at, std::size_t k,
                                                 Entity skipped = {}, Real limit = no_limit,
                                                 const Accept& accept = nullptr) const {
        std::vector<Hit> hits((std::min)(k, size() + 1)); // One more tells that there are too few.
        hits.resize(find_nearest(at, skipped, limit, accept, hits));
        std::vector<Nearest> found;
        found.reserve(hits.size());
        for (const Hit& hit : hits) {
            found.push_back(nearest_for(at, hit));
        }
        return found;
    }

    /// The number of a place's cell, which follows from the box and radius: a key for `reorder`.
    [[nodiscard]] std::uint32_t cell_of(const Point& point) const { return cells_.cell_of(point); }

    /// As it was given.
    [[nodiscard]] const Box<D, Real>& box() const { return cells_.box(); }
    /// How many entities the last build took in.
    [[nodiscard]] std::size_t size() const {
        require_fresh();
        return cells_.size();
    }

private:
    friend detail::IndexAccess;

    using Tree = detail::KdTree<D, Real>;
    using Hit = typename Tree::Hit;

    static constexpr detail::Hidden hidden = detail::Hidden::included;

    struct Sample {
        typename detail::Cells<D, Real>::Site site;
        [[no_unique_address]] Value value;
    };
    struct Record { // So that a bool is no bit of a shared word.
        Value value;
    };

    template <class Fn, detail::Threading How>
    static constexpr bool check_sampler() {
        if constexpr (detail::check_closure<Fn, How>()) {
            using Result = detail::ResultOf<Fn>;
            constexpr bool valid = std::is_convertible_v<Result, Point>
                                       ? std::is_empty_v<Value>
                                       : std::is_convertible_v<Result, std::pair<Point, Value>>;
            static_assert(valid,
                          "weft: the closure of Grid::build must return the grid's Point, as in "
                          "'weft::Point<2>{p.x, p.y}'; if the grid has values, return a pair of a "
                          "Point and a Value");
            return valid;
        }
        return false;
    }

    template <class Fn, class... Ps>
    static auto sampler(Fn& fn, detail::TypeList<Ps...> /*parameters*/) {
        return [&fn](Entity entity, Ps... arguments) {
            if constexpr (std::is_convertible_v<detail::ResultOf<Fn>, Point>) {
                return Sample{{fn(arguments...), entity}, {}};
            } else {
                const std::pair<Point, Value> result = fn(arguments...);
                return Sample{{result.first, entity}, result.second};
            }
        };
    }

    void index_samples(const detail::Core& core, const std::vector<Sample>& samples) {
        for (std::size_t i = 0; radius_of_ != nullptr && i < samples.size(); ++i) {
            cells_.check_own_radius(samples[i].site.entity, radius_of_(samples[i].value));
        }
        values_.resize((std::max)(values_.size(), samples.size()));
        const std::span<const std::uint32_t> order = cells_.build(
            core, {samples.empty() ? nullptr : &samples[0].site, sizeof(Sample), samples.size()});
        stamp();
        try {
            detail::for_indices(&core, order.size(),
                                [&](std::size_t i) { values_[i] = {samples[order[i]].value}; });
            if (radius_of_ != nullptr) {
                const std::span<Real> radii = cells_.prepare_radii();
                detail::for_indices(&core, order.size(), [&](std::size_t i) {
                    radii[i] = radius_of_(values_[i].value);
                });
                cells_.index_radii();
            }
        } catch (...) {
            cells_.clear();
            throw;
        }
    }

    [[nodiscard]] Neighbour neighbour_at(std::size_t place, const Point& offset) const {
        Real square = 0;
        for (const Real x : offset) {
            square += x * x;
        }
        return {cells_.entity(place), values_[place].value, offset, square};
    }

    [[nodiscard]] Nearest nearest_for(const Point& at, const Hit& hit) const {
        return {hit.entity, values_[hit.place].value, cells_.offset(at, hit.place),
                hit.distance_squared};
    }

    template <class Accept>
    std::size_t find_nearest(const Point& at, Entity skipped, Real limit, const Accept& accept,
                             std::span<Hit> hits) const {
        require_built();
        if constexpr (std::is_null_pointer_v<Accept>) {
            return cells_.find_nearest({at, skipped, limit, nullptr, nullptr}, hits);
        } else {
            const auto test = [&](const Hit& hit) -> bool {
                return accept(neighbour_at(hit.place, cells_.offset(at, hit.place)));
            };
            const auto call = [](const void* erased, const Hit& hit) {
                return (*static_cast<decltype(&test)>(erased))(hit);
            };
            return cells_.find_nearest({at, skipped, limit, call, &test}, hits);
        }
    }

    detail::Cells<D, Real> cells_;
    Real (*radius_of_)(const Value&) = nullptr;
    std::vector<Sample> samples_; ///< In the query's order.
    std::vector<Record> values_;  ///< In the cells' order.
};

} // namespace weft
