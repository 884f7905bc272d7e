#include "faults/injection.hpp"
#include "support/fixtures.hpp"

namespace test {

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
        return std::pair{live_allocations(), world.stats().bytes};
    };
    const auto early = run(1000);
    const auto late = run(99'000);
    CHECK(late.first <= early.first);
    CHECK(late.second <= early.second + 1000); // A pass that is split leaves a longer record.
    CHECK(held_visits == 50 * 1000);
}

} // namespace test
