#pragma once

// Parallel work that belongs to no pass.

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail {

/// Calls `loop` for ranges that cover 0 to `count` once, in parallel if their measured cost pays.
/// In a closure, job or `edit` of a world, it takes that world's threads.
void for_measured_ranges(std::size_t count,
                         void (*loop)(const void* body, std::size_t begin, std::size_t end),
                         const void* body);

/// The runs of a sweep or an ensemble: each parameter with each seed, seeds fastest.
struct Runs {
    [[nodiscard]] std::size_t size() const { return parameters * seeds.size(); }
    [[nodiscard]] std::size_t parameter_of(std::size_t run) const { return run / seeds.size(); }
    [[nodiscard]] std::uint64_t seed_of(std::size_t run) const { return seeds[run % seeds.size()]; }

    std::size_t parameters;
    std::span<const std::uint64_t> seeds;
};

/// Throws Error if the thread is in a closure, a frame or `edit`.
void require_free_to_run(const char* call);

/// Calls `run(body, n)` in parallel for each `stride`-th of the runs from `first` on. If any throw,
/// this throws an Error that names the first of them, with its exception nested.
void run_in_parallel(const Runs& runs, std::size_t first, std::size_t stride,
                     void (*run)(const void* body, std::size_t number), const void* body);

template <class Body>
void run_in_parallel(const Runs& runs, std::size_t first, std::size_t stride, const Body& body) {
    const auto run = [](const void* erased, std::size_t number) {
        (*static_cast<const Body*>(erased))(number);
    };
    run_in_parallel(runs, first, stride, run, &body);
}

} // namespace weft::detail
