#pragma once

/// \file
/// One model, run for many parameters and seeds.

#include <weft/detail/sim/work.hpp>
#include <weft/error.hpp>

#include <exception>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <type_traits>
#include <vector>

namespace weft {

/// Calls `run(parameter, seed)` for each pair, in parallel on the caller's TBB arena. Returns a
/// std::vector of the results, in order, seeds fastest. `run` builds and steps a world of its own.
///
/// Throws Error in a closure, a job or `edit`. If runs throw, the Error names the first of them,
/// and has its exception nested; `try_sweep` gives the results of the others.
template <class Parameters, class Seeds = std::initializer_list<std::uint64_t>, class Fn>
[[nodiscard]] auto sweep(const Parameters& parameters, const Seeds& seeds, const Fn& run) {
    using Parameter = std::iter_value_t<decltype(std::begin(parameters))>;
    using Result =
        std::remove_cvref_t<std::invoke_result_t<const Fn&, const Parameter&, std::uint64_t>>;
    static_assert(!std::is_void_v<Result>, "weft: a run of a sweep must return its result");

    detail::require_free_to_run("sweep");
    const std::vector<Parameter> values(std::begin(parameters), std::end(parameters));
    const std::vector<std::uint64_t> all_seeds(std::begin(seeds), std::end(seeds));
    const detail::Runs runs{values.size(), all_seeds};
    std::vector<std::optional<Result>> places(runs.size());
    detail::run_in_parallel(runs, 0, 1, [&](std::size_t n) {
        places[n].emplace(run(values[runs.parameter_of(n)], runs.seed_of(n)));
    });

    std::vector<Result> results;
    results.reserve(places.size());
    for (std::optional<Result>& place : places) {
        results.push_back(std::move(*place));
    }
    return results;
}

/// As the other `sweep`, for parameters that are listed in braces.
template <class Parameter, class Seeds = std::initializer_list<std::uint64_t>, class Fn>
[[nodiscard]] auto sweep(std::initializer_list<Parameter> parameters, const Seeds& seeds,
                         const Fn& run) {
    return sweep(std::vector<Parameter>(parameters), seeds, run);
}

/// What one run of `try_sweep` has come to.
template <class Result>
struct Outcome {
    std::optional<Result> result;           ///< Nothing if the run has thrown.
    std::string error = {};                 ///< If so, the message of its exception,
    std::exception_ptr exception = nullptr; ///< and that itself.
};

/// As `sweep`, but it returns an Outcome for each run, so one that throws spoils no other.
template <class Parameters, class Seeds = std::initializer_list<std::uint64_t>, class Fn>
[[nodiscard]] auto try_sweep(const Parameters& parameters, const Seeds& seeds, const Fn& run) {
    return sweep(parameters, seeds, [&](const auto& parameter, std::uint64_t seed) {
        using Own = Outcome<std::remove_cvref_t<decltype(run(parameter, seed))>>;
        try {
            return Own{run(parameter, seed)};
        } catch (const std::exception& error) {
            return Own{std::nullopt, error.what(), std::current_exception()};
        } catch (...) {
            return Own{std::nullopt, "it threw something that is no std::exception",
                       std::current_exception()};
        }
    });
}

/// As the other `try_sweep`, for parameters that are listed in braces.
template <class Parameter, class Seeds = std::initializer_list<std::uint64_t>, class Fn>
[[nodiscard]] auto try_sweep(std::initializer_list<Parameter> parameters, const Seeds& seeds,
                             const Fn& run) {
    return try_sweep(std::vector<Parameter>(parameters), seeds, run);
}

} // namespace weft
