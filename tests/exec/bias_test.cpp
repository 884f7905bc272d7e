// What a world does whoever has its bias. tests/lock_model checks the lock itself.

#include "platform/waiting.hpp"
#include "support/fast_paths.hpp"
#include "support/fixtures.hpp"
#include "world/core.hpp"

namespace test {

namespace {

using weft::detail::Core;

World biased_world() {
    return with(eager_bias, [] { return builder().toggled<Speed>().build(); });
}

bool is_owner(const World& world) {
    const Core& core = Core::of(world);
    return core.lock.bias().can_hold(core.threads.current().seat);
}

void on_another_thread(const std::function<void()>& body) {
    JoiningThread(body).join();
}

} // namespace

TEST_CASE("a streak of claims earns the bias, and any call of another thread ends it") {
    World world = with({.bias_streak = 10}, make_world);
    const Entity entity = world.spawn(Number{});
    const bool can_bias = weft::detail::has_process_barrier();
    const std::vector<std::function<void()>> calls{
        [&] { world.spawn(); }, [&] { static_cast<void>(world.alive(entity)); },
        [&] { static_cast<void>(world.get<Number>(entity)); },
        [&] { world.iterate([](const Health&) {}); }};
    for (const auto& call : calls) {
        CHECK_FALSE(is_owner(world));
        for (int i = 0; i < 10; ++i) {
            world.spawn();
        }
        CHECK(is_owner(world) == can_bias);
        on_another_thread([&] { world.insert(Number{}); });
        CHECK(is_owner(world) == can_bias);
        on_another_thread(call);
    }
}

TEST_CASE("glances earn a bias to readers, which a pass keeps and a structural call ends") {
    World world = with({.bias_streak = 10}, make_world);
    const Entity entity = world.spawn(Number{});
    const auto is_for_readers = [&] { return Core::of(world).lock.bias().is_for_readers(); };
    on_threads(2, [&](int /*thread*/) {
        for (int i = 0; i < 100; ++i) {
            static_cast<void>(world.has<Number>(entity));
        }
    });
    world.iterate([](Number&) {});
    CHECK(is_for_readers() == weft::detail::has_process_barrier());
    world.remove(entity);
    CHECK_FALSE(is_for_readers());
    CHECK_FALSE(world.has<Number>(entity));
}

TEST_CASE("an owner that blocks in a pass holds up only those who conflict with it") {
    World world = biased_world();
    const Entity entity = world.spawn(Number{1}, Health{});
    JoiningThread waiter;
    bool others_went_on = false;
    for (int again = 0; again < 3; ++again) { // Later passes are short ones.
        world.iterate([&](Health&) {
            on_another_thread([&] {
                others_went_on = world.has<Number>(entity) &&
                                 world.read<Number>(entity).value > 0 &&
                                 !error_from([&] { (void)world.get<Health>(entity); }).empty();
            });
            waiter = JoiningThread([&] { world.attach(entity, Number{2}); });
            await_waiting_claims(world, 1);
        });
        waiter.join();
        CHECK(others_went_on);
        CHECK(world.read<Number>(entity).value == 2);
    }
}

TEST_CASE("threads that end with the bias leave their seats and their world to others") {
    World world = biased_world();
    constexpr std::size_t threads = weft::detail::tuning::most_seats + 10;
    std::size_t owners = 0;
    for (std::size_t i = 0; i < threads; ++i) {
        on_another_thread([&] {
            world.spawn(Number{});
            owners += is_owner(world) ? 1U : 0U;
        });
    }
    CHECK(world.size() == threads);
    CHECK(owners == (weft::detail::has_process_barrier() ? threads : 0));
}

TEST_CASE("an inline call is refused wherever the library refuses it, whoever has the bias") {
    World world = biased_world();
    World other = biased_world();
    const Entity entity = world.spawn(Number{}, Speed{});
    world.spawn(Number{}, Speed{});
    other.spawn(Number{});
    const auto get = [&] { static_cast<void>(world.get<Number>(entity)); };
    const auto has = [&] { static_cast<void>(world.has<Number>(entity)); };
    const auto toggle = [&] { world.attach(entity, Speed{}); };
    const bool earns_by_writing = GENERATE(true, false);
    for (int i = 0; i < 3; ++i) {
        earns_by_writing ? toggle() : has();
    }
    other.edit([&](World&) {
        for (const auto& call : std::vector<std::function<void()>>{get, has, toggle}) {
            check_error(call, {"edit", "another world"});
        }
    });
    other.access([&] {
        check_error(get, {"inside the closure"});
        check_error(toggle, {"inside the closure"});
        has();
    });
}

TEST_CASE("readers see whole entities while a writer moves them, as the bias changes hands") {
    World world = biased_world();
    const Entity watched = world.spawn(Number{}, Health{});
    std::atomic<int> misses = 0;
    on_threads(3, [&](int thread) {
        for (int i = 0; i < 3000; ++i) {
            if (thread > 0) {
                misses += world.alive(watched) && world.has<Health>(watched) ? 0 : 1;
                continue;
            }
            world.attach(watched, Frozen{}, Speed{});
            world.spawn(Number{}); // The index keeps moving.
            world.detach<Speed>(watched);
            world.detach<Frozen>(watched);
            if (i % 100 == 0) {
                world.trim();
            }
        }
    });
    CHECK(misses == 0);
    validate(world);
}

} // namespace test
