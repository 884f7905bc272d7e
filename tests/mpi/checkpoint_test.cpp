#include "io/released/bank.hpp"
#include "mpi/shared_folder.hpp"

#include <weft/changes.hpp>
#include <weft/local.hpp>
#include <weft/schedule.hpp>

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
        World unsavable = culprit ? shared_builder(ranks).resource<std::unique_ptr<int>>().build()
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

namespace {

/// A local component whose `on_remove` hook throws.
struct Pinned {};

struct Restart : SharedFolder {
    void on_first(int count, const std::function<void(Ranks&, World&)>& body) {
        on_ranks(count, [&](Ranks& ranks) {
            const auto hook = [&] { ++hooks; };
            World world = shared_builder(ranks)
                              .on_add<Number>(hook)
                              .on_remove<Number>(hook)
                              .with<Pinned>("pinned", weft::local)
                              .on_remove<Pinned>([] { throw std::runtime_error("still pinned"); })
                              .build();
            body(ranks, world);
        });
    }

    int hooks = 0;
};

/// Of the entities on all ranks, in order.
std::vector<std::uint64_t> global_ids(Ranks& ranks, World& world) {
    std::vector<std::uint64_t> ids;
    for (const auto& part :
         ranks.gather(world.query().collect([](const GlobalId& id) { return id.value; }))) {
        ids.insert(ids.end(), part.begin(), part.end());
    }
    std::ranges::sort(ids);
    return ids;
}

} // namespace

TEST_CASE_METHOD(Restart, "a checkpoint loads on any number of ranks") {
    const int before = GENERATE_REF(range(1, all.size() + 1));
    const int after = GENERATE_REF(range(1, all.size() + 1));
    std::vector<std::uint64_t> ids;
    on_first(after, [&](Ranks& ranks, World& world) { // An older one, which must be passed over.
        weft::mpi::save(ranks, world, directory);
    });
    on_first(before, [&](Ranks& ranks, World& world) {
        deal(ranks, world, 300);
        const IdSet first = world.iterate([&](const Number& n) { return n.value == ranks.rank(); });
        world.spawn(Partner{*first.begin()}, Health{ranks.rank()}); // Both will go to rank 0.
        weft::Schedule(world).run(0.5);
        haunt_next_rank(ranks, world);
        ids = global_ids(ranks, world);
        weft::mpi::save(ranks, world, directory);
    });
    ids = all.gather(ids)[0];

    on_first(after, [&](Ranks& ranks, World& world) {
        hooks = 0;
        const auto rank_of = [&](int n) { return before == after ? n % after : n / 7 % after; };
        weft::mpi::load(ranks, world, directory,
                        [&](const Number* n) { return n != nullptr ? rank_of(n->value) : 0; });
        validate(world);
        CHECK(std::size_t(hooks) == world.query().with<Number>().count());
        hooks = 0;
        CHECK(world.resource<weft::Time>().elapsed == 0.5);
        CHECK(numbers_in(world.query()) ==
              sequence(300, [&](int n) { return rank_of(n) == ranks.rank(); }));
        CHECK(ranks.count(world.query().with<Mortal, Label>()) == 100);
        CHECK(global_ids(ranks, world) == ids);
        world.query().serial().each(
            [&](const Partner& p, const Health& h, weft::View<const Number> all_of) {
                CHECK(all_of.get<const Number>(p.other).value == h.now);
            });

        deal(ranks, world, 900);
        CHECK(hooks > 0);
        weft::mpi::assign_global_ids(ranks, world);
        const std::vector<std::uint64_t> more = global_ids(ranks, world);
        CHECK(std::ranges::adjacent_find(more) == more.end());
    });
}

TEST_CASE_METHOD(Restart, "a load on other ranks lists what it removes, and outlasts a hook") {
    if (all.size() == 1) {
        return;
    }
    const bool grows = GENERATE(false, true);
    on_first(all.size() - (grows ? 1 : 0), [&](Ranks& ranks, World& world) {
        deal(ranks, world, 60);
        weft::mpi::save(ranks, world, directory);
    });
    on_first(all.size() - (grows ? 0 : 1), [&](Ranks& ranks, World& world) {
        deal(ranks, world, 60); // With handles that the files have too.
        const std::vector<Entity> old = handles(world.query().with<Number>().ids());
        world.attach(old[0], Pinned{});
        weft::Removals<Number> gone(world, weft::local);

        check_error([&] { weft::mpi::load(ranks, world, directory, [] { return 0; }); },
                    {"still pinned"});
        validate(world);
        CHECK(numbers_in(world.query()) == sequence(60, [&](int) { return ranks.rank() == 0; }));
        CHECK(std::ranges::is_permutation(gone.take(), old));
    });
}

TEST_CASE_METHOD(Restart, "what cannot be divided among other ranks is refused") {
    if (all.size() == 1) {
        return;
    }
    const bool is_staged = GENERATE(false, true);
    on_first(all.size(), [&](Ranks& ranks, World& world) {
        deal(ranks, world, 30);
        world.resource<Notes>().send({Entity{}, {std::to_string(ranks.rank())}});
        weft::Schedule frame(world);
        frame.job("save", [&](World& own) {
            if (is_staged) {
                own.insert(Number{});
            }
            weft::mpi::save(ranks, own, directory);
        });
        frame.run(1);
    });
    on_first(all.size() - 1, [&](Ranks& ranks, World& world) {
        const Entity old = world.spawn(Health{});
        check_error([&] { weft::mpi::load(ranks, world, directory); }, {"needs a closure"});
        check_error([&] { weft::mpi::load(ranks, world, directory, [] { return 0; }); },
                    {is_staged ? "staged" : "resource 'notes' differs"});
        CHECK(handles(world.query().ids()) == std::vector{old});
        if (!is_staged) {
            const auto no_notes = weft::Conversions().drop("notes");
            check_error(
                [&] {
                    weft::mpi::load(
                        ranks, world, directory, [] { return 9; }, no_notes);
                },
                {"to rank 9"});
            CHECK(handles(world.query().ids()) == std::vector{old});
        }
    });
}

TEST_CASE_METHOD(Restart, "a load never takes an older checkpoint than the newest") {
    if (all.size() == 1) {
        return;
    }
    for (const int count : {all.size(), 1}) {
        on_first(count,
                 [&](Ranks& ranks, World& world) { weft::mpi::save(ranks, world, directory); });
    }
    on_first(all.size(), [&](Ranks& ranks, World& world) {
        check_error([&] { weft::mpi::load(ranks, world, directory); }, {"needs a closure"});
    });
}

TEST_CASE_METHOD(Restart, "a load on other ranks that runs out of memory changes nothing") {
    struct Scarce : std::pmr::memory_resource {
        void* do_allocate(std::size_t bytes, std::size_t alignment) override {
            return (left-- > 0 ? std::pmr::new_delete_resource() : std::pmr::null_memory_resource())
                ->allocate(bytes, alignment);
        }
        void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
            std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
        }
        [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
            return this == &other;
        }
        int left = 1;
    };
    on_first(all.size(), [&](Ranks& ranks, World& world) {
        deal(ranks, world, 300);
        weft::mpi::save(ranks, world, directory);
    });
    on_first(1, [&](Ranks& ranks, World& /*world*/) {
        std::size_t size = 1;
        for (int allowed = 0; size == 1; ++allowed) {
            Scarce memory;
            World world = shared_builder(ranks).memory(memory).build();
            world.spawn(Health{});
            memory.left = allowed;
            const std::string error =
                error_from([&] { weft::mpi::load(ranks, world, directory, [] { return 0; }); });
            size = world.size();
            CHECK(size == (error.empty() ? 300 : 1));
        }
    });
}

TEST_CASE("the checkpoints of earlier releases load on any number of ranks") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = bank::with_types(weft::mpi::builder()).build();
    weft::mpi::load(ranks, world,
                    WEFT_TEST_DIR "/io/released/ranks-" + std::to_string(GENERATE(1, 2)),
                    [&](const bank::Coins& coins) { return int(coins.count % ranks.size()); });
    validate(world);
    CHECK(ranks.reduce(
              world.query(), std::int64_t{0}, [](const bank::Coins& c) { return c.count; },
              std::plus{}) == 1090);
    CHECK(ranks.count(world.query().with<Ghost>()) == (ranks.size() == 2 ? 20 : 0));

    bank::open_accounts(world, 0);
    weft::mpi::assign_global_ids(ranks, world);
    const std::vector<std::uint64_t> ids = global_ids(ranks, world);
    CHECK(std::ranges::adjacent_find(ids) == ids.end());
    CHECK(ids.size() == std::size_t(20 + 10 * ranks.size()));
}
