#include "report.hpp"

namespace bench {
namespace {

std::string figure_of(const Result& result, Team team) {
    if (!result.teams.contains(team)) {
        return "";
    }
    const double value = Spread(result.teams.at(team)).median;
    return result.of.work == Work::memory ? format("%.1f B", value)
           : value < 1e-6                 ? format("%.0f ns", value * 1e9)
           : value < 1e-4                 ? format("%.2f us", value * 1e6)
           : value < 0.1                  ? format("%.2f ms", value * 1e3)
                                          : format("%.2f s", value);
}

/// With a mark if it is below the bar.
std::string short_ratio(const std::optional<Spread>& ratio, double bar) {
    return ratio ? format("%.2f%s", ratio->median, ratio->median < bar ? " !" : "") : "";
}

std::string bar_of(double bar) {
    return bar > 0 ? format("%g", bar) : "";
}

void print_line(const std::vector<std::string>& cells, const std::vector<int>& widths) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
        std::printf("| %-*s ", widths[std::min(i, widths.size() - 1)], cells[i].c_str());
    }
    std::puts("|");
    std::fflush(stdout);
}

void print_heading(const std::vector<std::string>& cells, const std::vector<int>& widths) {
    std::puts("");
    print_line(cells, widths);
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const int width = widths[std::min(i, widths.size() - 1)];
        std::printf("|%s", std::string(static_cast<std::size_t>(width) + 2, '-').c_str());
    }
    std::puts("|");
}

const std::vector case_widths{19, 8, 8, 8, 9, 14, 4, 4, 6, 8, 8};
const std::vector check_widths{28, 51, 7, 14, 7, 8};

} // namespace

void print_case_heading(int threads) {
    std::printf("\nOn %d threads. Each ratio is the other's figure over Weft's: above 1, Weft is "
                "ahead.\nA ! marks one that misses its bar.\n",
                threads);
    print_heading({"Case", "Weft", "EnTT", "flecs", "Best peer", "Middle half", "Must", "Goal",
                   "Arrays", "1 thread", "All on 1"},
                  case_widths);
}

void print_case(const Result& result, int threads) {
    const Bars& bars = result.of.bars;
    const std::optional<Spread> peer = result.ratio(result.best_peer());
    print_line({result.of.name, figure_of(result, Team::weft), figure_of(result, Team::entt),
                figure_of(result, Team::flecs), short_ratio(peer, bars.peer),
                peer ? format("%.2f to %.2f", peer->low, peer->high) : "", bar_of(bars.peer),
                bar_of(bars.goal), short_ratio(result.ratio(Team::plain), bars.arrays),
                short_ratio(result.ratio(Team::weft_alone), threads > 1 ? bars.one_thread : 0),
                short_ratio(result.ratio_on_one_thread(), 0)},
               case_widths);
}

void print_check_heading() {
    print_heading({"Check", "Ratio of", "Ratio", "Middle half", "At most", "At least"},
                  check_widths);
}

void print_check(const Check& check) {
    const Spread& ratio = check.ratio;
    const bool misses = (check.most > 0 && ratio.median > check.most) || ratio.median < check.least;
    print_line({check.name, check.meaning, format("%.3f%s", ratio.median, misses ? " !" : ""),
                format("%.3f to %.3f", ratio.low, ratio.high), bar_of(check.most),
                bar_of(check.least)},
               check_widths);
}

void print_scaling(const std::vector<Run>& runs) {
    std::puts("\nHow many times as fast as Weft on one thread:");
    std::vector<std::string> cells{"Case"};
    for (const Run& run : runs) {
        cells.push_back(format("%d threads", run.threads));
    }
    print_heading(cells, {19, 10});
    for (std::size_t i = 0; i < runs.front().results.size(); ++i) {
        cells = {runs.front().results[i].of.name};
        for (const Run& run : runs) {
            cells.push_back(short_ratio(run.results[i].ratio(Team::weft_alone), 0));
        }
        print_line(cells, {19, 10});
    }
}

} // namespace bench
