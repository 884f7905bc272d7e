#pragma once

#include "trial.hpp"

#include <map>
#include <optional>
#include <vector>

namespace bench {

/// The columns of the report. A peer may enter several forms; its best counts.
enum class Team { weft, weft_alone, plain, entt, flecs };

struct Contender {
    Team team;
    std::function<Trial(const Case&)> enter;
    bool is_threaded_peer = false;
};

/// The median sample of each round: seconds for one run, or bytes for one entity.
using Rounds = std::vector<double>;

/// The median of some numbers, and the ends of their middle half.
struct Spread {
    explicit Spread(std::vector<double> values);

    double low, median, high;
};

/// Round by round, so that a slow spell of the machine falls on both.
Rounds operator/(Rounds a, const Rounds& b);

struct Result {
    /// That team's figure over Weft's.
    [[nodiscard]] std::optional<Spread> ratio(std::optional<Team> team) const;
    [[nodiscard]] std::optional<Team> best_peer() const;
    /// The best figure of the peers' forms that use one thread, over Weft's on one thread.
    [[nodiscard]] std::optional<Spread> ratio_on_one_thread() const;

    Case of;
    std::map<Team, Rounds> teams;
    bool same_state = true;
    Rounds serial_peer{};
};

/// Runs the trials in turn, round after round, after one round to warm up.
std::vector<Rounds> take_turns(const Case& c, const std::vector<Trial>& trials, int rounds);

Result measure(const Case& c, const std::vector<Contender>& contenders, int rounds);

} // namespace bench
