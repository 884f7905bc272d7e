#include "balls/options.hpp"

#include "cli_checks.hpp"

#include <oneapi/tbb/info.h>

namespace balls {

std::variant<Options, int> parse_options(int argc, char** argv) {
    Options options;
    options.threads = tbb::info::default_concurrency();

    CLI::App app("Bouncing balls on Weft. A left click adds one and a right click ten, of the kind "
                 "chosen with 1 to 4; the middle button removes those near the pointer. Space "
                 "pauses, H hides the overlay, and Escape quits.");
    app.option_defaults()->always_capture_default();
    const auto add_count = [&](const char* name, std::size_t& count, const char* meaning) {
        app.add_option(name, count, meaning)->transform(cli::between<std::size_t>(0, 100'000'000));
    };
    add_count("--balls", options.balls[Kind::plain], "Plain balls at the start");
    add_count("--fixed", options.balls[Kind::fixed], "Balls that stay where they are");
    add_count("--dividing", options.balls[Kind::dividing], "Balls that add one at each bounce");
    add_count("--transient", options.balls[Kind::transient], "Balls that last 2 to 5 seconds");
    add_count("--cap", options.rules.cap, "No ball divides while there are this many");
    app.add_option("--frames", options.frames, "Stop after this many (headless: 600)")
        ->transform(cli::between<std::size_t>(0));
    app.add_option("--seed", options.rules.seed, "Seed for places, speeds and colours")
        ->transform(cli::between<std::uint64_t>(0));
    app.add_option("--threads", options.threads, "Threads")
        ->transform(cli::between(1, weft::max_threads));
    app.add_option("--radius", options.rules.radius, "Radius of a ball, in pixels")
        ->transform(cli::between(0.1F, height / 2.0F));
    app.add_flag("--headless", options.headless, "No window; 1/60 s a frame, at full speed");
    app.add_flag("--draw", options.draw, "Headless, draw each frame with the software renderer");
    app.add_flag("--overlay", options.overlay, "Headless, draw the overlay too");
    app.add_option("--screenshot", options.screenshot, "Save the last frame")
        ->type_name("FILE.bmp");
    app.add_option("--trace", options.trace, "Save a trace for Perfetto")->type_name("FILE.json");
    app.add_option("--graph", options.graph, "Save the schedule for Graphviz")
        ->type_name("FILE.dot");

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error);
    }
    return options;
}

} // namespace balls
