#include "inspector/fixture.hpp"

#include <weft/io.hpp>
#include <weft/sim.hpp>

namespace inspector_test {

namespace {

int health_of_first(Paused& page, const std::string& frame = "") {
    return page.component("0v1", "health", frame)["value"]["now"].get<int>();
}

} // namespace

TEST_CASE("a pause goes on by one frame or one step") {
    Paused page;
    CHECK(page.frames == 0);
    CHECK(page.go("frame")["tick"] == 0);
    CHECK(page.frames == 1);
    CHECK(health_of_first(page) == 0);

    CHECK(page.go("step")["stopped_after"]["name"] == "move");
    CHECK(page.go("step")["stopped_after"]["name"] == "poison");
    CHECK(health_of_first(page) == -2);
    const json status = page.go("frame");
    CHECK(status["stopped_after"].is_null());
    CHECK(status["tick"] == 1);
    CHECK(health_of_first(page) == -1);
}

TEST_CASE("a watch names the writer of each change") {
    Paused page;
    const httplib::Params health{{"id", "0v1"}, {"member", "health.now"}};
    CHECK(page.get("watch", health)["text"] == "1");
    page.go("frame");
    page.client.post("edit", health, "9");
    page.client.post("edit", {{"id", "0v1"}, {"member", "health.max"}}, "9");
    page.game.world.remove(weft::Entity::from_bits(std::uint64_t{1} << 32));

    std::vector<std::string> lines;
    const json watch = page.get("watch", health);
    for (const json& change : watch["changes"]) {
        lines.push_back(json::array({change["tick"], change["by"], change["step"], change["old"],
                                     change["new"]})
                            .dump());
    }
    CHECK(lines == std::vector<std::string>{
                       R"([0,"program","","9",null])", R"([0,"inspector","","0","9"])",
                       R"([0,"step","heal","-1","0"])", R"([0,"step","poison","1","-1"])"});
    page.client.post("unwatch", health);
    CHECK(page.get("watch", health)["total"] == 0);
}

TEST_CASE("a staged write is that of the commit") {
    weft::World world = weft::Builder().with<game::Health>("health").build();
    const weft::Entity unit = world.spawn(game::Health{});
    weft::Schedule frame(world, "tick");
    frame.fixed_step("physics", 1)
        .job("order", [unit](weft::Stage stage, weft::Res<const weft::Time> time) {
            stage.attach(unit, game::Health{static_cast<std::int16_t>(time->tick), 10});
        });
    struct Lister final : weft::FrameObserver {
        Wishes before_frame(const weft::Schedule& /*schedule*/) override {
            return {.each_step = true};
        }
        void after_step(const weft::Schedule& schedule, std::size_t step,
                        const std::string& name) override {
            const weft::Entity first = schedule.world().query().first();
            seen += std::to_string(step) + name +
                    std::to_string(schedule.world().read<game::Health>(first).now) + ' ';
        }
        void after_frame(const weft::Schedule& schedule, const weft::Time& time) override {
            seen += schedule.name() + std::to_string(time.tick) + ' ';
        }
        std::string seen;
    };
    const auto lister = std::make_shared<Lister>();
    frame.observe(lister);
    frame.run(2);
    frame.run(0);
    lister->is_awake = false;
    frame.run(1);
    CHECK(lister->seen == "1order10 0physics0 1order0 0physics1 tick0 tick1 ");
}

TEST_CASE("history looks at a copy, and keeps to its budget") {
    const std::size_t frame_bytes = weft::snapshot(game::Game(1000).world).bytes();
    Paused page({.history_bytes = frame_bytes * 7 / 2}, 1000);
    page.go("frame");
    CHECK(page.get("status")["history"]["frames"] == 0);
    check_refused(page.client.get("tables", {{"frame", "0"}}), 410, "no frames");

    page.get("history");
    for (int i = 0; i < 5; ++i) {
        page.go("frame");
    }
    const json kept = page.get("history");
    CHECK(kept["frames"] == 3);
    CHECK(kept["bytes"] <= kept["budget"]);
    const std::string first = kept["first"].dump();
    const std::uint64_t now = weft::hash(page.game.world);
    CHECK(health_of_first(page, first) == -3);
    CHECK(page.get("tables", {{"frame", first}})["tick"] == 3);
    CHECK(page.get("entities", {{"frame", first}, {"filter", "health.now == -3"}})["total"] == 1);
    CHECK(health_of_first(page, kept["last"].dump()) == -5);
    CHECK(weft::hash(page.game.world) == now);
    check_refused(page.client.get("entities", {{"frame", first}, {"filter", "sprite"}}), 400,
                  "does not keep sprite");
    check_refused(page.client.get("tables", {{"frame", "0"}}), 410, "does not hold");
    check_refused(page.client.post("edit", {{"frame", first}, {"member", "weather.wind"}}, "1"),
                  403, "the past");
    CHECK(page.client.post("forget").json()["bytes"] == 0);

    Paused tight({.history_bytes = 100});
    tight.get("history");
    tight.go("frame");
    CHECK(tight.get("history")["problem"].get<std::string>().ends_with("history_bytes is 100"));
    CHECK(health_of_first(tight) == 0);
}

TEST_CASE("a restore into a blank copy spares the transient channels of the original") {
    using News = weft::Events<int>;
    weft::World world = weft::Builder()
                            .with<game::Health>()
                            .resource<News>("transient", weft::transient)
                            .resource<weft::Events<float>>("stored")
                            .build();
    const weft::Entity unit = world.spawn(game::Health{3, 4});
    weft::Schedule frame(world);
    int heard = 0;
    frame.job("hear", [&](weft::Res<const News> news) { heard += static_cast<int>(news->size()); });
    frame.job("tell", [](weft::Sender<News> news) { news.send(1); });
    frame.run(1);
    const weft::Snapshot past = weft::snapshot(world);
    frame.run(1);
    world.remove(unit);

    weft::World copy = weft::blank_copy(world);
    CHECK(copy.size() == 0);
    weft::restore(copy, past);
    CHECK(copy.read<game::Health>(unit).now == 3);
    frame.run(1);
    CHECK(heard == 2);
}

TEST_CASE("plots and timings follow the frames") {
    Paused page;
    const httplib::Params mean{{"filter", "health.now < 3"}, {"member", "health.now"}};
    CHECK(page.get("plot", mean)["samples"][0][1] == 1.5);
    page.go("frame");
    CHECK(page.get("plot", mean)["samples"].back() == json::array({0, 1.0}));
    CHECK(page.get("plot")["samples"][0][1] == 10);

    json steps;
    do { // Timing ends if the page is slow to ask again.
        page.go("frame");
        steps = page.get("schedules")["schedules"][0]["steps"];
    } while (steps[0]["runs"] == 0);
    REQUIRE(steps.size() == 5);
    CHECK(steps[0]["waits_for"].empty());
    CHECK(steps[2]["waits_for"][0]["step"] == 1);
    CHECK(steps[2]["waits_for"][0]["reasons"].get<std::string>().starts_with("health"));
}

TEST_CASE("a pause ends with the inspector, or once no page is heard from") {
    {
        Paused page;
        page.go("step");
        page.is_over = true;
        page.inspector.reset();
        page.program.join();
        CHECK(page.frames == 1);
        CHECK(page.client.get("status").status == 0);
        page.game.frame.run(1);
    }
    game::Game game(10);
    weft::Inspector inspector(game.world, {.patience = std::chrono::milliseconds(20)});
    inspector.watch(game.frame);
    const auto start = std::chrono::steady_clock::now();
    inspector.pause();
    game.frame.run(1);
    CHECK(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(20));
}

TEST_CASE("a program with no schedule polls, and its world may move") {
    weft::World first = weft::Builder().with<game::Pos>("pos").build();
    weft::Inspector inspector(first);
    weft::World world = std::move(first);
    world.spawn(game::Pos{});
    std::atomic<bool> has_reply = false;
    Reply reply{};
    {
        const test::JoiningThread page([&] {
            do {
                reply = example::InspectorClient(inspector.url()).get("entities");
            } while (reply.status == 503);
            has_reply = true;
        });
        while (!has_reply) {
            inspector.poll();
        }
    }
    CHECK(reply.json()["total"] == 1);

    game::Game other(10);
    CHECK_THROWS_AS(inspector.watch(other.frame), weft::Error);
    CHECK_THROWS_AS(weft::Inspector(world, {.port = 70'000}), weft::Error);
}

} // namespace inspector_test
