#include "mpi/support.hpp"

#include <weft/schedule.hpp>
#include <weft/sim/rng.hpp>

#include <thread>

using namespace test;

TEST_CASE("gathers and reductions go in the order of the ranks") {
    Ranks ranks(MPI_COMM_WORLD, GENERATE(std::size_t{3}, std::size_t{1} << 40));
    CHECK(ranks.gather(ranks.rank()) == sequence(ranks.size()));
    CHECK(ranks.reduce(std::to_string(ranks.rank()), std::plus{}) ==
          std::string("0123").substr(0, std::size_t(ranks.size())));
    const auto text_of = [](int rank) {
        return std::string(std::size_t(rank % 3 * 11), char('a' + rank));
    };
    for (int rank = 0; const std::string& text : ranks.gather(text_of(ranks.rank()))) {
        CHECK(text == text_of(rank++));
    }
    CHECK(ranks.reduce(true, std::logical_and{}));

    World world = shared_builder(ranks).build();
    const int count = GENERATE(0, 1, 5000); // So that all, some or no ranks are empty.
    deal(ranks, world, count);
    haunt_next_rank(ranks, world);
    CHECK(ranks.count(world.query()) == std::size_t(count));
    const auto value = [](const Number& n) { return n.value; };
    CHECK(ranks.reduce(world.query(), 7, value, std::plus{}) == 7 + count * (count - 1) / 2);
}

TEST_CASE("it keeps to the caller's communicator") {
    const Ranks all(MPI_COMM_WORLD);
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, all.rank() % 2, 0, &half);
    Ranks ranks(half);
    MPI_Comm_free(&half);
    CHECK(ranks.gather(all.rank()) ==
          sequence(all.size(), [&](int rank) { return rank % 2 == all.rank() % 2; }));
    check_error([] { const Ranks none(MPI_COMM_NULL); }, {"null communicator"});
    check_error([&] { const Ranks mute(MPI_COMM_WORLD, all.rank() == 0 ? 0 : 9); }, {"0 bytes"});
}

TEST_CASE("an exception on one rank is an error on all, which can then go on") {
    Ranks ranks(MPI_COMM_WORLD);
    const bool others_make_a_call = GENERATE(false, true);
    bool nested = false;
    int failed = -1;
    try {
        ranks.together([&] {
            if (ranks.rank() == last_rank(ranks)) {
                throw std::out_of_range("a fault of the user's");
            }
            if (others_make_a_call) {
                static_cast<void>(ranks.gather(1));
            }
        });
    } catch (const weft::mpi::RankError& error) {
        failed = error.rank();
        CHECK(error.what() ==
              "weft: on rank " + std::to_string(failed) + ": a fault of the user's");
        try {
            std::rethrow_if_nested(error);
        } catch (const std::out_of_range&) {
            nested = true;
        }
    }
    CHECK(failed == last_rank(ranks));
    CHECK(nested == (ranks.rank() == failed));
    CHECK(ranks.reduce(1, std::plus{}) == ranks.size());
}

TEST_CASE("ranks stay in step however each handles an error") {
    Ranks ranks(MPI_COMM_WORLD);
    const bool culprit = ranks.rank() == last_rank(ranks);
    const auto fail = [&] {
        if (culprit) {
            throw std::runtime_error("the first fault");
        }
    };
    const auto unwrap = [&] {
        try {
            ranks.together(fail);
        } catch (const weft::mpi::RankError& error) {
            std::rethrow_if_nested(error);
            throw;
        }
    };
    const auto carry_on = [&] {
        fail();
        for (int i = 0; i < 3; ++i) {
            check_error([&] { static_cast<void>(ranks.reduce(1, std::plus{})); }, {"first fault"});
        }
    };
    const auto swallow_on_some = [&] {
        if (ranks.rank() % 2 == 0) {
            ranks.together(fail);
        } else {
            static_cast<void>(error_from([&] { ranks.together(fail); }));
        }
    };
    const std::string message =
        "weft: on rank " + std::to_string(last_rank(ranks)) + ": the first fault";
    for (int step = 0; const std::function<void()>& body :
                       std::array<std::function<void()>, 3>{unwrap, carry_on, swallow_on_some}) {
        CHECK(error_from([&] { ranks.together(body); }) == message);
        ++step;
        CHECK(ranks.gather(step) == std::vector(std::size_t(ranks.size()), step));
    }
}

TEST_CASE("a rank that leaves, or makes another call, leaves nobody waiting") {
    Ranks ranks(MPI_COMM_WORLD);
    if (ranks.size() == 1) {
        return;
    }
    check_error(
        [&] {
            if (ranks.rank() == 1) {
                ranks.together([] {});
            } else {
                static_cast<void>(ranks.gather(1));
            }
        },
        {"it is gathering", "end of its call to together", "same order"});
    check_error(
        [&] {
            if (ranks.rank() == 1) {
                static_cast<void>(ranks.gather(1.F));
            } else {
                static_cast<void>(ranks.gather(1));
            }
        },
        {"on rank 1", "the type"});
    for (int attempt = 0; ranks.rank() != 1 && attempt < 2; ++attempt) {
        check_error([&] { static_cast<void>(ranks.gather(1)); }, {"on rank 1", "destroyed"});
    }
}

TEST_CASE("only one thread calls MPI") {
    Ranks ranks(MPI_COMM_WORLD);
    std::string call;
    std::string making;
    std::thread([&] {
        call = error_from([&] { static_cast<void>(ranks.gather(1)); });
        making = error_from([] { const Ranks other(MPI_COMM_WORLD); });
    }).join();
    CHECK(call.find("the thread that made") != std::string::npos);
    CHECK(making.find("the thread that initialised") != std::string::npos);
}

TEST_CASE("an ensemble gives what its runs give one by one") {
    Ranks ranks(MPI_COMM_WORLD, 50);
    std::atomic<int> runs = 0;
    const auto walk = [&](std::uint64_t seed) {
        ++runs;
        World world = weft::Builder().with<Number>().seed(seed).build();
        populate(world, int(seed % 7) * 1000);
        world.iterate([](Number& n, weft::Rng rng) { n.value = rng.integer(0, 99); });
        return numbers(world);
    };
    std::vector<std::uint64_t> seeds(GENERATE(0U, 1U, 11U));
    std::generate(seeds.begin(), seeds.end(), [seed = 100U]() mutable { return seed -= 3; });

    const std::vector<std::vector<int>> results = weft::mpi::ensemble(ranks, seeds, walk);
    CHECK(runs <= (std::ssize(seeds) + ranks.size() - 1) / ranks.size());
    CHECK(ranks.reduce(runs.load(), std::plus{}) == std::ssize(seeds));
    std::vector<std::vector<int>> expected(seeds.size());
    std::ranges::transform(seeds, expected.begin(), walk);
    CHECK(results == expected);
}

TEST_CASE("an ensemble with parameters runs each with each seed, and needs the same everywhere") {
    Ranks ranks(MPI_COMM_WORLD);
    const auto run = [](double rate, std::uint64_t seed) { return rate + double(seed); };
    CHECK(weft::mpi::ensemble(ranks, {0.5, 0.25}, {1, 2, 3}, run) ==
          std::vector{1.5, 2.5, 3.5, 1.25, 2.25, 3.25});
    if (ranks.size() > 1) {
        check_error(
            [&] {
                static_cast<void>(weft::mpi::ensemble(ranks, {double(ranks.rank())}, {1}, run));
            },
            {"on rank 1", "1 parameters"});
    }
}

TEST_CASE("an ensemble names the seed that failed, and needs the same seeds everywhere") {
    Ranks ranks(MPI_COMM_WORLD);
    std::vector<std::uint64_t> seeds{5, 6, 7, 8};
    const auto run = [](std::uint64_t seed) {
        return seed == 6 ? throw std::runtime_error("no") : 1;
    };
    const auto all = [&] { static_cast<void>(weft::mpi::ensemble(ranks, seeds, run)); };
    check_error(all, {"seed 6 threw: no"});
    check_error([&] { weft::Builder().build().access(all); },
                {"collective call", "inside the closure"});
    World world = weft::Builder().build();
    weft::Schedule frame(world);
    frame.job("ensemble", [&](World&) { all(); });
    check_error([&] { frame.run(1); }, {"in a frame"});
    if (seeds[1] = 10 + std::uint64_t(ranks.rank()); ranks.size() > 1) {
        check_error(all, {"on rank 1", "4 seeds"});
    }
}

TEST_CASE("bytes_sent counts what goes to other ranks") {
    Ranks ranks(MPI_COMM_WORLD);
    const std::uint64_t before = ranks.bytes_sent();
    static_cast<void>(ranks.gather(std::string(1000, 'x')));
    CHECK((ranks.bytes_sent() - before >= 1000) == (ranks.size() > 1));
}
