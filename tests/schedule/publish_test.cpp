#include "support/fixtures.hpp"

#include <weft/published.hpp>
#include <weft/sim/events.hpp>

#include <thread>

namespace test {

namespace {

std::vector<int> listed(const weft::Published<int>::Frame& frame) {
    return {frame.items().begin(), frame.items().end()};
}

} // namespace

TEST_CASE("the items of a temporary frame keep it from being used again") {
    World world = make_world();
    populate(world, 3);
    weft::Published<int> values;
    weft::Schedule frame(world);
    frame.publish("values", values, [](Number& n) { return n.value++; });
    frame.run(1);
    std::vector<int> seen;
    for (const int value : values.latest().items()) {
        seen.push_back(value);
        frame.run(1);
        frame.run(1);
    }
    CHECK(seen == sequence(3));
}

TEST_CASE("publish collects as a system does, and a held result never changes") {
    World world = builder().toggled<Frozen>().shake().build();
    weft::Published<int> values;
    CHECK((values.latest().items().empty() && values.latest().number() == 0));
    populate(world, 3000);
    world.attach(where(world, [](int n) { return n % 2 == 0; }), Frozen{});

    weft::Schedule frame(world);
    int fatal = -1;
    frame.system("raise", [](Number& n) { n.value += 2; });
    const weft::System step = frame.publish("values", values, [&](const Number& n) {
        return n.value != fatal ? short(n.value) : throw std::domain_error("planted");
    });
    step.without<Frozen>();
    frame.run(1);
    const auto first = values.latest();
    const std::vector<int> expected = sequence(3002, [](int n) { return n % 2 == 1 && n > 2; });
    CHECK(listed(first) == expected);

    frame.run(1);
    fatal = 101;
    CHECK_THROWS_AS(frame.run(1), std::domain_error);
    step.disable();
    frame.run(1);
    CHECK((values.latest().number() == 2 && listed(values.latest())[0] == 5));

    fatal = -1;
    step.sorted_by([](const Number& n) { return -n.value; }).enable();
    frame.run(1);
    CHECK(listed(values.latest())[0] == 3009);
    world.remove(everyone(world));
    frame.run(1);
    CHECK((values.latest().items().empty() && values.latest().number() == 4));
    CHECK((listed(first) == expected && first.number() == 1));
}

TEST_CASE("results that were held for long go with their last holders") {
    World world = make_world();
    populate(world, 1);
    weft::Published<Counted> values;
    weft::Schedule frame(world);
    frame.publish("values", values, [](const Number& n) { return Counted(n.value); });
    std::vector<weft::Published<Counted>::Frame> recording;
    for (int i = 0; i < 100; ++i) {
        frame.run(1);
        recording.push_back(values.latest());
    }
    CHECK(Counted::living == 100);
    recording.clear();
    CHECK(Counted::living <= 8);
}

TEST_CASE("a step shares in owning its Published, and a result outlives both") {
    struct NoDefault {
        explicit NoDefault(int n) : text(std::to_string(n)) {}
        std::string text;
    };
    weft::Published<NoDefault>::Frame kept;
    {
        World world = make_world();
        populate(world, 2);
        weft::Schedule frame(world);
        frame.publish("orphan", weft::Published<int>(), [](const Number& n) { return n.value; });
        const weft::Published<NoDefault> texts;
        frame.publish("texts", texts, [](const Number& n) { return NoDefault(n.value); });
        frame.run(1);
        kept = texts.latest();
    }
    CHECK(kept.items()[1].text == "1");
}

TEST_CASE("another thread reads the latest whole while a frame runs") {
    World world = make_world();
    populate(world, 100);
    weft::Published<int> values;
    weft::Schedule frame(world);
    std::vector<std::uint64_t> numbers;
    const auto wait_for_reader = [&] {
        std::thread([&] { numbers.push_back(values.latest().number()); }).join();
    };
    frame.job("read", wait_for_reader).on_main_thread();
    frame.commit();
    frame.publish("values", values, [](const Number& n) { return n.value; });
    frame.run(1);
    frame.run(1);
    CHECK(numbers == std::vector<std::uint64_t>{0, 1});
}

TEST_CASE("a publishing closure that would race must be serial") {
    World world = make_world();
    populate(world, 3);
    weft::Published<int> values;
    weft::Schedule frame(world);
    const auto step = frame.publish("count", values, [n = 0]() mutable { return ++n; });
    check_error([&] { frame.run(1); }, {"race", "'count'"});
    step.serial();
    frame.run(1);
    CHECK(listed(values.latest()) == std::vector{1, 2, 3});
}

} // namespace test
