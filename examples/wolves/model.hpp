#pragma once

// Wolves, sheep and grass on a square grid whose edges meet. Energy is a whole number, so that the
// books can balance exactly.

#include <weft/schedule.hpp>
#include <weft/sim/events.hpp>

#include <cstdint>

namespace wolves {

enum class Cell : std::uint32_t {};
enum class Species : std::uint32_t { sheep, wolf };

struct Animal {
    Species species;
    Cell cell;
    std::int32_t energy;
};
struct Sheep {};
struct Wolf {};

/// There is one on each cell.
struct Grass {
    Cell cell;
    std::int32_t steps_to_grow; ///< 0 once it can be eaten.
};

// Resources.

struct Land {
    std::uint32_t side;
};

struct Happening {
    enum class Kind { grazed, born, died };

    Kind kind;
    Species species;
    std::int32_t energy; ///< What that added to all the animals' energy.
};
/// Those of the latest step. Apart from these, each animal uses one unit of energy a step.
using News = weft::Events<Happening>;

struct Totals {
    std::int64_t sheep = 0;
    std::int64_t wolves = 0;
    std::int64_t energy = 0;

    friend bool operator==(const Totals&, const Totals&) = default;
};

weft::World build_world(Land land, std::uint64_t seed);
void add_rules(const weft::StepList& steps);

Totals count(weft::World& world);
/// What the totals must be after a step, from those before it and its news.
Totals forecast(Totals before, const News& news);

} // namespace wolves
