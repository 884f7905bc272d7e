#pragma once

#include <weft/mpi/ranks.hpp>

#include <cstdint>
#include <span>

namespace weft {

namespace detail {
void run_ensemble(mpi::Ranks& ranks, std::span<const std::uint64_t> seeds, const std::string& type,
                  const std::function<void(std::uint64_t seed, Bytes& out)>& run,
                  const std::function<void(std::span<const std::byte>)>& read);
} // namespace detail

namespace mpi {

/// Collective: calls `run(seed)` once for each seed, on some rank and thread, and returns all the
/// results to every rank, in the order of the seeds. `run` builds and steps a world of its own, and
/// makes no collective call. Its result is a value as for `Ranks::gather`.
///
/// Throws RankError if the ranks' seeds differ, or in a job; or, naming the seed, if
/// `run` throws.
template <class Fn>
[[nodiscard]] auto ensemble(Ranks& ranks, std::span<const std::uint64_t> seeds, const Fn& run) {
    using Result = std::remove_cvref_t<std::invoke_result_t<const Fn&, std::uint64_t>>;
    using Wire = detail::Wire<Result>;
    std::vector<Result> results;
    detail::run_ensemble(
        ranks, seeds, Wire::name(),
        [&](std::uint64_t seed, detail::Bytes& out) { Wire::put(run(seed), out); },
        [&](std::span<const std::byte> in) { results.push_back(Wire::take(in)); });
    return results;
}

} // namespace mpi
} // namespace weft
