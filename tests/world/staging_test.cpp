#include "support/fixtures.hpp"

#include <oneapi/tbb/parallel_for.h>

namespace test {

TEST_CASE("an insert shows only once it is committed") {
    World world = make_world();
    const Entity provisional = world.insert(Health{3}, Number{1});
    CHECK(world.size() == 0);
    CHECK(everyone(world).empty());
    CHECK(world.resolve(provisional) == Entity{});

    const IdSet born = world.insert_all();
    const Entity real = world.resolve(provisional);
    CHECK(handles(born) == std::vector{real});
    CHECK(world.get<Health>(real).now == 3);
    CHECK(world.alive(provisional));
    CHECK(world.resolve(real) == real);

    CHECK(world.insert_all().empty());
    CHECK(world.resolve(provisional) == real);
    populate(world, 1);
    check_error([&] { static_cast<void>(world.resolve(provisional)); }, {"has expired"});
}

TEST_CASE("each provisional handle from a pass resolves to its own entity") {
    World world = make_world();
    populate(world, 60'000);
    world.remove(where(world, [](int n) { return n >= 50'000; })); // Some slots are recycled.
    std::vector<Entity> children(50'000);
    world.iterate([&](const Number& n) {
        children[std::size_t(n.value)] =
            n.value % 3 == 0 ? world.insert(n) : world.insert(n, Mortal{});
    });
    world.insert_all();
    std::vector<int> found;
    for (const Entity child : children) {
        found.push_back(world.get<Number>(world.resolve(child)).value);
    }
    CHECK(found == sequence(50'000));
}

TEST_CASE("components come in any order, and the entities keep theirs") {
    World world = make_world();
    for (int i = 0; i < 10'000; ++i) {
        if (i % 3 == 0) {
            world.insert(Number{i}, Health{-i});
        } else {
            world.insert(Health{-i}, Number{i});
        }
    }
    CHECK(numbers(world, world.insert_all()) == sequence(10'000));
    CHECK(world.stats().tables == 1);
    CHECK(
        world.iterate([](const Number& n, const Health& h) { return n.value != -h.now; }).empty());
}

TEST_CASE("shapes that take turns keep their order and their values") {
    World world = make_world();
    const std::vector<std::function<Entity(int)>> shapes{
        [&](int n) { return world.insert(Number{n}, Health{-n}); },
        [&](int n) { return world.insert(Number{n}); },
        [&](int n) { return world.insert(Health{-n}, Number{n}); },
        [&](int n) { return world.insert(Number{n}, Frozen{}); },
        [&](int n) { return world.insert(Number{n}, Mortal{}); },
        [&](int n) { return world.insert(Speed{}, Number{n}); },
        [&](int n) { return world.insert(Frozen{}, Health{-n}, Number{n}); },
        [&](int n) { return world.insert(Mortal{}, Number{n}, Frozen{}); }};
    const std::size_t turns = GENERATE(2U, 3U, 8U);
    std::vector<Entity> staged(20'000);
    for (std::size_t n = 0; n < staged.size(); ++n) {
        staged[n] = shapes[n % turns](int(n));
    }
    CHECK(world.insert_all().size() == staged.size());
    std::vector<int> found;
    for (const Entity provisional : staged) {
        found.push_back(world.get<Number>(world.resolve(provisional)).value);
    }
    CHECK(found == sequence(20'000));
    CHECK(
        world.iterate([](const Number& n, const Health& h) { return n.value != -h.now; }).empty());
    const IdSet of_first_table = world.query().with<Health>().without<Frozen>().ids();
    CHECK(std::ranges::is_sorted(numbers(world, of_first_table)));
}

TEST_CASE("what a thread stages, itself or through passes, commits in serial order") {
    World world = make_world();
    World other = make_world();
    populate(world, 50'000);
    int next = 0;
    const auto stage = [&](int n) {
        world.insert(Number{n}, Mortal{});
        other.insert(Number{n});
    };
    for (int round = 0; round < 3; ++round) {
        stage(next++);
        world.iterate([&](const Number& n) { stage(next + n.value); });
        next += 50'000;
    }
    stage(next++);
    CHECK(numbers(world, world.insert_all()) == sequence(next));
    CHECK(numbers(other, other.insert_all()) == sequence(next));
}

TEST_CASE("a thread can stage to many worlds in turn") {
    std::vector<World> worlds;
    std::generate_n(std::back_inserter(worlds), 20, [] { return builder(1).build(); });
    for (int i = 0; i < 100; ++i) {
        for (const World& world : worlds) {
            world.insert(Number{i});
        }
    }
    for (World& world : worlds) {
        CHECK(numbers(world, world.insert_all()) == sequence(100));
    }
}

TEST_CASE("eight threads first insert one combination at once, and exit before the commit") {
    World world = make_world();
    on_threads(8, [&](int t) {
        for (int i = 0; i < 3000; ++i) {
            world.insert(Number{t * 3000 + i}, Speed{});
        }
    });
    tbb::parallel_for(24'000, 30'000, [&](int i) { world.insert(Number{i}, Speed{}); });
    CHECK(sorted(numbers(world, world.insert_all())) == sequence(30'000));
}

TEST_CASE("a commit takes a prefix of what a busy thread stages, and loses nothing") {
    constexpr int count = 300'000;
    World world = make_world();
    const JoiningThread loader([&] {
        for (int i = 0; i < count; ++i) {
            if (i % 2 == 0) {
                world.insert(Number{i});
            } else {
                world.insert(Number{i}, Mortal{});
            }
        }
    });
    bool prefixes = true;
    for (int next = 0; next < count && prefixes;) {
        for (const int n : sorted(numbers(world, world.insert_all()))) {
            prefixes &= n == next++;
        }
    }
    CHECK(prefixes);
}

TEST_CASE("a pass is never split between commits of another world") {
    World world = make_world();
    World other = make_world();
    populate(world, 2);
    Gate gate;
    JoiningThread passer([&] {
        world.iterate([&](const Number& n) {
            other.insert(n);
            if (n.value == 1) {
                gate.pass();
            }
        });
    });
    gate.await_arrival();
    CHECK(other.insert_all().empty());
    gate.open();
    passer.join();
    CHECK(other.insert_all().size() == 2);
}

TEST_CASE("a constructor may stage in the middle of an insert") {
    World world = make_world();
    bool armed = true;
    const auto stage_twin = [&] {
        if (std::exchange(armed, false)) {
            world.insert(Number{2}, Hooked({}, {}));
        }
    };
    world.insert(Number{0}, Hooked({}, {}));
    world.insert(Number{1}, Hooked(stage_twin, {}));
    world.insert(Number{3}, Hooked({}, {}));
    CHECK(numbers(world, world.insert_all()) == sequence(4));
}

TEST_CASE("what a move stages during a commit is for the next") {
    World world = make_world();
    bool armed = false;
    world.insert(Hooked(
        [&] {
            if (armed) {
                world.insert(Number{1});
            }
        },
        {}));
    armed = true;
    CHECK(world.insert_all().size() == 1);
    CHECK(numbers(world, world.insert_all()) == std::vector{1});
}

TEST_CASE("a thread's own destructors may stage as it exits") {
    World world = make_world();
    on_threads(1, [&](int) {
        thread_local const Hooked last_words({}, [&] { world.insert(Number{1}); });
        world.insert(Number{0});
    });
    CHECK(numbers(world, world.insert_all()) == sequence(2));
}

TEST_CASE("a thread may outlive a world that it staged to") {
    Gate gate;
    auto world = std::make_unique<World>(make_world());
    const JoiningThread loader([&] {
        world->insert(Counted{});
        gate.pass();
    });
    gate.await_arrival();
    world.reset();
    CHECK(Counted::living == 0);
    gate.open();
}

TEST_CASE("commands that threads stage in turn commit in that order") {
    World world = make_world();
    const std::vector<Entity> targets = handles(populate(world, 64, Health{}));
    constexpr int threads = 3;
    constexpr int turns = 600;
    std::atomic<int> turn = 0;
    std::atomic<int> stale = 0;
    const bool with_commits = GENERATE(false, true);
    // Each target is written last by another thread, directly or from a pass.
    on_threads(threads + 1, [&](int t) {
        for (int now = 0; (now = turn) < turns; std::this_thread::yield()) {
            if (t == threads && with_commits) {
                const auto read = [&] {
                    return world.query().collect([](const Health& h) { return h.now; });
                };
                const std::vector<int> before = read();
                world.insert_all();
                stale += std::ranges::equal(before, read(), std::less_equal{}) ? 0 : 1;
            } else if (now % threads == t) {
                const auto write = [&] {
                    world.stage().attach(targets[std::size_t(now) % 64], Health{now});
                };
                if (now % 7 == 0) {
                    world.access(write);
                } else {
                    write();
                }
                ++turn;
            }
        }
    });
    world.insert_all();
    CHECK(stale == 0);
    for (int now = turns - 64; now < turns; ++now) {
        CHECK(world.get<Health>(targets[std::size_t(now) % 64]).now == now);
    }
}

TEST_CASE(
    "a value that outlives its world in a batch may stage when a thread's writers are pruned") {
    std::vector<World> worlds;
    for (int i = 0; i < 40; ++i) {
        worlds.push_back(make_world());
    }
    JoiningThread([&] {
        std::optional<World> doomed = make_world();
        doomed->insert(Number{});
        {
            weft::Batch batch = doomed->batch(1);
            batch.insert(Hooked({}, [&] {
                for (const World& world : worlds) {
                    world.insert(Number{1});
                }
            }));
            JoiningThread([&] { doomed.reset(); }).join();
        }
        for (const World& world : worlds) {
            world.insert(Number{0});
        }
    }).join();
    for (World& world : worlds) {
        CHECK(sorted(numbers(world, world.insert_all())) == std::vector{0, 1});
    }
}

} // namespace test
