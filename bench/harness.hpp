#pragma once

#include "trial.hpp"

#include <map>
#include <string>
#include <vector>

namespace bench {

/// The columns of the report. A peer may enter several forms; its best counts.
enum class Team { weft, weft_alone, plain, entt, flecs };

struct Contender {
    Team team;
    std::function<Trial(const Case&)> enter;
};

struct Result {
    std::map<Team, double> seconds; ///< The median time of one run.
    bool same_state = true;
};

/// Runs the contenders in turn, round after round, after one round to warm up.
Result measure(const Case& c, const std::vector<Contender>& contenders, int rounds);

} // namespace bench
