#include "report.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>

namespace bench {

namespace {

std::optional<double> time_of(const Result& result, Team team) {
    const auto found = result.seconds.find(team);
    return found != result.seconds.end() ? std::optional(found->second) : std::nullopt;
}

void print_time(std::optional<double> seconds) {
    if (!seconds) {
        std::printf(" %10s", "-");
    } else if (*seconds < 1e-6) {
        std::printf(" %7.1f ns", *seconds * 1e9);
    } else if (*seconds < 1e-4) {
        std::printf(" %7.2f us", *seconds * 1e6);
    } else {
        std::printf(" %7.3f ms", *seconds * 1e3);
    }
}

} // namespace

void print_heading() {
    std::printf("Each ratio is the other's time over Weft's: above 1, Weft is ahead.\n\n");
    std::printf("%-16s %10s %10s %10s %10s %10s %9s %7s %7s %5s\n", "case", "Weft", "1 thread",
                "arrays", "EnTT", "flecs", "1 thread", "arrays", "peer", "must");
}

void print_row(const Case& c, const Result& result) {
    std::printf("%-16s", c.name.c_str());
    for (const Team team : {Team::weft, Team::weft_alone, Team::plain, Team::entt, Team::flecs}) {
        print_time(time_of(result, team));
    }
    const double weft = result.seconds.at(Team::weft);
    std::printf(" %9.2f %7.2f", result.seconds.at(Team::weft_alone) / weft,
                result.seconds.at(Team::plain) / weft);

    const std::optional<double> entt = time_of(result, Team::entt);
    const std::optional<double> flecs = time_of(result, Team::flecs);
    if (const std::optional<double> peer =
            entt && flecs ? std::min(entt, flecs) : std::max(entt, flecs)) {
        std::printf(" %7.2f", *peer / weft);
        if (c.must > 0) {
            std::printf(" %5.1f%s", c.must, *peer / weft < c.must ? " missed" : "");
        }
    }
    std::printf("%s\n", result.same_state ? "" : "  THE CONTENDERS END IN DIFFERENT STATES");
    std::fflush(stdout);
}

} // namespace bench
