// The two loops of a fused run on a large world.

#include "schedule/support.hpp"
#include "world/core.hpp"

#include <map>

namespace test {

namespace {

std::int64_t scripted_ns = 0;

weft::detail::Instant scripted_now() {
    return weft::detail::Instant(weft::detail::Nanoseconds(scripted_ns));
}

struct Ballast {
    std::array<int, 16> values{};
};

/// Three tables that each end within a turn.
World make_large_world(int threads) {
    World world = builder(threads).with<Ballast>().build();
    populate(world, 300'001, Ballast{});
    populate(world, 100'003, Ballast{}, Frozen{});
    populate(world, 77, Ballast{}, Health{});
    return world;
}

} // namespace

TEST_CASE("fused systems on a large world keep to the loop that was faster, timed or not") {
    World world = builder(1).build();
    populate(world, 20'000);
    weft::detail::Core::of(world).partitioner.clock = &scripted_now;
    const int faster_turn = GENERATE(128, 1024);
    const bool is_timed = GENERATE(false, true);

    Schedule frame(world);
    int first_done = 0;
    int turn = 0;
    frame.system("first", [&](Number&) { ++first_done; }).independent();
    frame.system("second", [&](const Number&) {
        turn = turn > 0 ? turn : first_done;
        scripted_ns += turn == faster_turn ? 1 : 2;
    });
    if (is_timed) {
        frame.record_timings();
    }
    std::map<int, int> frames_by_turn;
    for (int i = 0; i < 64; ++i) {
        first_done = turn = 0;
        frame.run(1);
        ++frames_by_turn[turn];
    }
    CHECK(frames_by_turn.size() == 2);
    CHECK(frames_by_turn[faster_turn] == 61); // The other ran twice at first, and in one trial.
}

TEST_CASE("fused systems that capture take whole blocks") {
    World world = builder(1).build();
    populate(world, 20'000);
    Schedule frame(world);
    int first_done = 0;
    int turn = 0;
    frame.system("first", [&](Number&) { ++first_done; }).independent();
    frame.system("second", [&](const Number&) {
        turn = turn > 0 ? turn : first_done;
        return true;
    });
    for (int i = 0; i < 4; ++i) {
        first_done = turn = 0;
        frame.run(1);
        CHECK(turn == 1024);
    }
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
