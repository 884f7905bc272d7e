#include "report.hpp"

#include <cstdlib>
#include <stdexcept>

namespace bench {

// The scale is logarithmic, so that twice and half look alike.
void draw_chart(const Run& run, const std::string& path) {
    std::string rows;
    int count = 0;
    for (const Result& result : run.results) {
        const bool repeats_a_case = result.of.is_everyday() && result.of.name.ends_with("_1m");
        if (const auto ratio = result.ratio(result.best_peer()); ratio && !repeats_a_case) {
            rows += format("%d %s %g %g %g\n", count++, result.of.name.c_str(), ratio->median,
                           ratio->low, ratio->high);
        }
    }
    const std::string script =
        format("set terminal svg size 720,%d noenhanced font 'sans-serif,12' background 'white'\n"
               "set title \"The best peer's cost over Weft's, on up to %d threads\"\n"
               "set yrange [%d:-1]\n",
               20 * count + 120, run.threads, count) +
        "$ratios << END\n" + (count > 0 ? rows : "0 none 1 1 1\n") + R"(END
        set xlabel 'Lines span the middle half of the rounds'
        set logscale x 2; set xrange [0.125:32]; set grid x; set ytics scale 0; unset key
        plot $ratios using 3:1:(1):3:($1 - 0.35):($1 + 0.35):($3 < 1 ? 0xe8a04c : 0x5b9bd5):ytic(strcol(2)) \
                 with boxxyerror fill solid linecolor rgb variable, \
             $ratios using 4:1:($5 - $4):(0) with vectors nohead linecolor 'black', \
             $ratios using ($5 > 1 ? $5 : 1):1:(sprintf('%.2f', $3)) with labels left offset 0.5,0
)";
    // So that the shell reads no meaning into the name. No other thread reads the environment.
    setenv("WEFT_CHART", path.c_str(), 1); // NOLINT(concurrency-mt-unsafe)
    std::FILE* const gnuplot = popen("gnuplot > \"$WEFT_CHART\"", "w");
    if (gnuplot == nullptr || std::fputs(script.c_str(), gnuplot) < 0 || pclose(gnuplot) != 0) {
        throw std::runtime_error("gnuplot could not draw " + path);
    }
}

} // namespace bench
