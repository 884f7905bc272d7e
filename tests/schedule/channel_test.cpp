// Each step that reads a channel sees each message once.

#include "schedule/support.hpp"

#include <weft/sim.hpp>

namespace test {

namespace {

using News = weft::Events<int>;

struct Wire {
    /// A step that sends 0, 1, 2 and so on.
    weft::Step add_sender(const weft::StepList& list) {
        return list.job("send", [this](weft::Sender<News> news) { news.send(sent++); });
    }

    static auto reader(std::vector<int>& seen) {
        return
            [&seen](Res<const News> news) { seen.insert(seen.end(), news->begin(), news->end()); };
    }

    std::vector<int> outside() {
        const News& news = world.resource<News>();
        return {news.begin(), news.end()};
    }

    World world = builder().resource<News>().build();
    Schedule frame{world};
    int sent = 0;
};

} // namespace

TEST_CASE_METHOD(Wire, "wherever and however often a step runs, it sees each message once") {
    std::array<std::vector<int>, 9> seen;
    const bool is_sent_in_steps = GENERATE(false, true);
    frame.job("before", reader(seen[0]));
    const weft::Group steps = frame.fixed_step("steps", 1);
    const weft::Step sender = is_sent_in_steps ? add_sender(steps) : add_sender(frame);
    steps.job("fixed", reader(seen[1]));
    frame.job("after", reader(seen[2]));
    frame.job("seldom", reader(seen[3])).every(3);
    frame.job("at times", reader(seen[4])).when([](Res<const Time> t) { return t->tick % 4 == 0; });
    frame.job("world", [&](World& w) { w.access(reader(seen[5])); });
    frame.fixed_step("slow", 4).job("slow world", [&](World& w) { w.access(reader(seen[7])); });
    Schedule drawing(world, weft::local);
    drawing.job("local world", [&](World& w) { w.access(reader(seen[8])); });
    drawing.job("local", reader(seen[6]));

    for (const double dt : {0.25, 0.25, 3.0, 0.0, 1.0, 0.5, 2.5, 0.25}) {
        frame.run(dt);
        for (int draws = int(dt * 2) % 3; draws > 0; --draws) {
            drawing.run(dt);
        }
    }
    sender.disable();
    for (int i = 0; i < 5; ++i) {
        frame.run(1);
    }
    drawing.run(1);

    CHECK(sent == (is_sent_in_steps ? 7 : 8));
    for (const std::vector<int>& one : seen) {
        CHECK(one == sequence(sent));
    }
}

TEST_CASE_METHOD(Wire,
                 "outside a schedule, a channel holds the latest frame's and what came since") {
    std::vector<int> seen;
    frame.job("read", reader(seen));
    add_sender(frame);
    frame.run(1);
    frame.run(1);
    world.resource<News>().send(100);
    CHECK(outside() == std::vector{1, 100});
    frame.run(1);
    CHECK(outside() == std::vector{2});
    CHECK(seen == std::vector{0, 1, 100});
}

TEST_CASE_METHOD(Wire, "a step that clears a channel takes nothing from the others") {
    std::vector<int> seen;
    frame.job("read", reader(seen));
    add_sender(frame);
    frame.job("clear", [](Res<News> news) { news->clear(); });
    for (int i = 0; i < 4; ++i) {
        frame.run(1);
    }
    CHECK(seen == sequence(3));
}

TEST_CASE_METHOD(Wire, "a message that one condition wants waits while another says no") {
    const auto has_news = [](Res<const News> news) { return !news->empty(); };
    const auto is_late = [](Res<const Time> time) { return time->tick >= 3; };
    int runs = 0;
    frame.job("one way", [&] { ++runs; }).when(has_news).when(is_late);
    frame.job("the other", [&] { ++runs; }).when(is_late).when(has_news);
    world.resource<News>().send(1);
    for (int i = 0; i < 6; ++i) {
        frame.run(1);
    }
    CHECK(runs == 2);
}

TEST_CASE("a letter or bid for an entity that is still staged waits for it") {
    using Mail = weft::Mailbox<int>;
    using Hunt = weft::Contest<Entity>;
    World world = builder().resource<Mail>().resource<Hunt>().build();
    const Entity elder = world.spawn(Number{0}, Health{}, Speed{});
    Schedule frame(world);
    frame.job("send", [=](weft::Stage stage, weft::Sender<Mail> mail, weft::Sender<Hunt> hunt) {
        const Entity child = stage.insert(Number{0}, Health{}, Speed{});
        mail.send(child, 1);
        mail.send(elder, 10);
        hunt.send(child, elder, 1.0);
    });
    frame.system("read",
                 [](Entity e, Number& n, Speed& s, Res<const Mail> mail, Res<const Hunt> hunt) {
                     std::ranges::for_each((*mail)[e], [&](int message) { n.value += message; });
                     s.value += hunt->winner(e) ? 1.0F : 0.0F;
                 });
    frame.job("world", [](World& w) {
        w.iterate(
            [](Entity e, Health& h, Res<const Mail> mail) { h.now += int((*mail)[e].size()); });
    });
    std::size_t letters = 0;
    frame.job("count", [&](Res<const Mail> mail) { letters += mail->size(); });
    for (int i = 0; i < 3; ++i) {
        frame.run(1);
    }
    CHECK(numbers(world) == std::vector{30, 1, 1, 0});
    CHECK(world.query().collect([](const Health& h) { return h.now; }) == std::vector{3, 1, 1, 0});
    CHECK(world.query().collect([](const Speed& s) { return s.value; }) ==
          std::vector<float>{0, 1, 1, 0});
    CHECK(letters == 5);
}

TEST_CASE("a channel keeps nothing for ever, even for a step that has stopped reading") {
    using Things = weft::Events<Counted>;
    World world = builder().resource<Things>().build();
    Schedule frame(world);
    frame.job("send", [](weft::Sender<Things> things) {
        for (int i = 0; i < 8; ++i) {
            things.send(Counted{i});
        }
    });
    frame.job("never", [](World&) {}).disable();
    bool is_wanted = false;
    const weft::Step read = frame.job("read", [](Res<const Things>) {});
    const bool has_condition = GENERATE(false, true);
    has_condition ? static_cast<void>(read.when([&] { return is_wanted; })) : read.disable();

    for (int i = 0; i < 1100; ++i) {
        frame.run(1);
    }
    CHECK(Counted::living <= 16);

    is_wanted = true;
    read.enable();
    const std::string error = error_from([&] { frame.run(1); });
    CHECK(has(error, "'read' has missed messages") == has_condition);
}

TEST_CASE_METHOD(Wire, "a job that takes the World is told if its first look comes too late") {
    frame.job("flood", [](weft::Sender<News> news) {
        for (int i = 0; i < 500; ++i) {
            news.send(i);
        }
    });
    const bool looks = GENERATE(false, true);
    const weft::Step late = frame.job("late", [looks](World& w) {
        if (looks && w.resource<Time>().tick == 30) {
            static_cast<void>(w.resource<News>().size());
        }
    });
    if (GENERATE(false, true)) {
        late.every(30);
    } else {
        late.when([](Res<const Time> time) { return time->tick == 30; });
    }
    for (int i = 0; i < 30; ++i) {
        frame.run(1);
    }
    CHECK(has(error_from([&] { frame.run(1); }), "'late' has missed messages") == looks);
}

} // namespace test
