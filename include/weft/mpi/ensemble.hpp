#pragma once

#include <weft/detail/sim/work.hpp>
#include <weft/mpi/ranks.hpp>

#include <cstdint>
#include <initializer_list>
#include <span>

namespace weft {

namespace detail {

/// `parameter_bytes` must be the same on all ranks.
void run_ensemble(mpi::Ranks& ranks, const Runs& runs, const Bytes& parameter_bytes,
                  const std::string& type,
                  const std::function<void(std::size_t number, Bytes& out)>& run,
                  const std::function<void(std::span<const std::byte>)>& read);

/// The parameters in a form that ranks can compare: with zeros for padding.
template <class Parameter>
Bytes comparable_bytes(const std::vector<Parameter>& parameters) {
    Bytes bytes;
    for (const Parameter& parameter : parameters) {
        Wire<Parameter>::put(parameter, bytes, HashedOrder::sorted);
    }
    if constexpr (Wire<Parameter>::is_plain) {
        const ValueMask mask = value_mask<Parameter>();
        for (std::size_t at = 0; !mask.empty() && at < bytes.size(); at += sizeof(Parameter)) {
            copy_masked(&bytes[at], &bytes[at], mask);
        }
    }
    return bytes;
}

} // namespace detail

namespace mpi {

/// Collective: calls `run(parameter, seed)` once for each pair, on some rank and thread, and
/// returns all the results to every rank, in order, seeds fastest. `run` builds and steps a world
/// of its own, and makes no collective call. A parameter and a result are values as for
/// `Ranks::gather`.
///
/// Throws RankError if the ranks' parameters or seeds differ, or in a job; or, naming the run, if
/// `run` throws.
template <class Parameters, class Seeds = std::initializer_list<std::uint64_t>, class Fn>
[[nodiscard]] auto ensemble(Ranks& ranks, const Parameters& parameters, const Seeds& seeds,
                            const Fn& run) {
    using Parameter = std::iter_value_t<decltype(std::begin(parameters))>;
    using Result =
        std::remove_cvref_t<std::invoke_result_t<const Fn&, const Parameter&, std::uint64_t>>;
    using Wire = detail::Wire<Result>;
    const std::vector<Parameter> values(std::begin(parameters), std::end(parameters));
    const std::vector<std::uint64_t> all_seeds(std::begin(seeds), std::end(seeds));
    const detail::Runs runs{values.size(), all_seeds};
    std::vector<Result> results;
    detail::run_ensemble(
        ranks, runs, detail::comparable_bytes(values), Wire::name(),
        [&](std::size_t n, detail::Bytes& out) {
            Wire::put(run(values[runs.parameter_of(n)], runs.seed_of(n)), out);
        },
        [&](std::span<const std::byte> in) { results.push_back(Wire::take(in)); });
    return results;
}

/// Collective: an ensemble of parameters that are listed in braces.
template <class Parameter, class Seeds = std::initializer_list<std::uint64_t>, class Fn>
[[nodiscard]] auto ensemble(Ranks& ranks, std::initializer_list<Parameter> parameters,
                            const Seeds& seeds, const Fn& run) {
    return ensemble(ranks, std::vector<Parameter>(parameters), seeds, run);
}

/// Collective: an ensemble with no parameter, which calls `run(seed)` once for each seed.
template <class Fn>
[[nodiscard]] auto ensemble(Ranks& ranks, std::span<const std::uint64_t> seeds, const Fn& run) {
    return ensemble(ranks, {0}, seeds, [&](int /*parameter*/, std::uint64_t seed) {
        return run(std::uint64_t{seed});
    });
}

} // namespace mpi
} // namespace weft
