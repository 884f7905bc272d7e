#include "harness.hpp"

#include <algorithm>
#include <chrono>

namespace bench {

namespace {

struct Entry {
    Team team;
    Trial trial;
    std::vector<double> times;
};

void run_round(const Case& c, Entry& entry) {
    for (int sample = 0; sample < c.samples; ++sample) {
        entry.trial.prepare();
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < c.runs; ++i) {
            entry.trial.run();
        }
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
        entry.times.push_back(took.count() / c.runs);
    }
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

} // namespace

Result measure(const Case& c, const std::vector<Contender>& contenders, int rounds) {
    std::vector<Entry> entries;
    for (const Contender& contender : contenders) {
        if (Trial trial = contender.enter(c); trial.run) {
            entries.push_back({contender.team, std::move(trial), {}});
            run_round(c, entries.back());
            entries.back().times.clear();
        }
    }
    for (int round = 0; round < rounds; ++round) {
        for (Entry& entry : entries) {
            run_round(c, entry);
        }
    }

    Result result;
    const Checksum expected = entries.front().trial.checksum();
    for (const Entry& entry : entries) {
        const double time = median(entry.times);
        double& best = result.seconds.try_emplace(entry.team, time).first->second;
        best = std::min(best, time);
        result.same_state &= entry.trial.checksum() == expected;
    }
    return result;
}

} // namespace bench
