#include "content/sample_world.hpp"
#include "stress/random.hpp"
#include "support/fixtures.hpp"

#include <weft/io.hpp>

#include <fstream>
#include <sstream>

namespace content {

namespace json = weft::json;
using test::check_error;
using weft::World;

namespace {

constexpr const char* castle_path = WEFT_TEST_DIR "/content/castle.json";

std::string castle_text() {
    std::ostringstream text;
    text << std::ifstream(castle_path).rdbuf();
    return text.str();
}

std::string whole_scene(World& world) {
    return json::scene_of(world, world.query().ids());
}

Entity owner_of(World& world, Entity item) {
    return world.access([&](weft::Links<OwnedBy> links) { return links.target(item); });
}

/// Each of `count` prefabs has `width` children of the one before it.
std::string multiplying(int count, int width, const std::string& first = "{}") {
    std::string text = R"({"prefabs": {"p0": )" + first;
    for (int i = 1; i < count; ++i) {
        text += ", \"p" + std::to_string(i) + R"(": {"children": [)";
        for (int child = 0; child < width; ++child) {
            text += (child > 0 ? R"(, {"prefab": "p)" : R"({"prefab": "p)") +
                    std::to_string(i - 1) + "\"}";
        }
        text += "]}";
    }
    return text + "}}";
}

} // namespace

TEST_CASE("a scene's entities get their prefabs' values, children and ties") {
    World world = builder().build();
    world.remove(world.spawn()); // So that no handle is its number by chance.
    const json::Scene scene = json::Scene::from_file(world, castle_path);
    CHECK(scene.prefab_names() == std::vector<std::string>{"archer", "sniper", "unit"});
    CHECK(world.size() == 0);
    const weft::Hierarchy tree(world);
    for (int round = 0; round < 2; ++round) {
        std::map<std::string, Entity> named;
        CHECK(scene.spawn(named).size() == 6);
        const Entity king = named.at("king");
        const Entity guard = named.at("guard");
        const Entity spy = named.at("spy");
        CHECK(world.get<Baggage>(king).text == "Ren\xc3\xa9");
        CHECK(json::get(world, guard) ==
              R"({"health": {"now": 10, "max": 60}, "mood": {"is": "calm"}})");
        CHECK(tree.parent(guard) == king);
        const auto knows = weft::dynamic::links_from(
            world, guard, {world, "knows", weft::dynamic::Role::relation});
        REQUIRE(knows.size() == 2);
        CHECK((knows[0].other == king && knows[0].value.get<float>("weight") == 0.5F));
        CHECK((knows[1].other == spy && knows[1].value.get<float>("weight") == 1));

        REQUIRE(tree.children(spy).size() == 2);
        const Entity bow = tree.children(spy)[0];
        CHECK((world.get<Pos>(bow) == Pos{1.5, 2} && world.get<Aim>(bow).from == spy));
        CHECK((world.get<Aim>(spy).from == bow && owner_of(world, bow) == spy));
        CHECK((!world.has<Mood>(spy) && world.has<Frozen>(spy)));
        CHECK(weft::dynamic::get(world, spy, {world, "mana"}).get<Entity>("source") == king);
    }
    test::validate(world);
}

TEST_CASE("a scene's prefabs are Prefabs like any other") {
    World world = builder().build();
    const weft::Prefab archer = json::Scene(world, castle_text()).prefab("archer");
    const weft::Prefab captain = weft::Prefab(archer).set(Aim{weft::Prefab::handle("archer")});
    const Entity first = weft::instantiate(world, archer, Pos{3, 4});
    const Entity staged = world.stage().instantiate(captain);
    world.insert_all();
    const Entity second = world.resolve(staged);
    CHECK((world.get<Pos>(first) == Pos{3, 4} && world.get<Aim>(second).from == second));
    for (const Entity root : {first, second}) {
        const Entity bow = weft::Hierarchy(world).children(root).at(0);
        CHECK((world.get<Aim>(bow).from == root && owner_of(world, bow) == root));
    }
    check_error([&] { static_cast<void>(json::Scene(world, castle_text()).prefab("archr")); },
                {"\"archer\""});
}

TEST_CASE("a name means the scene's entity before it means a prefab's") {
    World world = builder().build();
    std::map<std::string, Entity> named;
    json::Scene(world,
                R"({"prefabs": {"orc": {"components": {"ties": {"one": "orc"}}}}, "entities": [
        {"name": "orc", "prefab": "orc"},
        {"name": "second", "prefab": "orc", "components": {"aim": {"from": "orc"}}}]})")
        .spawn(named);
    CHECK(world.get<Aim>(named["second"]).from == named["orc"]);
    CHECK(world.get<Ties>(named["second"]).one == named["second"]);
}

TEST_CASE("a child whose name is a slip for an inherited one is added only if it says so") {
    World world = builder().build();
    const auto spawned = [&](const std::string& inherited, const std::string& children) {
        const std::string base = R"({"base": {"children": [{"name": ")" + inherited + "\"}]}}";
        const std::string entity = R"({"prefab": "base", "children": [)" + children + "]}";
        return json::Scene(world, R"({"prefabs": )" + base + R"(, "entities": [)" + entity + "]}")
            .spawn()
            .size();
    };
    for (const std::string slip : {"bwo", "Bow", "bo", "boww", "vow"}) {
        const std::string name = R"({"name": ")" + slip + '"';
        check_error([&] { spawned("bow", name + "}"); }, {"mean \"bow\"", "\"new\": true"});
        check_error([&] { spawned("bow", name + R"(, "new": false})"); }, {"mean \"bow\""});
        CHECK(spawned("bow", name + R"(, "new": true})") == 3);
        CHECK(spawned("bow", name + R"(}, {"name": "bow"})") == 3);
    }
    check_error([&] { spawned("left_arm_2", R"({"name": "left_amr_2"})"); }, {"left_arm_2"});
    check_error([&] { spawned("bow", R"({"name": "bow", "new": true})"); }, {"not new"});
    check_error([&] { spawned("bow", R"({"name": "box", "new": 1})"); }, {"\"new\" must be"});
    CHECK(spawned("bow", R"({"name": "bow"})") == 2);
    CHECK(spawned("bow", R"({"name": "quiver"}, {"name": "bow2"}, {})") == 5);
    CHECK(spawned("arm_l", R"({"name": "arm_r"})") == 3);
    CHECK(spawned("armL", R"({"name": "armR"})") == 3);
    CHECK(spawned("a", R"({"name": "b"})") == 3);
}

TEST_CASE("a byte order mark and line ends change neither a scene nor the place of a mistake") {
    const std::string end = GENERATE("\n", "\r\n", "\r");
    std::string text = GENERATE("", "\xef\xbb\xbf");
    for (const char letter : castle_text()) {
        text += letter == '\n' ? end : std::string(1, letter);
    }
    World world = builder().build();
    World plain = builder().build();
    json::Scene(world, text).spawn();
    json::Scene(plain, castle_text()).spawn();
    CHECK(whole_scene(world) == whole_scene(plain));
    text.replace(text.find("calm"), 4, "clam");
    check_error([&] { json::Scene(world, text); }, {"line 7, column 64"});
}

TEST_CASE("a mistake in a scene is refused with its place and the nearest word") {
    World world = builder().build();
    const auto refuses = [&](const std::string& text, std::initializer_list<const char*> words) {
        CAPTURE(text.substr(0, 200));
        check_error([&] { json::Scene(world, text); }, words);
    };
    const auto with = [](const std::string& right, const std::string& wrong) {
        std::string text = castle_text();
        return text.replace(text.find(right), right.size(), wrong);
    };
    refuses(with("\"entities\"", "\"entitys\""), {"line 20, column 3", "\"entities\""});
    refuses(with("\"extends\": \"unit\"", "\"extends\": \"unti\""),
            {"line 6, column 18", "\"unit\""});
    refuses(with("\"extends\": \"unit\"", "\"extends\": \"sniper\""), {"contain itself"});
    refuses(with("\"from\": \"bow\"", "\"from\": \"bwo\""),
            {"line 16", "prefab \"sniper\"", "mean \"bow\""});
    refuses(
        R"({"prefabs": {"tower": {"components": {"aim": {"from": "towr"}}}, "frost": {"extends": "tower"}}})",
        {"prefab \"tower\"", "mean \"tower\""});
    refuses(R"({"entities": [{"extends": "unit"}]})", {"it can be", "\"prefab\""});
    refuses("castle.json", {"from_file"});
    refuses(with("\"from\": \"archer\"", "\"from\": \"king\""), {"line 10", "prefab \"archer\""});
    refuses(with("\"parent\": \"king\"", "\"parent\": \"kign\""), {"line 22", "mean \"king\""});
    refuses(with("\"to\": \"spy\"", "\"to\": \"spi\""), {"line 23", "mean \"spy\""});
    refuses(with("\"to\": \"spy\"", "\"to\": \"king\""), {"line 23", "twice"});
    refuses(with("\"knows\"", "\"owned_by\""), {"line 23", "owned_by has no members"});
    refuses(with("\"knows\"", "\"know\""), {"no relation called \"know\"", "\"knows\""});
    refuses(with("\"name\": \"spy\"", "\"name\": \"king\""), {"line 24", "another entity"});
    refuses(with("\"name\": \"king\",", R"("name": "king", "parent": "guard",)"),
            {"cycle of the hierarchy"});
    refuses(R"({"entities": [{"name": "a", "links": {"owned_by": [{"to": "a"}]}}]})",
            {"column 15", "cycle"});
    refuses(
        R"({"entities": [{"name": "a"}, {"name": "b", "links": {"owned_by": [{"to": "a"}, {"to": "b"}]}}]})",
        {"exclusive"});
    refuses(
        R"({"prefabs": {"a": {"children": [{"name": "x"}]}, "b": {"children": [{"prefab": "a"}, {"prefab": "a"}],
                "components": {"aim": {"from": "x"}}}}})",
        {"line 2", "several"});
    refuses(R"({"prefabs": {"a": {"links": {"owned_by": [{"to": "a"}]}}}})",
            {"column 19", "cycle"});
    refuses("", {"line 1, column 1", "no JSON"});
    refuses("[]", {"a scene must be an object"});
    refuses(castle_text() + "}", {"no JSON"});
    refuses(std::string("{\0}\0", 4), {"UTF-16"});
    check_error([&] { static_cast<void>(json::Scene::from_file(world, "no such scene")); },
                {"no such scene"});
    check_error([&] { static_cast<void>(json::Scene::from_file(world, WEFT_TEST_DIR)); },
                {"cannot read"});
    CHECK(world.size() == 0);
}

TEST_CASE("what passes a limit is refused before anything is made") {
    World world = builder().build();
    check_error([&] { json::Scene(world, std::string(1'000'000, '[')); }, {"column 65", "64 deep"});
    check_error([&] { json::Scene(world, multiplying(40, 10)); }, {"at most 4000000 entities"});
    const std::string long_text =
        R"({"components": {"baggage": {"text": ")" + std::string(100'000, 'x') + "\"}}}";
    check_error([&] { json::Scene(world, multiplying(6, 10, long_text)); }, {"1073741824 bytes"});
    check_error([&] { json::Scene(world, multiplying(65, 1)); }, {"64 deep"});
    check_error([&] { json::Scene(world, multiplying(20'000, 1)); }, {"64 deep"});
    CHECK(world.size() == 0);
    weft::instantiate(world, json::Scene(world, multiplying(64, 1)).prefab("p63"));
    CHECK(world.size() == 64);
}

TEST_CASE("any world of described types survives scene_of and spawn") {
    const auto seed = GENERATE(range(0U, 30U));
    World original = builder().build();
    fill(original, seed, 5 + 3 * static_cast<int>(seed));
    World copy = builder().shake(seed).build();
    copy.remove(weft::spawn_n(copy, seed, [](std::size_t) { return Pos{}; }));
    json::Scene(copy, whole_scene(original)).spawn();
    test::validate(copy);
    CAPTURE(seed);
    CHECK(difference(original, copy).empty());

    copy.attach(copy.query().first(), Ties{{}, std::vector<Entity>(3), {}, {}, {}});
    CHECK(!difference(original, copy).empty());
}

TEST_CASE("a tie that leads out of a scene is refused, kept or cut") {
    World world = builder().build();
    const Entity king = world.spawn(Label{1});
    const Entity guard = world.spawn(Aim{king});
    weft::Hierarchy(world).set_parent(guard, king);
    weft::Relation<Knows>(world).link(guard, king, {2});
    const weft::IdSet one = world.select({guard});
    check_error([&] { static_cast<void>(json::scene_of(world, one)); }, {"1v1", "0v1", "name_of"});
    CHECK(json::scene_of(world, one, [](Entity) { return ""; }) ==
          "{\"entities\": [\n  {\"components\": {\"aim\": {\"from\": null}}}\n]}\n");

    const std::string text = json::scene_of(world, one, json::name_of);
    check_error([&] { json::Scene(world, text); }, {"no entity is called \"0v1\""});
    const json::Scene scene(world, text, json::handle_named);
    const Entity twin = *scene.spawn().begin();
    CHECK((world.get<Aim>(twin).from == king && weft::Hierarchy(world).parent(twin) == king));
    CHECK(weft::Relation<Knows>(world).linked(twin, king));

    world.remove(king);
    CHECK(!weft::Hierarchy(world).parent(*scene.spawn().begin()));
    test::validate(world);
}

TEST_CASE("hooks see a whole scene, and a scene outlives its world") {
    std::size_t owners = 0;
    std::optional<World> world = builder()
                                     .on_add<Pos>([&](Entity e, weft::Links<OwnedBy> links) {
                                         owners += links.from(e).size();
                                     })
                                     .build();
    const json::Scene scene(*world, castle_text());
    scene.spawn();
    CHECK(owners == 2);
    world.reset();
    check_error([&] { scene.spawn(); }, {"Scene", "destroyed"});
}

TEST_CASE("a damaged scene is read or refused, and nothing else") {
    World world = builder().build();
    fill(world, 1, 6);
    std::array<int, 2> outcomes{};
    stress::Random random(1);
    for (const std::string& whole : {castle_text(), whole_scene(world)}) {
        const auto place = [&] { return random.below(static_cast<std::uint32_t>(whole.size())); };
        for (int i = 0; i < 300; ++i) {
            std::string text = whole;
            text.replace(place(), random.below(4), whole.substr(place(), random.below(4)));
            ++outcomes[read_any(text) ? 1 : 0];
        }
    }
    CHECK((outcomes[0] > 100 && outcomes[1] > 20));
}

} // namespace content
