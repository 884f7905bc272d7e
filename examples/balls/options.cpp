#include "balls/options.hpp"

#include "balls/model.hpp"
#include "cli_checks.hpp"

#include <oneapi/tbb/info.h>

namespace balls {

std::variant<Options, int> parse_options(int argc, char** argv) {
    Options options;
    options.threads = tbb::info::default_concurrency();

    CLI::App app("Bouncing balls on Weft. A left click adds one and a right click ten; the middle "
                 "button removes those near the pointer. Escape quits.");
    app.option_defaults()->always_capture_default();
    app.add_option("--balls", options.balls, "Balls at the start")
        ->transform(cli::between<std::size_t>(0, 100'000'000));
    app.add_option("--frames", options.frames, "Stop after this many (headless: 600)")
        ->transform(cli::between<std::size_t>(0));
    app.add_option("--seed", options.seed, "Seed for places, speeds and colours")
        ->transform(cli::between<std::uint64_t>(0));
    app.add_option("--threads", options.threads, "Threads")
        ->transform(cli::between(1, weft::max_threads));
    app.add_option("--radius", options.radius, "Radius of a ball, in pixels")
        ->transform(cli::between(0.1F, height / 2.0F));
    app.add_flag("--headless", options.headless, "No window; 1/60 s a frame, at full speed");
    app.add_option("--screenshot", options.screenshot, "Save the last frame")
        ->type_name("FILE.bmp");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error);
    }
    return options;
}

} // namespace balls
