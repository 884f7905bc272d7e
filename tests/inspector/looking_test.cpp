#include "inspector/fixture.hpp"
#include "stress/inspecting.hpp"

#include <weft/io.hpp>

namespace inspector_test {

TEST_CASE("a filter finds entities by components and by value") {
    Paused page;
    const auto total = [&](const std::string& filter) {
        return page.get("entities", {{"filter", filter}})["total"].get<int>();
    };
    CHECK(total("") == 10);
    CHECK(total("poisoned") == 1);
    CHECK(total("pos, !poisoned") == 9);
    CHECK(total("health.now < 5") == 4);
    CHECK(total("health.now<=5 health.now!=2") == 4);
    CHECK(total("health.now >= 9.5") == 1);
    CHECK(total("Unit.side == blue, health.now > 4") == 3);
    CHECK(total("game::Unit.target = 3v1") == 1);
    CHECK(total("Unit.target == null") == 9);
    CHECK(total("Unit.aim[1] == 0") == 10);
    CHECK(total(game::markup) == 1);
    if (std::numeric_limits<long double>::digits >= 64) {
        CHECK(total("Unit.serial == 18446744073709551614") == 1);
    }

    const auto refused = [&](const std::string& filter, const std::string& cause) {
        check_refused(page.client.get("entities", {{"filter", filter}}), 400, cause);
    };
    refused("helth", "no type is called 'helth'; there is pos, health");
    refused("health.nov < 5", "there is health.now, health.max");
    refused("health.now", "compare health.now with a value");
    refused("health.now < five", "not 'five'");
    refused("health.now <> 5", "'<>' is none of");
    refused("Unit.side == green", "red, or blue");
    refused("name.text == Ann", "is no number");
    refused("!health.now < 5", "goes before a component alone");
}

TEST_CASE("the pages of a list hold each entity once, and the map thins what it draws") {
    Paused page({}, 30'000);
    const json last = page.get("entities", {{"filter", "health.now == 3"}, {"offset", "2990"}});
    CHECK(last["total"] == 3000);
    REQUIRE(last["entities"].size() == 10);
    std::set<std::string> seen;
    for (int offset = 0; offset < 3000; offset += 200) {
        const json list = page.get(
            "entities",
            {{"filter", "health.now == 3"}, {"limit", "200"}, {"offset", std::to_string(offset)}});
        for (const json& entity : list["entities"]) {
            seen.insert(entity["id"].get<std::string>());
        }
    }
    CHECK(seen.size() == 3000);
    check_refused(page.client.get("entities", {{"limit", "201"}}), 400, "at most 200");

    const httplib::Params query{{"x", "pos.x"}, {"y", "pos.y"}, {"colour", "health.max"}};
    const json map = page.get("map", query);
    CHECK(map["total"] == 30'000);
    CHECK(map["ids"].size() > 7000);
    CHECK(map["ids"].size() <= 10'000);
    CHECK(map["axes"][2]["high"] == 10);
    page.go("frame");
    CHECK(page.get("map", query)["ids"] == map["ids"]);
}

TEST_CASE("an entity shows its members and ties, and marks what cannot be shown") {
    Paused page;
    const json entity = page.get("entity", {{"id", "0v1"}});
    CHECK(entity["children"] == json::array({"1v1"}));
    CHECK(entity["relations"][0]["links"][0]["id"] == "2v1");
    CHECK(page.get("entity", {{"id", "1v1"}})["parent"] == "0v1");
    CHECK(page.get("entity", {{"id", "2v1"}})["relations"][0]["direction"] == "from");
    CHECK(page.component("0v1", "name")["value"]["text"] == game::markup);
    CHECK(page.component("0v1", "Unit")["fields"][2]["text"] == "18446744073709551615");
    CHECK_FALSE(page.component("0v1", "secret")["problem"].get<std::string>().empty());
    CHECK_FALSE(page.component("0v1", "sprite")["problem"].get<std::string>().empty());
    CHECK(page.get("resource", {{"name", "weather"}})["value"]["wind"] == 0.5);
    CHECK(page.get("tables")["tables"][0]["bytes"].get<int>() > 0);
    check_refused(page.client.get("entity", {{"id", "77v1"}}), 404, "77v1 is not alive");
    check_refused(page.client.get("entity", {{"id", "7"}}), 400, "takes a handle");
}

TEST_CASE("an edit lands, and a bad one changes nothing") {
    Paused page;
    const auto edit = [&](const std::string& member, const std::string& value) {
        return page.client.post("edit", {{"id", "0v1"}, {"member", member}}, value);
    };
    const std::uint64_t before = weft::hash(page.game.world);
    check_refused(edit("health.now", "70000"), 400, "does not fit health.now, which is i16");
    check_refused(edit("health.now", "1.5"), 400, "does not fit health.now");
    check_refused(edit("health.now", "1, \"max\": 5"), 400, "is no number");
    check_refused(edit("health.now", std::string(5000, '[')), 400, "deep");
    check_refused(edit("Unit.side", "\"green\""), 400, "green");
    check_refused(edit("Unit.target", "\"77v1\""), 400, "77v1");
    check_refused(edit("health.now", "null"), 400, "cannot be null");
    check_refused(edit("name.text", "{}"), 400, "cannot be an object");
    check_refused(edit("secret", "1"), 400, "cannot see inside");
    check_refused(page.client.post("edit", {{"id", "1v1"}, {"member", "name.text"}}, "\"\""), 404,
                  "has no name");
    CHECK(weft::hash(page.game.world) == before);

    CHECK(edit("health.now", "7").status == 200);
    CHECK(edit("Unit.aim[1]", "0.1").status == 200);
    CHECK(edit("Unit.serial", "18446744073709551613").status == 200);
    CHECK(edit("name.stock", R"({"wine": 5})").status == 200);
    CHECK(page.client.post("edit", {{"member", "weather.wind"}}, "-2").status == 200);
    const weft::Entity first = weft::Entity::from_bits(std::uint64_t{1} << 32);
    CHECK(page.game.world.read<game::Health>(first).now == 7);
    CHECK(page.game.world.read<game::Unit>(first).aim == std::array{0.0F, 0.1F});
    CHECK(page.game.world.read<game::Unit>(first).serial == ~std::uint64_t{2});
    CHECK(page.game.world.read<game::Name>(first).stock == std::map<std::string, int>{{"wine", 5}});
    CHECK(page.get("entities", {{"filter", "Unit.aim[1] == 0.1"}})["total"] == 1);
    page.go("frame");
    CHECK(page.component("0v1", "pos")["value"]["x"] == -2);

    page.go("step");
    check_refused(edit("health.now", "1"), 409, "between frames");
    Paused shown({.read_only = true});
    check_refused(shown.client.post("edit", {{"member", "weather.wind"}}, "1"), 403, "read-only");
}

TEST_CASE("random requests that only look leave the hash of an unwatched run") {
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
        const std::string fault = stress::check_inspecting(seed, 1 + static_cast<int>(seed % 3));
        INFO(fault);
        CHECK(fault.empty());
    }
}

} // namespace inspector_test
