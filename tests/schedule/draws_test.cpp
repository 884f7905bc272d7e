// Rng as a parameter.

#include "schedule/support.hpp"

#include <set>

namespace test {

namespace {

struct Draws {
    std::uint64_t first = 0, second = 0;
    friend bool operator==(const Draws&, const Draws&) = default;
};

std::vector<Draws> all_of(World& world) {
    return world.query().collect([](const Draws& draws) { return draws; });
}

std::vector<Draws> play(weft::Builder types, int frames, bool has_other_step) {
    World world = types.with<Draws>().build();
    populate(world, 3000, Draws{});
    Schedule frame(world);
    if (has_other_step) {
        frame.system("other", [](Number& n, weft::Rng rng) { n.value = int(rng.below(9)); });
    }
    frame.system("first", [](Draws& draws, weft::Rng rng) { draws.first = rng(); });
    frame.system("second", [](Draws& draws, weft::Rng rng) { draws.second = rng(); });
    for (int i = 0; i < frames; ++i) {
        frame.run(1);
    }
    return all_of(world);
}

std::size_t count_distinct(std::initializer_list<std::vector<Draws>> runs) {
    std::set<std::uint64_t> distinct;
    for (const std::vector<Draws>& run : runs) {
        for (const auto [first, second] : run) {
            distinct.insert({first, second});
        }
    }
    return distinct.size();
}

} // namespace

TEST_CASE(
    "a draw follows from the seed, the step, the tick and the entity, and from nothing else") {
    const std::vector<Draws> plain = play(builder(1), 1, false);
    CHECK((play(builder().shake(), 1, true) == plain));
    CHECK((play(builder().seed(0), 1, false) == plain));
    CHECK(count_distinct({plain, play(builder(), 2, false), play(builder().seed(1), 1, false)}) ==
          3 * 2 * 3000);
}

TEST_CASE("a pass outside a schedule draws anew each time, and alike on any thread count") {
    const auto twice = [](weft::Builder types) {
        World world = types.with<Draws>().build();
        populate(world, 3000, Draws{});
        for (const auto member : {&Draws::first, &Draws::second}) {
            world.iterate([=](Draws& draws, weft::Rng rng) { draws.*member = rng(); });
        }
        return all_of(world);
    };
    CHECK(count_distinct({twice(builder())}) == 2 * 3000);
    CHECK((twice(builder().shake()) == twice(builder(1))));
}

TEST_CASE("the passes of a job draw by that job, whatever other jobs do") {
    const auto drawn = [](bool has_other_job) {
        World world = make_world();
        std::vector<std::uint64_t> all;
        const auto draw = [](weft::Rng rng) { return rng(); };
        Schedule frame(world);
        frame.job("other", [=](World& w) { w.access(draw); }).enable(has_other_job);
        frame.job("mine", [&](World& w) {
            all.insert(all.end(), {w.access(draw), w.access(draw)});
        });
        frame.run(1);
        frame.run(1);
        CHECK(std::set(all.begin(), all.end()).size() == 4);
        return all;
    };
    CHECK(drawn(false) == drawn(true));
}

TEST_CASE_METHOD(Scene, "a shuffled system visits all, in a new order each time") {
    populate(world, 50);
    std::vector<int> order;
    frame.system("act", [&](const Number& n) { order.push_back(n.value); }).shuffled();
    std::set<std::vector<int>> orders{sequence(50)};
    for (int i = 0; i < 10; ++i) {
        run();
        CHECK(sorted(order) == sequence(50));
        orders.insert(std::exchange(order, {}));
    }
    CHECK(orders.size() == 11);
}

} // namespace test
