#include "lockstep/routes.hpp"

#include <weft/sim/rng.hpp>

#include <limits>
#include <queue>

namespace lockstep {

namespace {

std::size_t number_of(Cell cell) {
    return static_cast<std::size_t>(cell.y) * cells_a_side + static_cast<std::size_t>(cell.x);
}

int cost_of(std::uint64_t seed, Cell cell) {
    const bool is_marsh = weft::Rng(seed, 0, number_of({cell.x / 4, cell.y / 4})).chance(0.25);
    return is_marsh ? 10 : 1;
}

} // namespace

/// Dijkstra's search, outwards from the goal.
Routes::Steps Routes::search(std::uint64_t seed, Cell goal) {
    Steps steps(std::size_t{cells_a_side} * cells_a_side);
    std::vector<int> distances(steps.size(), std::numeric_limits<int>::max());
    using Entry = std::pair<int, Cell>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
    distances[number_of(goal)] = 0;
    for (open.emplace(0, goal); !open.empty();) {
        const auto [distance, cell] = open.top();
        open.pop();
        for (const Cell step : {Cell{1, 0}, Cell{0, 1}, Cell{-1, 0}, Cell{0, -1}}) {
            const Cell from{cell.x - step.x, cell.y - step.y};
            if (from.x < 0 || from.y < 0 || from.x >= cells_a_side || from.y >= cells_a_side) {
                continue;
            }
            if (const int through = distance + cost_of(seed, from);
                through < distances[number_of(from)]) {
                distances[number_of(from)] = through;
                steps[number_of(from)] = step;
                open.emplace(through, from);
            }
        }
    }
    return steps;
}

void Routes::start_search(Cell goal) {
    if (!searches_.contains(goal)) {
        searches_[goal] = std::async(std::launch::async, search, seed_, goal);
    }
}

void Routes::follow(std::size_t army, Cell goal) {
    start_search(goal);
    followed_[army] = &searches_[goal].get();
}

Cell Routes::step_from(std::size_t army, Cell cell) const {
    return (*followed_[army])[number_of(cell)];
}

} // namespace lockstep
