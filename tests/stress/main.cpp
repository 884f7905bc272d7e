#include "cli_checks.hpp"
#include "episode.hpp"
#include "replay.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>

#include <cstdio>
#include <random>

namespace stress {

namespace {

int run(const Options& options) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                    static_cast<std::size_t>(options.threads));
    Monitor monitor(options);
    Random random(options.seed);
    do {
        try {
            run_episode(monitor, options.threads, random.next());
            compare_replays(monitor, options.threads, random.next());
        } catch (const std::exception& error) {
            monitor.fail(std::string("unexpected exception: ") + error.what());
        }
    } while (!monitor.time_is_up());
    return monitor.finish();
}

} // namespace

} // namespace stress

int main(int argc, char** argv) try {
    stress::Options options{.threads = tbb::info::default_concurrency(),
                            .seed = std::random_device{}(),
                            .program = argv[0]};
    CLI::App app("Tests Weft's promises of safety and determinism on this machine. A seed repeats "
                 "each thread's operations, though not their interleaving.");
    app.add_option("--seconds", options.seconds, "How long to run (10)")
        ->transform(cli::between(0.0, 1e9));
    app.add_option("--threads", options.threads, "Plain threads, and as many for TBB (the cores)")
        ->transform(cli::between(1, 1024));
    app.add_option("--seed", options.seed, "Seed (random)")
        ->transform(cli::between<std::uint64_t>(0));
    app.add_option("--hang-seconds", options.hang_seconds, "Report a hang after this long (60)")
        ->transform(cli::between(1.0, 1e9));
    CLI11_PARSE(app, argc, argv);
    return stress::run(options);
} catch (const std::exception& error) {
    std::fprintf(stderr, "weft-stress: %s\n", error.what());
    return 1;
}
