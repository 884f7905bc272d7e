#include "io/manifest.hpp"
#include "mpi/communicator.hpp"

#include <weft/mpi/ensemble.hpp>

namespace weft::detail {
namespace {

using Run = std::function<void(std::size_t, Bytes&)>;

/// The results of every `stride`-th run from `first` on, each after its length.
Bytes run_share(const Runs& runs, std::size_t first, std::size_t stride, const Run& run) {
    std::vector<Bytes> results(divide_up(runs.size() - std::min(first, runs.size()), stride));
    run_in_parallel(runs, first, stride,
                    [&](std::size_t number) { run(number, results[number / stride]); });
    Bytes all;
    for (const Bytes& result : results) {
        Wire<std::size_t>::put(result.size(), all);
        all.insert(all.end(), result.begin(), result.end());
    }
    return all;
}

std::string summary_of(std::size_t count, const char* what, std::span<const std::byte> bytes) {
    return std::to_string(count) + what + " that hash to " + std::to_string(hash_bytes(bytes));
}

} // namespace

void run_ensemble(mpi::Ranks& ranks, const Runs& runs, const Bytes& parameter_bytes,
                  const std::string& type, const Run& run,
                  const std::function<void(std::span<const std::byte>)>& read) {
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        require_free_to_run("ensemble");
        // Before the work, which may be long.
        comm.sync("running an ensemble\nthe type " + type + '\n' +
                  summary_of(runs.seeds.size(), " seeds", std::as_bytes(runs.seeds)) + '\n' +
                  summary_of(runs.parameters, " parameters", parameter_bytes));
        const Messages shares =
            comm.gather("done with its seeds", run_share(runs, comm.home(), comm.size(), run));
        std::vector<std::span<const std::byte>> rests(shares.begin(), shares.end());
        for (std::size_t i = 0; i < runs.size(); ++i) {
            std::span<const std::byte>& rest = rests[i % rests.size()];
            const std::size_t length = Wire<std::size_t>::take(rest);
            read(rest.first(length));
            rest = rest.subspan(length);
        }
    });
}

} // namespace weft::detail
