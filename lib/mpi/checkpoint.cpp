// A checkpoint is a file for each rank, all with one number: rank-2-of-4.17.weft. Each new one
// takes a number above all that any rank can see, so the files of two attempts never pass for one
// set.

#include "io/decoding.hpp"
#include "mpi/collective_lock.hpp"

#include <weft/io/file.hpp>
#include <weft/mpi/checkpoint.hpp>

#include <algorithm>
#include <charconv>

namespace weft::mpi {
namespace {

namespace fs = std::filesystem;

/// One rank's files in a directory.
class CheckpointFiles {
public:
    CheckpointFiles(const Ranks& ranks, fs::path directory)
        : directory_(std::move(directory)), prefix_("rank-" + std::to_string(ranks.rank()) +
                                                    "-of-" + std::to_string(ranks.size()) + '.') {}

    [[nodiscard]] fs::path path(std::uint64_t number) const {
        return directory_ / (prefix_ + std::to_string(number) + ".weft");
    }

    [[nodiscard]] std::vector<std::uint64_t> numbers() const {
        std::vector<std::uint64_t> found;
        for (const fs::path& file : fs::directory_iterator(directory_)) {
            const std::string name = file.filename();
            std::uint64_t number = 0;
            if (name.starts_with(prefix_)) {
                std::from_chars(&name[prefix_.size()], name.data() + name.size(), number);
            }
            if (file == path(number)) {
                found.push_back(number);
            }
        }
        return found;
    }

    /// One that stays is only in the way.
    void remove(std::uint64_t number) const {
        std::error_code ignored;
        fs::remove(path(number), ignored);
    }

private:
    fs::path directory_;
    std::string prefix_;
};

} // namespace

void save(Ranks& ranks, const World& world, const fs::path& directory) {
    detail::Communicator& comm = detail::Communicator::of(ranks);
    comm.together([&] {
        const detail::CollectiveLock lock(comm, detail::Core::of(world), "save");
        comm.sync(lock.purpose());
        fs::create_directories(directory);
        const CheckpointFiles files(ranks, directory);
        const std::vector<std::uint64_t> old = files.numbers();
        const std::uint64_t number =
            1 + ranks.reduce(old.empty() ? 0 : std::ranges::max(old),
                             [](std::uint64_t a, std::uint64_t b) { return std::max(a, b); });
        try {
            weft::save(world, files.path(number));
            comm.sync("done with its file");
        } catch (...) {
            files.remove(number);
            throw;
        }
        std::ranges::for_each(old, [&](std::uint64_t before) { files.remove(before); });
    });
}

void load(Ranks& ranks, World& world, const fs::path& directory, const Conversions& conversions) {
    detail::Communicator& comm = detail::Communicator::of(ranks);
    comm.together([&] {
        const detail::CollectiveLock lock(comm, detail::Core::of(world), "load");
        comm.sync(lock.purpose());
        const CheckpointFiles files(ranks, directory);
        std::vector<std::uint64_t> whole =
            detail::while_reading("load " + directory.string(), [&] { return files.numbers(); });
        for (const std::vector<std::uint64_t>& theirs : ranks.gather(whole)) {
            std::erase_if(whole,
                          [&](auto number) { return std::ranges::count(theirs, number) == 0; });
        }
        if (whole.empty()) {
            throw Error("weft: cannot load " + directory.string() +
                        ": it has no whole checkpoint for " + std::to_string(ranks.size()) +
                        " ranks; one loads only on as many ranks as saved it");
        }
        const fs::path path = files.path(std::ranges::max(whole));
        const std::string title = "load " + path.string();
        std::optional<detail::Source> source;
        detail::while_reading(title, [&] { source.emplace(path); });
        detail::load_from(world, *source, title, conversions, detail::Checksums::checked,
                          [&] { comm.sync("ready to load"); });
    });
}

} // namespace weft::mpi
