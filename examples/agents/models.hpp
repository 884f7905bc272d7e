#pragma once

// The three models on which tools for agent-based modelling are compared, with the rules and sizes
// of JuliaDynamics' ABMFrameworksComparison. In each, agents act one at a time, in a new random
// order in each step.

#include <weft/schedule.hpp>
#include <weft/sim.hpp>

#include <map>

namespace agents {

using weft::Entity;
using weft::Res;
using weft::Rng;

/// What a run ends with, by name.
using Results = std::map<std::string, double>;

// Each model's world comes from `builder`, which has its seed and threads. `rng` sets it up.
Results run_schelling(weft::Builder builder, Rng rng, bool is_large);
Results run_flocking(weft::Builder builder, Rng rng, bool is_large);
Results run_wolfsheep(weft::Builder builder, Rng rng, bool is_large);

} // namespace agents
