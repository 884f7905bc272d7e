// What more cores would give, estimated on one. See Rehearsal.

#include "exec/rehearsal.hpp"
#include "self_checks.hpp"
#include "weft_store.hpp"
#include "world/core.hpp"

namespace bench {

namespace {

using weft::detail::Rehearsal;
using namespace std::chrono_literals;

/// Its figure is the time that the case would take.
Trial rehearsed(const Case& c, std::size_t workers, std::chrono::microseconds fork) {
    const auto rehearsal = std::make_shared<Rehearsal>(workers, fork);
    Trial trial = weft_trial(c, std::nullopt);
    trial.gauge = [rehearsal](const std::function<void()>& work) {
        const weft::detail::ScopedValue scope(weft::detail::Workers::rehearsal, rehearsal.get());
        const auto before = rehearsal->saved();
        const double seconds = seconds_for(work);
        return seconds - std::chrono::duration<double>(rehearsal->saved() - before).count();
    };
    return trial;
}

} // namespace

std::vector<Check> check_many_cores(std::size_t entities, int rounds) {
    std::vector<Check> checks;
    for (const auto& [c, least] : {std::pair(Case{"churn", Work::churn, entities, 10, 1, {}}, 16.0),
                                   {Case{"staged", Work::staged, entities, 1, 1, {}}, 25.0},
                                   {Case{"seven_1m", Work::seven, entities, 10, 1, {}}, 35.0}}) {
        const std::vector<Rounds> times = take_turns(
            c, {weft_trial(c, 1), rehearsed(c, 16, 5us), rehearsed(c, 64, 15us)}, rounds);
        const std::string meaning = "one thread / an estimate, without contention";
        checks.push_back({c.name + " on 16 cores", meaning, Spread(times[0] / times[1]), 0});
        checks.push_back({c.name + " on 64 cores", meaning, Spread(times[0] / times[2]), 0, least});
    }
    return checks;
}

} // namespace bench
