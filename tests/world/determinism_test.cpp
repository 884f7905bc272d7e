// This file is compiled with -O3 -march=native where the compiler has it, since that is where
// multiply-add could be fused.

#include "support/fixtures.hpp"

#include <bit>
#include <cstdint>

namespace test {

namespace {

struct Point {
    float x, y;
};

void rotate(Point& p) {
    p = {0.8F * p.x - 0.6F * p.y, 0.6F * p.x + 0.8F * p.y};
}

/// Handles and values, in storage order, after a history of births, moves and deaths.
std::vector<std::uint64_t> outcome(weft::Builder builder) {
    World world = builder.with<Point>().build();
    for (int i = 0; i < 60'000; ++i) {
        world.insert(Number{i}, Point{0.37F * static_cast<float>(i), 1});
    }
    const IdSet founders = world.insert_all();
    for (int frame = 2; frame < 10; ++frame) {
        world.iterate([](Point& p) { rotate(p); });
        const IdSet dead = world.iterate([&](Number& n, const Point& p) {
            n.value = (n.value * 31 + frame) % 100'003;
            if (n.value % 11 == 0) {
                if (n.value % frame == 0) {
                    world.insert(p, n, Mortal{});
                } else {
                    world.insert(n, p, Health{});
                }
                world.insert(Number{n.value + 1}, p);
            }
            return n.value % 7 == 0;
        });
        world.iterate_ids(founders - dead, [](Point& p) { rotate(p); });
        world.remove(dead);
        world.insert_all();
    }
    validate(world);
    std::vector<std::uint64_t> words;
    for (const Entity e : everyone(world)) {
        words.insert(words.end(), {e.bits(), std::bit_cast<std::uint64_t>(world.get<Point>(e)),
                                   static_cast<std::uint64_t>(world.get<Number>(e).value)});
    }
    return words;
}

} // namespace

TEST_CASE("ids, order and values are the same on any thread count") {
    const std::vector<std::uint64_t> serial = outcome(builder(1));
    CHECK(serial.size() > 3 * 60'000);
    CHECK((outcome(builder()) == serial));
    CHECK((outcome(builder().shake(2)) == serial));
}

TEST_CASE("a rotation gives the same bits wherever its pass is split") {
    const int count = GENERATE(37, 100, 300, 4099);
    const auto rotated = [&](weft::Builder builder) {
        World world = builder.with<Point>().build();
        for (int i = 0; i < count; ++i) {
            world.insert(Point{0.37F * static_cast<float>(i), 1.1F});
            world.insert(Point{0.11F * static_cast<float>(i), 1.3F}, Mortal{});
        }
        const IdSet all = world.insert_all();
        for (int i = 0; i < 5; ++i) {
            world.iterate([](Point& p) { rotate(p); });
            world.iterate_ids(all, [](Point& p) { rotate(p); });
            static_cast<void>(world.iterate([](Point& p) { return rotate(p), p.x > 0; }));
        }
        std::vector<std::uint64_t> bits;
        for (const Entity e : all) {
            bits.push_back(std::bit_cast<std::uint64_t>(world.get<Point>(e)));
        }
        return bits;
    };
    CHECK((rotated(builder().shake(1)) == rotated(builder(1))));
}

} // namespace test
