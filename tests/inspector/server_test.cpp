#include "inspector/fixture.hpp"

#include <future>

namespace inspector_test {

TEST_CASE("a request needs the token, a loopback Host and no other Origin") {
    Paused page;
    const std::string with_token = "?token=" + page.client.token;
    const auto get = [&](const std::string& path, const httplib::Headers& headers = {}) {
        return example::InspectorClient::reply_of(page.client.http.Get(path, headers));
    };
    for (const std::string path : {"/", "/api/status", "/api/entities", "/other"}) {
        check_refused(get(path), 403, "token");
        check_refused(get(path + "?token="), 403, "token");
        check_refused(get(path + with_token + "0"), 403, "token");
        check_refused(get(path + with_token, {{"Host", "example.test"}}), 403, "Host");
        check_refused(get(path + with_token, {{"Host", "127.0.0.1.example.test"}}), 403, "Host");
        check_refused(get(path + with_token, {{"Origin", "http://example.test"}}), 403, "Origin");
        check_refused(get(path + with_token, {{"Origin", "http://127.0.0.1:1"}}), 403, "Origin");
        check_refused(get(path + with_token, {{"Origin", "null"}}), 403, "Origin");
    }
    CHECK(page.client.http.Post("/api/resume")->status == 403);
    CHECK(get("/api/status", {{"Authorization", "Bearer " + page.client.token}}).json()["state"] ==
          "paused");
    CHECK(get("/api/status" + with_token, {{"Origin", page.client.origin}}).status == 200);
    CHECK(get("/api/status" + with_token, {{"Host", "localhost:8000"}}).status == 200);
    check_refused(page.client.get("resume"), 404, "no request GET /api/resume");

    const httplib::Result front = page.client.http.Get("/" + with_token);
    CHECK(front->get_header_value("Content-Security-Policy").starts_with("default-src 'none'"));
    CHECK(front->body.find("<title>Weft inspector") != std::string::npos);
    CHECK(front->body.find(page.client.token) == std::string::npos);
    CHECK(Paused().client.token != page.client.token);
}

TEST_CASE("a request that is too large is refused") {
    Paused page;
    const httplib::Params text{{"id", "0v1"}, {"member", "name.text"}};
    const auto quoted = [](std::size_t length) { return '"' + std::string(length - 2, 'a') + '"'; };
    // The server does not wait for the rest of such a request, so its reply may be lost.
    const auto is_refused = [](const Reply& reply, int status) {
        return reply.status == status || reply.status == 0;
    };
    CHECK(is_refused(page.client.post("edit", text, quoted(65'537)), 413));
    CHECK(is_refused(page.client.get("entities", {{"filter", std::string(10'000, ' ')}}), 414));
    CHECK(page.component("0v1", "name")["value"]["text"] == game::markup);
    const httplib::Headers promise{{"Content-Length", "1000000000"}};
    CHECK(page.client.http.Post("/api/edit?token=" + page.client.token, promise, "", "text/plain")
              ->status == 413);

    CHECK(page.client.post("edit", text, quoted(65'536)).status == 200);
    CHECK(page.component("0v1", "name")["fields"][0]["is_cut"] == true);
}

TEST_CASE("requests beyond the rate are refused, and a port that is taken is an error") {
    game::Game game(10);
    const weft::Inspector inspector(game.world, {.requests_per_second = 1});
    example::InspectorClient client(inspector.url());
    Reply reply = client.get("status");
    CHECK(reply.status == 200);
    for (int i = 0; i < 1000 && reply.status == 200; ++i) {
        reply = client.get("status");
    }
    check_refused(reply, 429, "requests_per_second");

    const int port = std::stoi(client.origin.substr(client.origin.rfind(':') + 1));
    CHECK_THROWS_AS(weft::Inspector(game.world, {.port = port}), weft::Error);
}

TEST_CASE("a page that stalls in the middle of a request holds no frame up") {
    Paused page;
    std::promise<void> has_begun;
    std::promise<void> may_end;
    const test::JoiningThread stalled([&] {
        example::InspectorClient client(page.inspector->url());
        const auto provide = [&](std::size_t /*offset*/, std::size_t /*length*/,
                                 httplib::DataSink& /*sink*/) {
            has_begun.set_value();
            may_end.get_future().wait();
            return false;
        };
        client.http.Post("/api/edit?member=weather.wind&token=" + client.token, 10, provide,
                         "text/plain");
    });
    has_begun.get_future().wait();
    page.go("frame");
    CHECK(page.frames == 1);
    may_end.set_value();
}

} // namespace inspector_test
