#include "inspecting.hpp"

#include "inspector_client.hpp"
#include "random.hpp"
#include "random_program.hpp"

#include <weft/inspector.hpp>
#include <weft/io.hpp>

#include <future>

namespace stress {

namespace {

class Onlooker {
public:
    Onlooker(const std::string& url, std::uint64_t seed) : client_(url), random_(seed) {}

    /// Returns the first reply that no such request may get.
    std::string look_around() {
        std::string fault;
        for (int i = 0; i < 25 && fault.empty(); ++i) {
            // An entity may be dead, a frame forgotten, and the program slow.
            const auto [status, text] = ask_anything();
            if (status != 200 && status != 404 && status != 409 && status != 410 && status != 503) {
                fault = "a request got " + std::to_string(status) + ' ' + text;
            }
        }
        client_.post("resume");
        return fault;
    }

private:
    template <class... Words>
    std::string any_of(Words... words) {
        return std::array{words...}[random_.below(sizeof...(Words))];
    }

    example::InspectorClient::Reply ask_anything() {
        httplib::Params query{
            {"id", std::to_string(random_.below(40)) + "v1"},
            {"filter", any_of("", "marked", "gene.brood > 0, !story", "aim.target != null")},
            {"member", any_of("gene.bits", "aim.shots", "aim.target")},
            {"name", any_of("tally", "diary", "mail", "map", "soil", "weft.time")},
            {"x", "gene.bits"},
            {"y", "shadow.bits"}};
        switch (random_.below(8)) {
        case 0: return client_.post(any_of("pause", "frame", "step", "step", "step"));
        case 1: return client_.post(any_of("resume", "resume", "unwatch", "forget"), query);
        case 2:
        case 3: return client_.get(any_of("watch", "plot", "schedules", "status"), query);
        case 4:
        case 5: {
            const nlohmann::json last = client_.get("history").json()["last"];
            query.emplace("frame", last.is_null() ? "" : last.dump());
            [[fallthrough]];
        }
        default:
            return client_.get(any_of("entities", "entity", "resource", "tables", "map"), query);
        }
    }

    example::InspectorClient client_;
    Random random_;
};

} // namespace

std::string check_inspecting(std::uint64_t seed, int threads) {
    const Recipe recipe{
        .seed = seed, .counts_changes = true, .has_own_state = true, .has_agents = true};
    RandomProgram watched(weft::Builder().threads(threads), recipe);
    watched.populate();
    std::size_t frames = 0;
    std::string fault;
    {
        weft::Inspector inspector(watched.world, {.requests_per_second = 1e9});
        inspector.watch(watched.schedule);
        inspector.watch(watched.drawing);
        // The first requests make httplib's static objects. ThreadSanitizer cannot see the guards
        // of those in a library that was built without it, so they come before any other.
        example::InspectorClient first(inspector.url());
        first.post("resume");
        first.get("status");
        std::vector<std::future<std::string>> onlookers;
        for (std::uint64_t i = 0; i < 2; ++i) {
            onlookers.push_back(std::async(std::launch::async, [&inspector, seed, i] {
                return Onlooker(inspector.url(), mix(seed) + i).look_around();
            }));
        }
        for (std::future<std::string>& onlooker : onlookers) {
            // The wait only keeps the frames few.
            for (; onlooker.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready;
                 ++frames) {
                watched.run_frame(RandomProgram::step_length, frames % 2);
            }
            fault += onlooker.get();
        }
    }

    RandomProgram alone(weft::Builder().threads(threads), recipe);
    alone.populate();
    for (std::size_t frame = 0; frame < frames; ++frame) {
        alone.run_frame(RandomProgram::step_length, frame % 2);
    }
    if (const auto difference = weft::diff(watched.world, alone.world)) {
        fault += "looking has changed the world: " + difference->message;
    } else if (watched.digest() != alone.digest()) {
        fault += "looking has changed the world's digest";
    }
    return fault.empty() ? "" : fault + " (seed " + std::to_string(seed) + ")";
}

} // namespace stress
