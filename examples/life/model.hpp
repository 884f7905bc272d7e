#pragma once

// Conway's Life on an unbounded plane. Each live cell is an entity.

#include <weft/schedule.hpp>
#include <weft/sim/group_by.hpp>

#include <cstdint>

namespace life {

struct Cell {
    std::int64_t x, y;

    friend auto operator<=>(const Cell&, const Cell&) = default;
};

/// A resource: the live cells, as they were at the start of this generation.
using Census = weft::GroupBy<Cell>;

/// How far from a cell its rules look: to the neighbours of its neighbours.
inline constexpr int reach = 2;

weft::World build_world(const std::vector<Cell>& pattern, weft::Builder builder = {});

/// The steps of one generation.
void add_rules(const weft::StepList& steps);

} // namespace life
