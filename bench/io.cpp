// Times snapshots beside memcpy, and files beside raw reads and writes of as many bytes. A type
// with a string and a vector is timed beside the same type through cereal.

#include "model.hpp"
#include "program.hpp"
#include "side_by_side.hpp"

#include <weft/bulk.hpp>
#include <weft/io.hpp>

#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace bench {

namespace {

void require(bool succeeded, const std::string& path) {
    if (!succeeded) {
        throw std::system_error(errno, std::generic_category(), path);
    }
}

void transfer_raw(const std::string& path, std::span<std::byte> bytes, bool writes) {
    const int file = writes ? open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666)
                            : open(path.c_str(), O_RDONLY);
    require(file >= 0, path);
    const ssize_t done =
        writes ? write(file, bytes.data(), bytes.size()) : read(file, bytes.data(), bytes.size());
    require(done == std::ssize(bytes) && (!writes || fsync(file) == 0) && close(file) == 0, path);
}

void run(std::size_t entities, int rounds, const std::string& path) {
    weft::Builder builder;
    builder.with<Pos>("pos").with<Vel>("vel").with<Health>("health");
    weft::World world = builder.build();
    weft::spawn_n(world, entities, [](std::size_t i) {
        return std::tuple{pos_of(i), vel_of(i), health_of(i)};
    });
    const std::uint64_t hash = weft::hash(world);

    weft::Snapshot snapshot = weft::snapshot(world);
    std::vector<std::byte> from(snapshot.bytes(), std::byte{1});
    std::vector<std::byte> to(from.size());
    const Action copy = [&] { std::memcpy(to.data(), from.data(), from.size()); };
    weft::save(world, path);
    const std::span raw =
        std::span(from).first(std::min(from.size(), std::filesystem::file_size(path)));

    std::printf("%zu entities: a snapshot of %zu bytes, a file of %zu\n", entities, from.size(),
                raw.size());
    compare(
        "snapshot", "memcpy", 10 * rounds, [&] { weft::snapshot(world, snapshot); }, copy);
    compare(
        "restore", "memcpy", 10 * rounds, [&] { weft::restore(world, snapshot); }, copy);
    compare(
        "hash", "memcpy", 10 * rounds, [&] { static_cast<void>(weft::hash(world)); }, copy);
    compare(
        "save", "write and fsync", rounds, [&] { weft::save(world, path); },
        [&] { transfer_raw(path + ".raw", raw, true); });
    const Action load = [&] { weft::load(world, path); };
    compare("load", "read into new memory", rounds, load, [&] {
        const std::unique_ptr<void, void (*)(void*)> memory(std::malloc(raw.size()), std::free);
        transfer_raw(path + ".raw", {static_cast<std::byte*>(memory.get()), raw.size()}, false);
    });
    compare("load", "read into memory used before", rounds, load,
            [&] { transfer_raw(path + ".raw", raw, false); });

    std::filesystem::remove(path);
    std::filesystem::remove(path + ".raw");
    if (weft::hash(world) != hash) {
        throw std::logic_error("the world did not come back as it was");
    }
}

struct Unit {
    template <class Archive>
    void serialize(Archive& archive) {
        archive(at.x, at.y, at.z, name, cargo);
    }

    Pos at;
    std::string name;
    std::vector<std::int32_t> cargo;
};

/// A world of units, and each call that is timed on it.
struct Army {
    Army(const weft::Builder& builder, std::size_t entities, std::string file)
        : world(builder.build()), path(std::move(file)) {
        weft::spawn_n(world, entities, [](std::size_t i) {
            return Unit{pos_of(i), name_of(i).text, std::vector<std::int32_t>(i % 8, 1)};
        });
        snapshot = weft::snapshot(world);
    }

    std::vector<std::pair<const char*, Action>> calls() {
        return {{"snapshot", [this] { weft::snapshot(world, snapshot); }},
                {"restore", [this] { weft::restore(world, snapshot); }},
                {"hash", [this] { static_cast<void>(weft::hash(world)); }},
                {"save", [this] { weft::save(world, path); }},
                {"load", [this] { weft::load(world, path); }}};
    }

    weft::World world;
    std::string path;
    weft::Snapshot snapshot;
};

void run_with_containers(std::size_t entities, int rounds, const std::string& path) {
    Army ours(weft::Builder().with<Unit>("unit"), entities, path);
    Army theirs(weft::Builder().with<Unit>("unit", weft::serialized), entities, path + ".cereal");
    std::printf("%zu entities with a string and a vector\n", entities);
    const auto through_cereal = theirs.calls();
    for (std::size_t i = 0; const auto& [name, call] : ours.calls()) {
        compare(name, "through cereal", rounds, call, through_cereal[i++].second);
    }
    std::filesystem::remove(ours.path);
    std::filesystem::remove(theirs.path);
}

} // namespace

} // namespace bench

int main(int argc, char** argv) {
    int rounds = 11;
    std::size_t entities = 1'000'000;
    example::Program program("weft-bench-io", "Times snapshots and files, in the current folder. A "
                                              "ratio is Weft's time over the yardstick's.");
    program.number("--rounds", rounds, "Timed rounds", 1, 10'000);
    program.number("--entities", entities, "In the large world; the small one has a hundredth",
                   10'000, 30'000'000);
    return program.run(argc, argv, [&] {
        const std::string path = "weft-bench-io." + std::to_string(getpid());
        bench::run(entities / 100, rounds, path);
        bench::run(entities, rounds, path);
        bench::run_with_containers(entities / 10, rounds, path);
    });
}
