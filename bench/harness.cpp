#include "harness.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bench {
namespace {

double run_round(const Case& c, const Trial& trial) {
    std::vector<double> samples;
    for (int sample = 0; sample < c.samples; ++sample) {
        trial.prepare();
        const auto all_runs = [&] {
            for (int i = 0; i < c.runs; ++i) {
                trial.run();
            }
        };
        samples.push_back(trial.gauge(all_runs) / c.runs);
    }
    return Spread(samples).median;
}

double quantile(std::vector<double>& values, double part) {
    std::ranges::sort(values);
    const double place = part * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                     place - std::floor(place));
}

void keep_best(Rounds& best, const Rounds& next) {
    if (best.empty() || Spread(next).median < Spread(best).median) {
        best = next;
    }
}

} // namespace

Spread::Spread(std::vector<double> values)
    : low(quantile(values, 0.25)), median(quantile(values, 0.5)), high(quantile(values, 0.75)) {}

Rounds operator/(Rounds a, const Rounds& b) {
    std::ranges::transform(a, b, a.begin(), std::divides{});
    return a;
}

std::optional<Spread> Result::ratio(std::optional<Team> team) const {
    return team && teams.contains(*team)
               ? std::optional(Spread(teams.at(*team) / teams.at(Team::weft)))
               : std::nullopt;
}

std::optional<Team> Result::best_peer() const {
    // EnTT moves no row there, so its time is shown, and the ratio is to flecs.
    if (of.work == Work::reshape_singly) {
        return teams.contains(Team::flecs) ? std::optional(Team::flecs) : std::nullopt;
    }
    std::optional<Team> best;
    for (const Team peer : {Team::entt, Team::flecs}) {
        if (teams.contains(peer) && (!best || ratio(peer)->median < ratio(best)->median)) {
            best = peer;
        }
    }
    return best;
}

std::optional<Spread> Result::ratio_on_one_thread() const {
    return !serial_peer.empty() && teams.contains(Team::weft_alone)
               ? std::optional(Spread(serial_peer / teams.at(Team::weft_alone)))
               : std::nullopt;
}

std::vector<Rounds> take_turns(const Case& c, const std::vector<Trial>& trials, int rounds) {
    std::vector<Rounds> all(trials.size());
    std::vector<std::size_t> order(trials.size());
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 random(1);
    for (int round = -1; round < rounds; ++round) {
        std::ranges::shuffle(order,
                             random); // Each leaves the caches and the cores in its own state.
        for (const std::size_t i : order) {
            const double figure = run_round(c, trials[i]);
            if (round >= 0) {
                all[i].push_back(figure);
            }
        }
    }
    return all;
}

Result measure(const Case& c, const std::vector<Contender>& contenders, int rounds) {
    std::vector<const Contender*> entered;
    std::vector<Trial> trials;
    for (const Contender& contender : contenders) {
        if (Trial trial = contender.enter(c); trial.run) {
            entered.push_back(&contender);
            trials.push_back(std::move(trial));
        }
    }
    const std::vector<Rounds> figures = take_turns(c, trials, rounds);

    Result result{c, {}};
    const Checksum expected = trials.front().checksum();
    for (std::size_t i = 0; i < trials.size(); ++i) {
        const Team team = entered[i]->team;
        keep_best(result.teams[team], figures[i]);
        if ((team == Team::entt || team == Team::flecs) && !entered[i]->is_threaded_peer) {
            keep_best(result.serial_peer, figures[i]);
        }
        result.same_state &= trials[i].checksum() == expected;
    }
    return result;
}

} // namespace bench
