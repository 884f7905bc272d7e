#include "monitor.hpp"

#include "program.hpp"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace stress {

namespace {

constexpr std::uint64_t failures_shown = 20;
constexpr const char* clear_line = "\r\x1b[K";

void print_command(const char* lead, const Options& options) {
    std::printf("%s: %s --seconds %g --threads %d --seed %" PRIu64 "\n", lead,
                options.program.c_str(), options.seconds, options.threads, options.seed);
    std::fflush(stdout);
}

} // namespace

Monitor::Monitor(Options options)
    : options_(std::move(options)), on_terminal_(example::errors_go_to_terminal()) {
    print_command("Running", options_); // Now, since a crash would print nothing more.
    watchdog_ = test::JoiningThread([this] { watch(); });
}

void Monitor::fail(const std::string& what) {
    if (++failures_ <= failures_shown) {
        std::fprintf(stderr, "%sFAILED after %.1f s: %s\n", on_terminal_ ? clear_line : "",
                     elapsed(), what.c_str());
    }
}

int Monitor::finish() {
    finished_ = true;
    watchdog_.join();
    return print_verdict();
}

double Monitor::elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Monitor::watch() {
    // It counts ticks, not time, so that a suspended process does not look hung.
    constexpr std::chrono::duration<double> tick{0.1};
    double stalled = 0;
    for (std::uint64_t seen = 0; !finished_;) {
        std::this_thread::sleep_for(tick);
        const std::uint64_t now = operations_;
        stalled = std::exchange(seen, now) == now ? stalled + tick.count() : 0;
        if (stalled >= options_.hang_seconds) {
            fail("liveness: no operation has finished for " + std::to_string(int(stalled)) + " s");
            std::_Exit(print_verdict());
        }
        if (on_terminal_) {
            std::fprintf(stderr, "%s%.0f of %g s, %" PRIu64 " operations, %" PRIu64 " failures",
                         clear_line, elapsed(), options_.seconds, now, failures_.load());
        }
    }
}

int Monitor::print_verdict() {
    std::fputs(on_terminal_ ? clear_line : "", stderr);
    if (failures_ > 0) {
        print_command("To repeat", options_);
    }
    std::printf("operations=%" PRIu64 " failures=%" PRIu64 " seed=%" PRIu64 "\n",
                operations_.load(), failures_.load(), options_.seed);
    std::fflush(stdout);
    return failures_ > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace stress
