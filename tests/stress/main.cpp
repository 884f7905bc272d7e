#include "copying.hpp"
#include "episode.hpp"
#include "inspecting.hpp"
#include "operating.hpp"
#include "program.hpp"
#include "replay.hpp"
#include "resuming.hpp"

#include "exec/fast_paths.hpp"

#include <random>

namespace stress {

namespace {

void check_random_programs(Monitor& monitor, int threads, Random& random) {
    for (int i = 0; i < 4; ++i) {
        for (const std::string& fault :
             {check_resuming(random.next(), threads), check_frame_cuts(random.next(), threads)}) {
            if (!fault.empty()) {
                monitor.fail("determinism: " + fault);
            }
            monitor.count_operation();
        }
    }
#ifdef WEFT_STRESS_INSPECTOR
    if (const std::string fault = check_inspecting(random.next(), threads); !fault.empty()) {
        monitor.fail("inspector: " + fault);
    }
#endif
}

int run(const Options& options) {
    Monitor monitor(options);
    Random random(options.seed);
    // In turn, a world's bias changes hands at each call, or often, or as usual; or there is none.
    const std::array<std::uint32_t, 4> streaks{1, 0, 16, weft::detail::FastPaths{}.bias_streak};
    std::size_t round = 0;
    do {
        weft::detail::fast_paths_of_new_worlds.bias_streak = streaks[round++ % streaks.size()];
        try {
            run_episode(monitor, options.threads, random.next());
            compare_replays(monitor, options.threads, random.next());
            run_copying_episode(monitor, options.threads, random.next());
            run_operating_episode(monitor, options.threads, random.next());
            check_random_programs(monitor, options.threads, random);
        } catch (const std::exception& error) {
            monitor.fail(std::string("unexpected exception: ") + error.what());
        }
    } while (!monitor.time_is_up());
    return monitor.finish();
}

} // namespace

} // namespace stress

int main(int argc, char** argv) {
    stress::Options options{.seed = std::random_device{}(), .program = argv[0]};
    example::Program program(
        "weft-stress", "Tests Weft's promises of safety and determinism on this machine, with as "
                       "many plain threads as TBB threads. A seed repeats each thread's "
                       "operations, though not their interleaving.");
    program.number("--seconds", options.seconds, "How long to run", 0, 1e9);
    program.number("--seed", options.seed, "Seed; random by default");
    program.number("--hang-seconds", options.hang_seconds, "Report a hang after this long", 1, 1e9);

    int verdict = 0;
    const int status = program.run(argc, argv, [&] {
        options.threads = program.threads();
        verdict = stress::run(options);
    });
    return status != 0 ? status : verdict;
}
