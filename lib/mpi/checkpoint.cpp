// A checkpoint is a file for each rank, all with one number: rank-2-of-4.17.weft. Each new one
// takes a number above all that any rank can see, so the files of two attempts never pass for one
// set.

#include "io/decoding.hpp"
#include "mpi/link_settling.hpp"
#include "mpi/redistribution.hpp"
#include "support/utf8.hpp"

#include <weft/io/file.hpp>
#include <weft/mpi/checkpoint.hpp>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <set>

namespace weft::detail {
namespace {

namespace fs = std::filesystem;

/// A later one compares greater.
struct Checkpoint {
    std::uint64_t number = 0;
    int ranks = 0;

    [[nodiscard]] fs::path file(const fs::path& directory, int rank) const {
        return directory / ("rank-" + std::to_string(rank) + "-of-" + std::to_string(ranks) + '.' +
                            std::to_string(number) + ".weft");
    }

    friend auto operator<=>(const Checkpoint&, const Checkpoint&) = default;
};

/// For each checkpoint in a directory, the ranks whose files are there.
using Listing = std::map<Checkpoint, std::set<int>>;

Listing list_files(const fs::path& directory) {
    Listing found;
    for (const fs::path& file : fs::directory_iterator(directory)) {
        Checkpoint checkpoint;
        int rank = 0;
        const int fields = std::sscanf(to_utf8(file.filename()).c_str(), "rank-%9d-of-%9d.%" SCNu64,
                                       &rank, &checkpoint.ranks, &checkpoint.number);
        if (fields == 3 && rank >= 0 && rank < checkpoint.ranks &&
            file == checkpoint.file(directory, rank)) {
            found[checkpoint].insert(rank);
        }
    }
    return found;
}

/// Those of this many ranks, of which this rank sees its own file.
std::vector<std::uint64_t> own_numbers(const mpi::Ranks& ranks, const Listing& listing) {
    std::vector<std::uint64_t> numbers;
    for (const auto& [checkpoint, files] : listing) {
        if (checkpoint.ranks == ranks.size() && files.contains(ranks.rank())) {
            numbers.push_back(checkpoint.number);
        }
    }
    return numbers;
}

/// Collective. It has no ranks if there is none.
Checkpoint newest_of_these_ranks(mpi::Ranks& ranks, const Listing& listing) {
    std::vector<std::uint64_t> whole = own_numbers(ranks, listing);
    for (const std::vector<std::uint64_t>& theirs : ranks.gather(whole)) {
        std::erase_if(whole, [&](auto number) { return std::ranges::count(theirs, number) == 0; });
    }
    return whole.empty() ? Checkpoint{} : Checkpoint{whole.back(), ranks.size()};
}

/// Collective: the newest of any other number of ranks, whichever ranks see its files.
Checkpoint newest_of_any_ranks(mpi::Ranks& ranks, const Listing& listing) {
    std::vector<std::uint64_t> own;
    for (const auto& [checkpoint, files] : listing) {
        for (const int rank : checkpoint.ranks != ranks.size() ? files : std::set<int>()) {
            own.insert(own.end(),
                       {checkpoint.number, std::uint64_t(checkpoint.ranks), std::uint64_t(rank)});
        }
    }
    Listing all;
    for (const std::vector<std::uint64_t>& seen : ranks.gather(own)) {
        for (std::size_t i = 0; i < seen.size(); i += 3) {
            all[{seen[i], static_cast<int>(seen[i + 1])}].insert(static_cast<int>(seen[i + 2]));
        }
    }
    Checkpoint newest;
    for (const auto& [checkpoint, files] : all) {
        newest = std::ssize(files) == checkpoint.ranks ? checkpoint : newest;
    }
    return newest;
}

void load_own_file(Communicator& comm, World& world, const fs::path& path,
                   const Conversions& conversions) {
    const std::string title = "load " + to_utf8(path);
    const Source source = while_reading(title, [&] { return Source(path); });
    load_from(world, source, title, conversions, Checksums::checked,
              [&] { comm.sync("ready to load"); });
}

} // namespace

void load_checkpoint(mpi::Ranks& ranks, World& world, const fs::path& directory,
                     const Conversions& conversions,
                     const std::function<void(World&)>& distribute) {
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        const CollectiveLock lock(comm, Core::of(world), "load");
        comm.sync(lock.purpose() + (distribute ? "\na closure for another number of ranks" : ""));
        const std::string title = "load " + to_utf8(directory);
        const Listing listing = while_reading(title, [&] { return list_files(directory); });
        const Checkpoint same = newest_of_these_ranks(ranks, listing);
        const Checkpoint any = newest_of_any_ranks(ranks, listing);

        if (any.ranks > 0 && (same.ranks == 0 || any.number > same.number)) {
            if (!distribute) {
                throw Error("weft: cannot " + title + " on " + std::to_string(ranks.size()) +
                            " ranks: its newest checkpoint is of " + std::to_string(any.ranks) +
                            ", and so needs a closure that says where each entity goes");
            }
            std::vector<fs::path> files(static_cast<std::size_t>(any.ranks));
            std::ranges::generate(files,
                                  [&, rank = 0]() mutable { return any.file(directory, rank++); });
            load_on_other_ranks(ranks, world, files, conversions, distribute);
        } else if (same.ranks > 0) {
            load_own_file(comm, world, same.file(directory, ranks.rank()), conversions);
            if (!calls_of(conversions).empty()) { // A relation may have another name or value now.
                settle_links(comm, lock, lock.purpose());
            }
        } else {
            throw Error("weft: cannot " + title + ": it has no whole checkpoint");
        }
    });
}

} // namespace weft::detail

namespace weft::mpi {

void save(Ranks& ranks, const World& world, const std::filesystem::path& directory) {
    using namespace detail;
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        const CollectiveLock lock(comm, Core::of(world), "save");
        settle_links(comm, lock, lock.purpose());
        fs::create_directories(directory);
        const Listing old = list_files(directory);
        const std::uint64_t number =
            1 + std::ranges::max(ranks.gather(old.empty() ? 0 : old.rbegin()->first.number));
        const auto own_file = [&](std::uint64_t of) {
            return Checkpoint{of, ranks.size()}.file(directory, ranks.rank());
        };
        std::error_code ignored; // A file that stays is only in the way.
        try {
            weft::save(world, own_file(number));
            comm.sync("done with its file");
        } catch (...) {
            fs::remove(own_file(number), ignored);
            throw;
        }
        for (const std::uint64_t before : own_numbers(ranks, old)) {
            fs::remove(own_file(before), ignored);
        }
    });
}

void load(Ranks& ranks, World& world, const std::filesystem::path& directory,
          const Conversions& conversions) {
    detail::load_checkpoint(ranks, world, directory, conversions, nullptr);
}

} // namespace weft::mpi
