// Usage: scenes SCENE [ARGUMENT...]. Jobs that a script watches from outside.

#include <weft/mpi.hpp>

#include <csignal>
#include <cstdio>
#include <thread>

namespace {

using weft::mpi::Ranks;

/// Saving it kills the process on request.
struct Round {
    static inline bool is_fatal = false;

    template <class Archive>
    void serialize(Archive& archive) {
        if (is_fatal) {
            std::raise(SIGKILL);
        }
        archive(number);
    }

    int number = 1;
};

weft::World make_world(int entities) {
    weft::World world =
        weft::mpi::builder().threads(1).with<Round>("round", weft::serialized).build();
    for (int i = 0; i < entities; ++i) {
        world.spawn(Round{});
    }
    return world;
}

void die_while_saving(Ranks& ranks, const char* directory) {
    weft::World world = make_world(1000);
    weft::mpi::save(ranks, world, directory);
    if (ranks.rank() == 0) {
        std::puts("saved round 1");
        std::fflush(stdout);
    }
    world.iterate([](Round& round) { ++round.number; });
    Round::is_fatal = ranks.rank() == 1;
    weft::mpi::save(ranks, world, directory);
}

void load(Ranks& ranks, const char* directory) {
    weft::World world = make_world(0);
    weft::mpi::load(ranks, world, directory, [] { return 0; });
    const auto number = [](const Round& round) { return round.number; };
    const std::size_t count = ranks.count(world.query());
    const int sum = ranks.reduce(world.query(), 0, number, std::plus{});
    if (ranks.rank() == 0) {
        std::printf("%zu entities, all of round %g\n", count, sum / static_cast<double>(count));
    }
}

void repeat(Ranks& ranks, std::string_view call, int times) {
    weft::World world = make_world(10);
    const std::array neighbours{(ranks.rank() + 1) % ranks.size(),
                                (ranks.rank() + ranks.size() - 1) % ranks.size()};
    for (int i = 0; i < times; ++i) {
        if (call == "gather") {
            static_cast<void>(ranks.gather(i));
        } else if (call == "stay") {
            weft::mpi::migrate(ranks, world.query(), [&] { return ranks.rank(); });
            weft::mpi::refresh_ghosts(ranks, world.query(), [&] { return ranks.rank(); });
        } else if (call == "count") {
            static_cast<void>(ranks.count(world.query()));
        } else {
            weft::mpi::refresh_ghosts<Round>(ranks, world.query(), [&] { return neighbours; });
        }
    }
}

struct Next {
    double length = 1;
};

/// Each rank has a chain. With `crossing` links at its end to the start of the next rank's, those
/// entities swap ranks in each round. Prints the most bytes that a rank sends in one.
void trade_chain_ends(Ranks& ranks, std::uint64_t length, std::uint64_t crossing, int rounds) {
    using weft::mpi::GlobalId;
    weft::World world = weft::mpi::builder().threads(1).relation<Next>("next").build();
    const auto rank = static_cast<std::uint64_t>(ranks.rank());
    const auto size = static_cast<std::uint64_t>(ranks.size());
    std::vector<weft::mpi::GlobalLink<Next>> links;
    for (std::uint64_t id = rank * length; id < (rank + 1) * length; ++id) {
        world.spawn(GlobalId{id});
        if (id % length > 0) {
            links.push_back({{id - 1}, {id}});
        }
        if (id % length < crossing) {
            links.push_back({{id}, {(id + length) % (size * length)}});
        }
    }
    weft::mpi::link(ranks, world, links, [&](GlobalId id) { return id.value / length; });
    const std::uint64_t before = ranks.bytes_sent();
    for (int round = 0; round < rounds; ++round) {
        weft::mpi::migrate(ranks, world.query(), [&](const GlobalId& id) {
            return (id.value / length + (id.value % length < crossing && round % 2 == 0 ? 1 : 0)) %
                   size;
        });
        weft::mpi::refresh_ghosts(ranks, world.query(), [&] { return rank; });
    }
    const std::uint64_t most = std::ranges::max(ranks.gather(ranks.bytes_sent() - before));
    if (rank == 0) {
        std::printf("%s\n", std::to_string(most / std::uint64_t(std::max(rounds, 1))).c_str());
    }
}

/// As another library might: `MPI_Finalize` calls these in reverse order.
void call_at_finalize(MPI_Comm_delete_attr_function* callback, void* value) {
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, value);
}

void delete_ranks_at_finalize() {
    call_at_finalize(
        [](MPI_Comm, int, void*, void*) {
            std::puts("earlier");
            return MPI_SUCCESS;
        },
        nullptr);
    call_at_finalize(
        [](MPI_Comm, int, void* ranks, void*) {
            delete static_cast<Ranks*>(ranks);
            std::puts("deleted");
            return MPI_SUCCESS;
        },
        new Ranks(MPI_COMM_WORLD));
}

} // namespace

int main(int argc, char** argv) {
    const std::string_view scene = argc > 1 ? argv[1] : "";
    const char* const argument = argc > 2 ? argv[2] : "0";
    int level = scene == "thread-serialized" ? MPI_THREAD_SERIALIZED : MPI_THREAD_FUNNELED;
    MPI_Init_thread(&argc, &argv, scene == "single" ? MPI_THREAD_SINGLE : level, &level);
    if (scene == "finalize") {
        delete_ranks_at_finalize();
    } else if (auto ranks = std::make_unique<Ranks>(MPI_COMM_WORLD); scene.starts_with("thread")) {
        std::thread([&] { ranks.reset(); }).join();
    } else if (scene == "kill") {
        die_while_saving(*ranks, argument);
    } else if (scene == "chains" && argc == 5) {
        trade_chain_ends(*ranks, std::stoull(argv[3]), std::stoull(argv[4]), std::stoi(argument));
    } else if (scene == "load") {
        load(*ranks, argument);
    } else {
        repeat(*ranks, scene, std::stoi(argument));
    }
    MPI_Finalize();
}
