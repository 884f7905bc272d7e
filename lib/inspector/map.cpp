// Two members as a map, coloured by a third.

#include "inspector/views.hpp"

#include <weft/json.hpp>

#include <cmath>

namespace weft::inspection {

namespace {

/// Keeps at most so many points. An entity is kept if its lot is below a bar, which falls as the
/// points come. Its lot follows from its handle, so the same ones are drawn in each frame.
class Thinning {
public:
    static constexpr std::size_t most_points = 10'000;

    struct Point {
        Entity entity;
        std::array<double, 3> values;
    };

    void add(const Point& point) {
        if (lot_of(point.entity) <= bar_) {
            points_.push_back(point);
        }
        while (points_.size() > most_points) {
            bar_ -= bar_ / 4;
            std::erase_if(points_, [&](const Point& kept) { return lot_of(kept.entity) > bar_; });
        }
    }

    [[nodiscard]] const std::vector<Point>& points() const { return points_; }

private:
    /// Two rounds, since one would pick entities at even steps, and draw stripes on a lattice.
    static std::uint64_t lot_of(Entity entity) {
        const std::uint64_t once = entity.bits() * 0x9e37'79b9'7f4a'7c15;
        return (once ^ once >> 32) * 0xd6e8'feb8'6659'fd93;
    }

    std::vector<Point> points_;
    std::uint64_t bar_ = std::numeric_limits<std::uint64_t>::max();
};

Json map_of(World& world, const Filter& filter, std::span<const NumberMember> members) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    std::array<double, 3> low{infinity, infinity, infinity};
    std::array<double, 3> high{-infinity, -infinity, -infinity};
    std::array<std::vector<Number>, 3> columns;
    std::size_t total = 0;
    std::size_t not_finite = 0;
    Thinning thinning;
    filter.scan(world, members, [&](const dynamic::Run& run, auto rows) {
        for (std::size_t axis = 0; axis < members.size(); ++axis) {
            members[axis].read(run, columns[axis]);
        }
        const std::span<const Entity> entities = run.entities();
        for (const std::size_t row : rows) {
            Thinning::Point point{entities[row], {}};
            for (std::size_t axis = 0; axis < members.size(); ++axis) {
                point.values[axis] = static_cast<double>(columns[axis][row]);
            }
            if (!std::ranges::all_of(point.values, [](double v) { return std::isfinite(v); })) {
                ++not_finite;
                continue;
            }
            for (std::size_t axis = 0; axis < members.size(); ++axis) {
                low[axis] = std::min(low[axis], point.values[axis]);
                high[axis] = std::max(high[axis], point.values[axis]);
            }
            thinning.add(point);
        }
        total += rows.size();
    });

    Json ids = Json::array();
    for (const Thinning::Point& point : thinning.points()) {
        ids.push_back(json::name_of(point.entity));
    }
    Json axes = Json::array();
    for (std::size_t axis = 0; axis < members.size(); ++axis) {
        Json values = Json::array();
        for (const Thinning::Point& point : thinning.points()) {
            values.push_back(point.values[axis]);
        }
        axes.push_back({{"low", low[axis]}, {"high", high[axis]}, {"values", std::move(values)}});
    }
    return {{"total", total},
            {"not_finite", not_finite},
            {"ids", std::move(ids)},
            {"axes", std::move(axes)}};
}

} // namespace

Errand draw_map(const Catalogue& catalogue, const Request& request) {
    std::vector<NumberMember> members;
    for (const std::string key : {"x", "y", "colour"}) {
        if (key != "colour" || !request.text(key).empty()) {
            members.emplace_back(catalogue.path(request.text(key), dynamic::Role::component));
        }
    }
    return [members, filter = Filter(catalogue, request.text("filter"))](const Visit& visit) {
        if (visit.is_past) {
            filter.require_stored(members);
        }
        return map_of(visit.world, filter, members);
    };
}

} // namespace weft::inspection
