#include "support/fixtures.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace test {

namespace {

/// Holds a pass that writes Health open, on the frozen entities, for as long as it lives.
class HeldPass {
public:
    explicit HeldPass(World& world)
        : thread_([&] {
              world.iterate([&](Health&, const Frozen&, const Number&) { gate_.pass(); });
          }) {
        gate_.await_arrival();
    }
    HeldPass(const HeldPass&) = delete;
    ~HeldPass() { release(); }

    void release() { gate_.open(); }

private:
    Gate gate_;
    JoiningThread thread_;
};

World two_entities() {
    World world = make_world();
    world.spawn(Number{0}, Health{}, Speed{}, Frozen{});
    world.spawn(Number{1}, Health{}, Speed{});
    return world;
}

} // namespace

TEST_CASE("passes that do not conflict overlap") {
    World world = two_entities();
    const HeldPass held(world);
    CHECK(world.iterate([](Speed&, const Number&) { return true; }).size() == 2);
    CHECK(world
              .iterate(world.get_key_for<Health>(), world.get_key_for<Frozen>(),
                       [](Health&) { return true; })
              .size() == 1);
}

TEST_CASE("a call that conflicts waits") {
    World world = two_entities();
    const IdSet all = everyone(world);
    const std::vector<std::function<void()>> calls{
        [&] { world.iterate([](const Health&) {}); },
        [&] { world.iterate([](const Health*) {}); },
        [&] { world.iterate([](Number&) {}); },
        [&] { world.iterate_ids(all, [](Health&) {}); },
        [&] { world.insert_all(); },
        [&] { world.spawn(); },
        [&] { world.attach(all, Mortal{}); },
        [&] { world.detach<Mortal>(all); },
        [&] { world.extract<Mortal>(Entity{}); },
        [&] { world.query().serial().each([](Health&) {}); },
        [&] { world.trim(); },
        [&] { world.remove(Entity{}); },
        [&] { world.remove(IdSet{}); }};
    for (const auto& call : calls) {
        std::atomic<bool> done = false;
        HeldPass held(world);
        JoiningThread waiter([&] {
            call();
            done = true;
        });
        await_waiting_claims(world, 1);
        CHECK_FALSE(done);
        held.release();
        waiter.join();
        CHECK(done);
    }
}

TEST_CASE("trim piles up no plans while passes wait for their claims") {
    World world = two_entities();
    const auto pass = [&] { world.iterate([](Speed&) {}); };
    const auto trim_beside_a_pass = [&] {
        JoiningThread waiter;
        world.edit([&](World&) {
            waiter = JoiningThread(pass);
            await_waiting_claims(world, 1);
            world.trim();
        });
        waiter.join();
        return world.stats().bytes;
    };
    const std::size_t bytes = trim_beside_a_pass();
    for (int i = 0; i < 10; ++i) {
        CHECK(trim_beside_a_pass() == bytes);
    }
    world.trim();
    CHECK(world.stats().bytes < bytes);
}

TEST_CASE("conflicting claims are served in order of arrival") {
    World world = two_entities();
    std::vector<int> served;
    {
        std::vector<JoiningThread> waiters;
        const HeldPass held(world);
        waiters.emplace_back([&] { world.spawn(Hooked([&] { served.push_back(0); }, {})); });
        await_waiting_claims(world, 1);
        // These do not conflict with the held pass, only with the structural call before them.
        for (int i = 1; i < 6; ++i) {
            waiters.emplace_back(
                [&, i] { world.iterate([&](Speed&, const Frozen&) { served.push_back(i); }); });
            await_waiting_claims(world, waiters.size());
        }
    }
    CHECK(served == sequence(6));
}

TEST_CASE("glances and staging go on while a structural call waits") {
    World world = two_entities();
    const IdSet all = everyone(world);
    const Entity first = *all.begin();
    JoiningThread committer;
    const auto glance = [&] {
        return !world.resolve(world.insert(Number{2})) && world.size() == 2 && world.alive(first) &&
               world.has<Frozen>(first) && (all - world.select({first})).size() == 1 &&
               all.contains(first);
    };
    const IdSet answered = world.iterate([&](const Frozen&) {
        committer = JoiningThread([&] { world.insert_all(); });
        await_waiting_claims(world, 1);
        bool from_outside = false;
        JoiningThread([&] { from_outside = glance(); }).join();
        return glance() && from_outside;
    });
    committer.join();
    CHECK(answered.size() == 1);
    CHECK(world.size() == 4);
}

TEST_CASE("closures of two worlds glance at each other's, with structural calls waiting on both") {
    std::array worlds{two_entities(), two_entities()};
    std::array<JoiningThread, 2> committers;
    std::atomic<int> ready = 0;
    std::atomic<std::size_t> seen = 0;
    on_threads(2, [&](int t) {
        World& own = worlds.at(std::size_t(t));
        own.iterate([&](const Frozen&) {
            committers.at(std::size_t(t)) = JoiningThread([&] { own.insert_all(); });
            await_waiting_claims(own, 1);
            for (++ready; ready < 2;) {
                std::this_thread::yield();
            }
            seen += worlds.at(std::size_t(1 - t)).size();
        });
    });
    CHECK(seen == 4);
}

TEST_CASE("a closure cannot start what could wait, in any world, on any worker") {
    World world = make_world();
    World other = make_world();
    const IdSet all = populate(world, 40, Health{});
    const Entity e = *all.begin();
    const std::vector<std::function<void()>> calls{
        [&] { world.iterate([](Health&) {}); },
        [&] { world.iterate_ids(all, [] {}); },
        [&] { other.iterate([] {}); },
        [&] { world.insert_all(); },
        [&] { other.insert_all(); },
        [&] { world.spawn(); },
        [&] { world.attach(all, Mortal{}); },
        [&] { world.detach<Mortal>(all); },
        [&] { world.extract<Mortal>(Entity{}); },
        [&] { world.query().serial().each([](Health&) {}); },
        [&] { world.remove(all); },
        [&] { world.remove(e); },
        [&] { world.trim(); },
        [&] { static_cast<void>(world.get<Number>(e)); },
        [&] { static_cast<void>(world.try_get<Number>(e)); }};
    for (const auto& call : calls) {
        const IdSet refused = world.iterate([&](Health&) {
            toil();
            return !error_from(call).empty();
        });
        CHECK(refused == all);
        check_error([&] { world.iterate([&](Health&) { call(); }); }, {"Health&", "stage", "View"});
    }
}

TEST_CASE("many TBB tasks start passes that write in either order") {
    World world = weft::Builder().with<Number>().with<Health>().build();
    populate(world, 16, Health{});
    tbb::task_arena(thread_count()).execute([&] {
        tbb::parallel_for(0, 400, [&](int task) {
            if (task % 2 == 0) {
                world.iterate([](Number& n, Health& h) { toil(), ++n.value, ++h.now; });
            } else {
                world.iterate([](Health& h, Number& n) { toil(), ++n.value, ++h.now; });
            }
        });
    });
    CHECK(world.iterate([](const Health& h) { return h.now == 400; }).size() == 16);
    CHECK(numbers(world).front() == 400);
}

TEST_CASE("more threads start passes and commits than a private arena has slots") {
    World world = builder(GENERATE(1, 2, 4)).build();
    populate(world, 12, Health{});
    std::atomic<int> strayed = 0;
    on_threads(8, [&](int) {
        const auto stay = [&, caller = std::this_thread::get_id()] {
            strayed += std::this_thread::get_id() != caller ? 1 : 0;
        };
        for (int frame = 0; frame < 50; ++frame) {
            world.query().with<Number>().serial().each([&] { toil(), stay(); });
            world.access(stay);
            world.iterate([](const Number&) { toil(); });
            world.iterate([](Health& h) { toil(), ++h.now; });
            world.insert(Speed{});
            world.insert_all();
        }
    });
    CHECK(world.iterate([](const Health& h) { return h.now == 400; }).size() == 12);
    CHECK(world.size() == 412);
    CHECK(strayed == 0);
}

} // namespace test
