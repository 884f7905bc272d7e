#include "pass/closure_ranges.hpp"
#include "world/core.hpp"

#include <weft/detail/index_stamp.hpp>
#include <weft/detail/sim/work.hpp>

namespace weft::detail {

namespace {

std::string name_of_run(const Runs& runs, std::size_t number) {
    const std::string parameter = "parameter number " + std::to_string(runs.parameter_of(number));
    return "the run with " + (runs.parameters > 1 ? parameter + " and " : "") + "seed " +
           std::to_string(runs.seed_of(number));
}

} // namespace

void for_measured_ranges(std::size_t count, void (*loop)(const void*, std::size_t, std::size_t),
                         const void* body) {
    run_closure_ranges(count, [&](Range range) { loop(body, range.begin, range.end); });
}

void IndexStamp::stamp() noexcept {
    static std::atomic<std::uint64_t> builds = 0;
    build_ = Build{++builds};
    is_stale_ = false;
}

void IndexStamp::throw_stale() {
    throw Error(
        "weft: a restore or load has left this Grid or GroupBy with entities of another time; "
        "build it again before it is used: put its index step before its readers, and not under "
        "every or when");
}

void IndexStamp::throw_unbuilt() {
    throw Error("weft: this Grid or GroupBy was never built, so a search would find nothing; call "
                "its build first, or put its index step before its readers");
}

void require_free_to_run(const char* call) {
    if (Threads().current().holds_claim()) {
        throw Error(std::string("weft: ") + call +
                    " was called in a closure, in a frame or in edit, where its runs could not "
                    "step their own worlds; call it outside");
    }
}

void run_in_parallel(const Runs& runs, std::size_t first, std::size_t stride,
                     void (*run)(const void*, std::size_t), const void* body) {
    // Runs before a failed one still go on, so that the error is the same on any thread count.
    std::atomic<std::size_t> first_failed = runs.size();
    std::exception_ptr error;
    std::mutex mutex;
    const std::size_t count = divide_up(runs.size() - std::min(first, runs.size()), stride);
    Workers(std::nullopt).parallel_for(count, [&](std::size_t i) {
        const std::size_t number = first + i * stride;
        try {
            if (number < first_failed) {
                Workers::isolate([&] { run(body, number); });
            }
        } catch (...) {
            const std::lock_guard lock(mutex);
            if (number < first_failed) {
                first_failed = number;
                error = std::current_exception();
            }
        }
    });
    try {
        if (error) {
            std::rethrow_exception(error);
        }
    } catch (const std::exception& cause) {
        std::throw_with_nested(
            Error("weft: " + name_of_run(runs, first_failed) + " threw: " + cause.what()));
    }
}

} // namespace weft::detail
