#include "report.hpp"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

constexpr int chart_width = 720;
constexpr int chart_top = 52;
constexpr int row_height = 20;
constexpr double lowest_ratio = 1.0 / 16;
constexpr double highest_ratio = 8;

/// The scale is logarithmic, so that twice and half look alike.
double x_of(double ratio) {
    return 130 + 540 * std::log(std::clamp(ratio, lowest_ratio, highest_ratio) / lowest_ratio) /
                     std::log(highest_ratio / lowest_ratio);
}

std::string label(double x, int y, const char* anchor, const std::string& text) {
    return format(R"(<text x="%.1f" y="%d" text-anchor="%s">%s</text>)"
                  "\n",
                  x, y, anchor, text.c_str());
}

std::string stroke(double x1, int y1, double x2, int y2, const char* colour) {
    return format(R"(<line x1="%.1f" y1="%d" x2="%.1f" y2="%d" stroke="%s"/>)"
                  "\n",
                  x1, y1, x2, y2, colour);
}

std::string ratio_bar(const std::string& name, const Spread& ratio, int y) {
    const auto [left, right] = std::minmax({x_of(1), x_of(ratio.median)});
    return label(120, y + 14, "end", name) +
           format(R"(<rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/>)"
                  "\n",
                  left, y + 3, right - left, ratio.median >= 1 ? "#5b9bd5" : "#e8a04c") +
           stroke(x_of(ratio.low), y + 10, x_of(ratio.high), y + 10, "#222") +
           label(std::max(x_of(1), x_of(ratio.high)) + 6, y + 14, "start",
                 format("%.2f", ratio.median));
}

} // namespace

std::string as_chart(const Run& run) {
    std::string bars;
    int y = chart_top;
    for (const Result& result : run.results) {
        const bool repeats_a_case = result.of.is_everyday() && result.of.name.ends_with("_1m");
        if (const auto ratio = result.ratio(result.best_peer()); ratio && !repeats_a_case) {
            bars += ratio_bar(result.of.name, *ratio, y);
            y += row_height;
        }
    }
    std::string axis;
    for (const double mark : {0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0}) {
        axis += stroke(x_of(mark), chart_top, x_of(mark), y, mark == 1 ? "#222" : "#ddd") +
                label(x_of(mark), chart_top - 6, "middle", format("%g", mark));
    }
    const std::string title =
        bars.empty()
            ? "No peer was there to compare with"
            : format("The best peer's cost over Weft's, on up to %d threads. Lines span the "
                     "middle half of the rounds.",
                     run.threads);
    return format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" )"
                  R"(font-family="sans-serif" font-size="12" fill="#222">)"
                  "\n"
                  R"(<rect width="100%%" height="100%%" fill="white"/>)"
                  "\n",
                  chart_width, y + 12) +
           label(chart_width / 2.0, 20, "middle", title) + axis + bars + "</svg>\n";
}

} // namespace bench
