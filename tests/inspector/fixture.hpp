#pragma once

#include "inspector/game.hpp"
#include "inspector_client.hpp"
#include "support/catch.hpp"
#include "support/joining_thread.hpp"

#include <optional>

namespace inspector_test {

using nlohmann::json;
using Reply = example::InspectorClient::Reply;

/// The game on a thread of its own, paused before its first frame.
struct Paused {
    explicit Paused(weft::InspectorOptions options = {}, std::size_t units = 10)
        : game(units), inspector(std::in_place, game.world, unhurried(std::move(options))),
          client(inspector->url()) {
        inspector->watch(game.frame);
        inspector->pause();
        program = test::JoiningThread([this] {
            for (; !is_over; ++frames) {
                game.frame.run(1);
            }
        });
        go("pause");
    }
    Paused(const Paused&) = delete;
    Paused& operator=(const Paused&) = delete;
    ~Paused() {
        is_over = true;
        inspector.reset();
    }

    static weft::InspectorOptions unhurried(weft::InspectorOptions options) {
        options.requests_per_second = 1e9;
        options.patience = std::chrono::hours(1);
        return options;
    }

    /// Sets the pace, and returns the status once the game has stopped.
    json go(const std::string& pace) {
        json status = client.post(pace).json();
        while (status["state"] != "paused") {
            status = get("status");
        }
        return status;
    }

    json get(const std::string& name, const httplib::Params& query = {}) {
        const Reply reply = client.get(name, query);
        INFO(reply.text);
        REQUIRE(reply.status == 200);
        return reply.json();
    }

    /// One component of an entity.
    json component(const std::string& id, const std::string& label, const std::string& frame = "") {
        const json entity = get("entity", {{"id", id}, {"frame", frame}});
        for (const json& one : entity["components"]) {
            if (one["label"] == label) {
                return one;
            }
        }
        return nullptr;
    }

    game::Game game;
    std::optional<weft::Inspector> inspector;
    example::InspectorClient client;
    std::atomic<bool> is_over = false;
    std::atomic<int> frames = 0;
    test::JoiningThread program;
};

inline void check_refused(const Reply& reply, int status, const std::string& cause) {
    INFO(reply.text);
    CHECK(reply.status == status);
    CHECK(reply.text.find(cause) != std::string::npos);
}

} // namespace inspector_test
