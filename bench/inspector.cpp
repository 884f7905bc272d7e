// Times the inspector's answers, and what it adds to a frame.

#include "inspector_client.hpp"
#include "program.hpp"
#include "side_by_side.hpp"

#include <weft/inspector.hpp>

#include <future>

namespace bench {

namespace {

using example::InspectorClient;

struct Spot {
    float x, y;
};
struct Drift {
    float x, y;
};
struct Vigour {
    int now;
};

struct Crowd {
    explicit Crowd(std::size_t entities) {
        weft::spawn_n(world, entities, [](std::size_t i) {
            const auto own = static_cast<float>(i % 1000);
            return std::tuple{Spot{own, 1}, Drift{1, own}, Vigour{static_cast<int>(i % 100)}};
        });
        frame.system("move", [](Spot& spot, const Drift& drift) {
            spot.x += drift.x;
            spot.y += drift.y;
        });
        frame.system("age", [](Vigour& vigour) { vigour.now = (vigour.now + 1) % 100; });
    }

    void run(std::size_t frames) {
        for (std::size_t i = 0; i < frames; ++i) {
            frame.run(1);
        }
    }

    weft::World world =
        weft::Builder().with<Spot>("spot").with<Drift>("drift").with<Vigour>("vigour").build();
    weft::Schedule frame{world};
};

void require_answer(const InspectorClient::Reply& reply) {
    if (reply.status != 200) {
        throw std::logic_error("a request got " + std::to_string(reply.status) + ' ' + reply.text);
    }
}

/// Runs frames until the page has done.
void run_beside(Crowd& crowd, std::future<void> page) {
    while (page.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
        crowd.run(1);
    }
    page.get();
}

void time_requests(Crowd& crowd, const std::string& url, int rounds) {
    InspectorClient client(url);
    const auto time = [&](const char* what, const std::string& name, const httplib::Params& query) {
        compare(
            what, "status", rounds, [&] { require_answer(client.get(name, query)); },
            [&] { require_answer(client.get("status")); });
    };
    std::puts("A request, asked again at once, while frames run");
    run_beside(crowd, std::async(std::launch::async, [&] {
                   time("list", "entities", {{"offset", "900000"}});
                   time("filter", "entities", {{"filter", "vigour.now < 5, spot.y > 0"}});
                   time("map", "map", {{"x", "spot.x"}, {"y", "spot.y"}, {"colour", "vigour.now"}});
               }));
}

void time_frames(std::size_t entities, int rounds, std::size_t work) {
    Crowd alone(entities);
    Crowd watched(entities);
    weft::Inspector inspector(watched.world, {.requests_per_second = 1e9});
    inspector.watch(watched.frame);
    const std::size_t frames = std::max<std::size_t>(work / (entities + 1000), 1);
    const auto time = [&](const char* what) {
        compare(
            what, "no inspector", rounds, [&] { watched.run(frames); }, [&] { alone.run(frames); });
    };
    std::printf("%zu frames of %zu entities\n", frames, entities);
    time("no page");

    for (const bool has_history : {false, true}) {
        std::promise<void> end;
        std::future<void> page = std::async(std::launch::async, [&, ended = end.get_future()] {
            InspectorClient client(inspector.url());
            do { // As the page does, with a filter and an entity open.
                client.get(has_history ? "history" : "status");
                client.get("entities", {{"filter", "vigour.now < 5"}});
                client.get("entity", {{"id", "0v1"}});
            } while (ended.wait_for(std::chrono::milliseconds(250)) != std::future_status::ready);
            require_answer(client.post("forget"));
        });
        time(has_history ? "history" : "a page");
        end.set_value();
        run_beside(watched, std::move(page));
    }
    time_requests(watched, inspector.url(), rounds);
}

} // namespace

} // namespace bench

int main(int argc, char** argv) {
    int rounds = 7;
    std::size_t entities = 1'000'000;
    example::Program program("weft-bench-inspector",
                             "Times the inspector. A ratio is its time over the yardstick's.");
    program.number("--rounds", rounds, "Timed rounds", 1, 10'000);
    program.number("--entities", entities, "In the large world; the small one has a thousandth",
                   1000, 30'000'000);
    return program.run(argc, argv, [&] {
        bench::time_frames(entities / 1000, rounds, 400 * entities);
        bench::time_frames(entities, rounds, 400 * entities);
    });
}
