// Fused runs over more memory than a cache holds.

#include "schedule/support.hpp"

namespace test {

namespace {

struct Ballast {
    std::array<int, 16> values{};
};

/// About 27 MB, in three tables that each end within a turn.
World make_large_world(int threads) {
    World world = builder(threads).with<Ballast>().build();
    populate(world, 300'001, Ballast{});
    populate(world, 100'003, Ballast{}, Frozen{});
    populate(world, 77, Ballast{}, Health{});
    return world;
}

} // namespace

TEST_CASE("fused systems on a large world take short turns, unless they capture or are timed") {
    World world = make_large_world(1);
    Schedule frame(world);
    int first_done = 0;
    int turn = 0;
    const auto note = [&] { turn = turn > 0 ? turn : first_done; };
    frame.system("first", [&](Number&) { ++first_done; });
    int expected = 1024;

    SECTION("short") {
        frame.system("second", [&](Ballast&, const Number&) { note(); });
        expected = 128;
    }
    SECTION("only the components that they take count") {
        frame.system("second", [&](const Number&) { note(); });
    }
    SECTION("a capture") {
        frame.system("second", [&](Ballast&, const Number&) { return note(), true; });
    }
    SECTION("timed") {
        frame.system("second", [&](Ballast&, const Number&) { note(); });
        frame.record_timings();
    }
    frame.run(1);
    CHECK(turn == expected);
}

TEST_CASE("short turns give what the systems would, one after another") {
    const auto triple = [](Number& n) { n.value *= 3; };
    const auto add = [](Ballast& b, const Number& n, const Health* h) {
        b.values.back() += n.value + (h != nullptr ? 1 : 2);
    };
    const auto sow = [](const Ballast& b, weft::Stage stage) {
        if (b.values.back() % 1000 == 0) {
            stage.insert(Number{b.values.back()}, Ballast{});
        }
    };
    const auto contents = [](World& world) {
        std::vector<std::tuple<Entity, int, int>> all;
        world.query().serial().each([&](Entity e, const Number& n, const Ballast& b) {
            all.emplace_back(e, n.value, b.values.back());
        });
        return all;
    };

    World fused = make_large_world(thread_count());
    Schedule frame(fused);
    frame.system("triple", triple).without<Frozen>();
    frame.system("add", add);
    frame.system("sow", sow);
    World plain = make_large_world(1);
    const std::size_t at_first = plain.size();
    for (int i = 0; i < 2; ++i) {
        frame.run(1);
        plain.query().without<Frozen>().each(triple);
        plain.iterate(add);
        plain.iterate(sow);
        plain.insert_all();
    }
    CHECK(plain.size() > at_first);
    const bool same = contents(fused) == contents(plain); // Too long for Catch2 to print.
    CHECK(same);
}

} // namespace test
