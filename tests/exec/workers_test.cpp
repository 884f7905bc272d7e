#include "support/fixtures.hpp"
#include "world/core.hpp"

#include <weft/schedule.hpp>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/version.h>

#include <cfenv>
#include <chrono>
#include <mutex>

namespace test {

namespace {

/// For a costly closure. Its first call returns; each later one waits until two threads have
/// called. So a pass that spreads needs no luck, and one that does not fails after a while.
class Meeting {
public:
    void attend() {
        std::thread::id host{};
        if (host_.compare_exchange_strong(host, std::this_thread::get_id())) {
            return toil();
        }
        if (host != std::this_thread::get_id()) {
            met_ = true;
        }
        while (!met_ && std::chrono::steady_clock::now() < deadline_) {
            std::this_thread::yield();
        }
    }

    [[nodiscard]] bool met() const { return met_; }

private:
    std::atomic<std::thread::id> host_;
    std::atomic<bool> met_ = false;
    std::chrono::steady_clock::time_point deadline_ =
        std::chrono::steady_clock::now() + std::chrono::seconds(20);
};

World parallel_world() {
    return builder(std::max(2, thread_count())).build();
}

} // namespace

TEST_CASE("a structural call in a closure is refused on a worker as on the caller") {
    World world = parallel_world();
    const IdSet all = populate(world, 32);
    Meeting meeting;
    CHECK(all == world.iterate([&] {
        meeting.attend();
        return !error_from([&] { world.insert_all(); }).empty();
    }));
    CHECK(meeting.met());
}

TEST_CASE("a costly pass over few entities spreads, the first time too") {
    World world = parallel_world();
    const IdSet all = populate(world, 32);
    Meeting whole;
    world.iterate([&](const Number&) { whole.attend(); });
    CHECK(whole.met());

    Meeting some;
    const IdSet odd = where(world, [](int n) { return n % 2 == 1; });
    CHECK(world.iterate_ids(odd, [&] { return some.attend(), true; }) == odd);
    CHECK(some.met());
}

TEST_CASE("a shaken pass spreads and runs out of order, however cheap it is") {
    World alone = builder(1).shake(GENERATE(1U, 2U)).build();
    populate(alone, 20);
    std::vector<int> order;
    alone.iterate([&](const Number& n) { order.push_back(n.value); });
    CHECK(order != sequence(20));
    CHECK(sorted(order) == sequence(20));

    World pair = builder(2).shake().build();
    populate(pair, 2);
    std::atomic<int> inside = 0;
    pair.iterate([&] { // Each call waits for the other.
        for (++inside; inside < 2;) {
            std::this_thread::yield();
        }
    });
    CHECK(inside == 2);
}

TEST_CASE("a world with no arena of its own uses the caller's") {
    World world = weft::Builder().with<Number>().build();
    populate(world, 32);
    Meeting meeting;
    tbb::task_arena(3).execute([&] {
        CHECK(world
                  .iterate([&] {
                      meeting.attend();
                      return tbb::this_task_arena::max_concurrency() == 3;
                  })
                  .size() == 32);
    });
    CHECK(meeting.met());
}

TEST_CASE("a world of one thread runs every pass on the caller") {
    World world = builder(1).build();
    populate(world, 64);
    const auto caller = std::this_thread::get_id();
    CHECK(world.iterate([&] { return toil(), std::this_thread::get_id() != caller; }).empty());
}

TEST_CASE("a pass runs whole inside a task group that has been cancelled") {
    World world = weft::Builder().with<Number>().build();
    populate(world, 200);
    std::size_t visited = 0;
    tbb::task_arena(4).execute([&] {
        tbb::task_group group;
        group.run_and_wait([&] {
            group.cancel();
            visited = world.iterate([] { return toil(), true; }).size();
        });
    });
    CHECK(visited == 200);
}

TEST_CASE("a closure's own parallel loop runs whole inside a cancelled task group") {
    std::atomic<int> iterations = 0;
    const auto loop = [&] { tbb::parallel_for(0, 100, [&](int) { ++iterations; }); };
    World world = weft::Builder().with<Number>().on_add<Number>(loop).build();
    weft::Schedule frame(world);
    frame.system("system", loop);
    frame.job("job", [&](World&) { loop(); });
    tbb::task_arena(GENERATE(1, 4)).execute([&] {
        tbb::task_group group;
        group.run_and_wait([&] {
            group.cancel();
            world.spawn(Number{});
            world.iterate(loop); // One row, so it stays on this thread.
            world.access(loop);
            frame.run(1);
        });
    });
    CHECK(iterations == 500);
}

TEST_CASE("shake spreads even the smallest structural work, in random order") {
    World world = builder(GENERATE(1, 2)).shake(1).build();
    const weft::detail::Workers& workers = weft::detail::Core::of(world).workers;
    std::mutex mutex;
    std::vector<int> order;
    std::atomic<std::size_t> started = 0;
    Barrier both_running(workers.concurrency()); // It hangs unless they overlap.
    workers.for_each_row_nothrow(20, 1, [&](std::size_t i) {
        if (started++ < workers.concurrency()) {
            both_running.arrive_and_wait();
        }
        const std::lock_guard lock(mutex);
        order.push_back(int(i));
    });
    CHECK(sorted(order) == sequence(20));
    CHECK(order != sequence(20));
}

TEST_CASE("workers round as the caller does") {
    World world = parallel_world();
    populate(world, 32);
    Meeting meeting;
    std::fesetround(FE_UPWARD);
    const IdSet upward = world.iterate([&] {
        meeting.attend();
        const volatile float tiny = 1e-30F;
        return 1 + tiny > 1;
    });
    std::fesetround(FE_TONEAREST);
    CHECK(meeting.met());
    CHECK(upward.size() == 32);
}

TEST_CASE("when two workers throw, the caller gets one original exception") {
    struct Original {};
    World world = parallel_world();
    populate(world, 32);
    Meeting meeting;
    const auto fail = [&](const Number& n) {
        meeting.attend();
        if (n.value > 0) {
            throw Original{};
        }
    };
    CHECK_THROWS_AS(world.iterate(fail), Original);
    CHECK(meeting.met());
    CHECK(world.iterate([](Number&) { return toil(), true; }).size() == 32);
}

#if TBB_INTERFACE_VERSION >= 12060 // Before that, `defer` is a preview.
TEST_CASE("an inline closure that waits for its own tasks takes up no unrelated one") {
    std::function<void()> wait_for_own;
    World world = builder().on_add<Health>([&] { wait_for_own(); }).build();
    const Entity e = world.spawn(Number{});
    const std::vector<std::function<void()>> calls{[&] { world.iterate(wait_for_own); },
                                                   [&] { world.access(wait_for_own); },
                                                   [&] { world.attach(e, Health{}); }};
    for (const auto& call : calls) {
        std::string error;
        tbb::task_arena(1).execute([&] {
            tbb::task_group unrelated;
            unrelated.run([&] { error = error_from([&] { world.iterate([] {}); }); });
            // Its own task finishes on another thread, so this one has time to look for work.
            wait_for_own = [] {
                tbb::task_group own;
                const JoiningThread helper([task = own.defer([] {})]() mutable {
                    for (int i = 0; i < 100; ++i) {
                        toil();
                    }
                    task = {};
                });
                own.wait();
            };
            call();
            unrelated.wait();
        });
        CHECK(error.empty());
    }
}
#endif

TEST_CASE("a closure may wait for parallel work of its own, and stage afterwards") {
    World world = make_world();
    populate(world, 64, Health{});
    world.iterate([&](const Number& n, Health& h) {
        std::atomic<int> sum = 0;
        tbb::parallel_for(0, 8, [&](int i) { toil(), sum += i; });
        h.now = sum;
        world.insert(n);
    });
    CHECK(numbers(world, world.insert_all()) == sequence(64));
    CHECK(world.iterate([](const Health& h) { return h.now == 28; }).size() == 64);
}

} // namespace test
