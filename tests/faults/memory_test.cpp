// Memory follows what is stored, and `stats` knows all of it.

#include "faults/injection.hpp"
#include "support/fixtures.hpp"
#include "world/core.hpp"

#include <weft/changes.hpp>
#include <weft/hierarchy.hpp>

namespace test {

namespace {

/// The bytes that `work` leaves allocated.
double growth_from(const std::function<void()>& work) {
    const std::size_t before = live_bytes();
    work();
    return static_cast<double>(live_bytes()) - static_cast<double>(before);
}

} // namespace

TEST_CASE("stats counts the memory that a world and its sets hold") {
    constexpr int count = 50'000;
    World world = builder(1).track<Health>().build();
    std::vector<IdSet> sets(200);
    std::vector<Entity> members(count);
    weft::Removals<Health> removals(world);
    const auto check_counted = [&](const char* what, const std::function<void()>& work) {
        const std::size_t before = world.stats().bytes;
        const double real = growth_from(work);
        const double counted =
            static_cast<double>(world.stats().bytes) - static_cast<double>(before);
        CAPTURE(what, real, counted);
        CHECK(std::abs(real) > 100'000);
        CHECK(std::abs(counted - real) < 0.1 * std::abs(real));
    };

    check_counted("staging", [&] {
        for (int i = 0; i < count; ++i) {
            world.insert(Number{i}, Health{});
        }
    });
    check_counted("tables", [&] { std::ranges::copy(world.insert_all(), members.begin()); });
    check_counted("sets", [&] { std::ranges::generate(sets, [&] { return everyone(world); }); });
    check_counted("their index", [&] { world.remove(members.back()); });
    check_counted("a walk over one", [&] { static_cast<void>(sets[0].begin()); });
    check_counted("links", [&] {
        for (std::size_t i = 1; i + 1 < members.size(); ++i) {
            weft::Hierarchy(world).set_parent(members[i], members[0]);
        }
    });
    check_counted("displaced members",
                  [&] { world.remove(where(world, [](int n) { return n % 10 == 1; })); });
    check_counted("dropping the sets", [&] { std::ranges::fill(sets, IdSet{}); });
    check_counted("a log of removals", [&] { world.remove(everyone(world)); });
    check_counted("trim", [&] { world.trim(); });
}

TEST_CASE("sets do not grow while other rows move") {
    World world = builder(1).build();
    populate(world, 50'000, Frozen{});
    world.remove(world.spawn(Number{})); // The entity index grows here.
    std::vector<IdSet> sets(50);
    const double held =
        growth_from([&] { std::ranges::generate(sets, [&] { return everyone(world); }); });
    CHECK(growth_from([&] {
              for (int i = 0; i < 1000; ++i) {
                  world.remove(world.spawn(Number{i}));
              }
          }) < held / 2);
}

TEST_CASE("staging to many worlds in turn takes little more than the values") {
    struct Body {
        std::array<float, 16> values;
    };
    std::vector<World> worlds;
    for (int i = GENERATE(8, 9, 40); i > 0; --i) {
        worlds.push_back(weft::Builder().with<Body>().build());
    }
    constexpr std::size_t count = 100'000;
    CHECK(growth_from([&] {
              for (std::size_t i = 0; i < count; ++i) {
                  worlds[i % worlds.size()].insert(Body{});
              }
          }) < 1.5 * count * sizeof(Body));
}

TEST_CASE("a batch of one entity takes less than a kilobyte") {
    World world = make_world();
    CHECK(growth_from([&] {
              for (int i = 0; i < 1000; ++i) {
                  world.batch(std::uint64_t(i)).insert(Number{i});
              }
          }) < 1000 * 1024);
    CHECK(world.insert_all().size() == 1000);
}

TEST_CASE("one link among many entities takes less than a byte for each") {
    World world = make_world();
    const std::vector<Entity> all = handles(populate(world, 100'000));
    CHECK(growth_from([&] { weft::Hierarchy(world).set_parent(all.back(), all.front()); }) <
          100'000);
}

TEST_CASE("memory is flat over 100,000 frames of churn, a held set and a new thread in each",
          "[.long]") {
    World world = make_world();
    populate(world, 50, Health{-1});
    const IdSet held = everyone(world);
    std::size_t held_visits = 0;
    const auto run = [&](int frames) {
        for (int frame = 0; frame < frames; ++frame) {
            on_threads(1, [&](int) { world.insert(Number{frame}, Health{20}); });
            world.iterate([&](const Number& n, const Health& h) {
                if (h.now == 10) {
                    world.insert(n, Health{5});
                }
            });
            world.remove(world.iterate([](Health& h) { return h.now > 0 && --h.now == 0; }));
            world.insert_all();
            held_visits += frame % 100 == 0 ? held.size() : 0;
        }
        // How many spare blocks there are depends on how passes happened to be split.
        const std::size_t with_spares = world.stats().bytes;
        weft::detail::Core::of(world).pool->release_spares();
        weft::detail::Core::of(world).queue->pool().release_spares();
        CHECK(with_spares < world.stats().bytes + 1'000'000);
        return std::pair{live_allocations(), world.stats().bytes};
    };
    const auto early = run(1000);
    const auto late = run(99'000);
    CHECK(late.first <= early.first);
    CHECK(late.second <= early.second + 1000); // A pass that is split leaves a longer record.
    CHECK(held_visits == 50 * 1000);
}

} // namespace test
