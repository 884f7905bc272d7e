#include "mpi/support.hpp"

#include <fstream>
#include <unistd.h>

using namespace test;
namespace fs = std::filesystem;

TEST_CASE("a checkpoint is whole on all ranks or on none") {
    Ranks ranks(MPI_COMM_WORLD);
    const fs::path directory = // One for each rank, as on disks of their own.
        fs::temp_directory_path() / ("weft-checkpoint-" + std::to_string(getpid()));
    const auto file = [&](int number) {
        return directory / ("rank-" + std::to_string(ranks.rank()) + "-of-" +
                            std::to_string(ranks.size()) + '.' + std::to_string(number) + ".weft");
    };
    const auto files = [&] { return std::distance(fs::directory_iterator(directory), {}); };
    const bool culprit = ranks.rank() == last_rank(ranks);
    World world = shared_builder(ranks).build();
    World other = shared_builder(ranks).build();
    const auto load = [&] { weft::mpi::load(ranks, other, directory); };
    check_error(load, {"cannot load", "weft-checkpoint-"});

    deal(ranks, world, 100);
    weft::mpi::save(ranks, world, directory);
    haunt_next_rank(ranks, world);
    weft::mpi::save(ranks, world, directory);
    CHECK(files() == 1);
    const std::uint64_t saved = weft::hash(world);

    SECTION("it goes on as the original does, with the same global ids") {
        load();
        for (World* each : {&world, &other}) {
            deal(ranks, *each, 10);
            haunt_next_rank(ranks, *each);
        }
        CHECK(weft::hash(other) == weft::hash(world));
    }
    SECTION("one that a kill left on some ranks is passed over") {
        world.spawn(Number{});
        if (!culprit) {
            weft::save(world, file(3));
        }
        load();
        CHECK(weft::hash(other) == saved);
        weft::mpi::save(ranks, world, directory);
        CHECK(fs::exists(file(ranks.size() > 1 ? 4 : 3)));
        CHECK(files() == 1);
    }
    SECTION("a save that fails on one rank keeps the one before") {
        world.spawn(Number{});
        check_error([&] { weft::mpi::save(ranks, world, culprit ? file(2) : directory); },
                    {"rank-"});
        World unsavable = culprit ? shared_builder(ranks).resource<std::string>().build()
                                  : shared_builder(ranks).build();
        check_error([&] { weft::mpi::save(ranks, unsavable, directory); }, {"how to store"});
        CHECK(files() == 1);
        load();
        CHECK(weft::hash(other) == saved);
    }
    SECTION("a load that fails on one rank changes none") {
        const Entity entity = other.spawn(Number{});
        if (culprit) {
            fs::resize_file(file(2), 100);
        }
        check_error(load, {"truncated"});
        CHECK(handles(other.query().ids()) == std::vector{entity});
    }
    fs::remove_all(directory);
}
