#include "exec/workers.hpp"
#include "io/manifest.hpp"
#include "mpi/communicator.hpp"
#include "world/thread_state.hpp"

#include <weft/mpi/ensemble.hpp>

namespace weft::detail {
namespace {

using Run = std::function<void(std::uint64_t, Bytes&)>;

void run_naming_seed(const Run& run, std::uint64_t seed, Bytes& result) try {
    run(seed, result);
} catch (const std::exception& error) {
    std::throw_with_nested(
        Error("weft: the run with seed " + std::to_string(seed) + " threw: " + error.what()));
}

/// The results of every `stride`-th seed from `first` on, each after its length.
Bytes run_share(std::span<const std::uint64_t> seeds, std::size_t first, std::size_t stride,
                const Run& run) {
    std::vector<Bytes> results(divide_up(seeds.size() - std::min(first, seeds.size()), stride));
    std::vector<FirstError> errors(results.size());
    Workers(std::nullopt).parallel_for(results.size(), [&](std::size_t i) {
        errors[i].attempt([&] { run_naming_seed(run, seeds[first + i * stride], results[i]); });
    });
    std::ranges::for_each(errors, &FirstError::rethrow); // The same one on any thread count.
    Bytes all;
    for (const Bytes& result : results) {
        Wire<std::size_t>::put(result.size(), all);
        all.insert(all.end(), result.begin(), result.end());
    }
    return all;
}

} // namespace

void run_ensemble(mpi::Ranks& ranks, std::span<const std::uint64_t> seeds, const std::string& type,
                  const Run& run, const std::function<void(std::span<const std::byte>)>& read) {
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        if (Threads().current().holds_claim()) {
            throw Error("weft: ensemble was called in a frame or in edit, where its runs could "
                        "not step their own worlds; call it outside");
        }
        // Before the work, which may be long.
        comm.sync("running an ensemble\nthe type " + type + '\n' + std::to_string(seeds.size()) +
                  " seeds that hash to " + std::to_string(hash_bytes(std::as_bytes(seeds))));
        const Messages shares =
            comm.gather("done with its seeds", run_share(seeds, comm.home(), comm.size(), run));
        std::vector<std::span<const std::byte>> rests(shares.begin(), shares.end());
        for (std::size_t i = 0; i < seeds.size(); ++i) {
            std::span<const std::byte>& rest = rests[i % rests.size()];
            const std::size_t length = Wire<std::size_t>::take(rest);
            read(std::exchange(rest, rest.subspan(length)).first(length));
        }
    });
}

} // namespace weft::detail
