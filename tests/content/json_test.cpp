#include "content/sample_world.hpp"
#include "support/fixtures.hpp"

#include <cmath>

namespace content {

namespace json = weft::json;
using test::check_error;
using weft::World;

namespace {

class Secret {
public:
    [[nodiscard]] int value() const { return value_; }

private:
    int value_ = 7;
};
struct Vault {
    int gold = 0;
    Secret secret;
};
struct Owner {
    std::unique_ptr<int> held;
};
struct Picky {
    Picky(int a, int b) : first(a), second(b) {}
    int first, second;
};

} // namespace

} // namespace content

template <>
inline constexpr auto weft::describe<content::Picky> =
    weft::members("first", &content::Picky::first, "second", &content::Picky::second);

namespace content {

TEST_CASE("get writes an entity's components, and set merges a patch into them") {
    std::string log;
    World world = builder()
                      .track<Pos>()
                      .on_replace<Pos>([&](Entity, const Pos& old, const Pos& now) {
                          log += std::to_string(old.x) + '>' + std::to_string(now.x);
                      })
                      .build();
    const Entity e = world.spawn(Pos{1, 2}, Frozen{});
    weft::Changes<Pos> changes(world);
    static_cast<void>(changes.take());
    CHECK(json::get(world, e) == R"({"pos": {"x": 1.0, "y": 2.0}, "frozen": {}})");

    json::set(world, e, R"({"pos": {"x": 3}, "frozen": null, "health": {"now": 4}, "mood": null})");
    CHECK(json::get(world, e) ==
          R"({"pos": {"x": 3.0, "y": 2.0}, "health": {"now": 4, "max": 5}})");
    CHECK(log == "1.000000>3.000000");
    CHECK(changes.take().size() == 1);

    json::set(world, e,
              R"({"pos": {}, "health": {"now": null, "max": 9}, "aim": {"from": "0v1"}})");
    CHECK((world.get<Health>(e).now == 1 && world.get<Health>(e).max == 9));
    CHECK(world.get<Aim>(e).from == e);
    CHECK(changes.take().empty());
}

TEST_CASE("a patch merges maps, optionals and variants, and replaces arrays") {
    World world = builder().build();
    const Entity e = world.spawn();
    json::set(world, e,
              R"({"baggage": {"stock": {"wood": 1, "iron": 2}, "path": [{"x": 1}, {"x": 2}],
                                        "choice": {"Pos": {"x": 5}}}})");
    CHECK(world.get<Baggage>(e).stock == std::map<std::string, int>{{"iron", 2}, {"wood", 1}});
    json::set(world, e, R"({"baggage": {"stock": {"wood": null, "salt": 3}, "path": [{"y": 7}],
                                        "choice": {"Pos": {"y": 6}}, "spare": null, "text": null}})");
    const Baggage& baggage = world.get<Baggage>(e);
    CHECK(baggage.stock == std::map<std::string, int>{{"iron", 2}, {"salt", 3}});
    CHECK((baggage.path == std::vector<Pos>{{0, 7}} && std::get<Pos>(baggage.choice) == Pos{5, 6}));
    CHECK((!baggage.spare && baggage.text == "empty"));
}

TEST_CASE("a patch with a mistake says where, and changes nothing") {
    World world = builder().build();
    const Entity e = world.spawn(Pos{1, 2}, Frozen{});
    const std::string before = json::get(world, e);
    const auto refuses = [&](const std::string& part, std::initializer_list<const char*> words) {
        check_error(
            [&] { json::set(world, e, "{\"pos\": {\"x\": 9}, \"frozen\": null,\n" + part + '}'); },
            words);
        CHECK(json::get(world, e) == before);
    };
    refuses(R"("helth": {})",
            {"the patch, line 2, column 1", "\"helth\"", "did you mean \"health\""});
    refuses(R"("health": {"mx": 1})", {"line 2, column 12", "no member \"mx\"", "\"max\""});
    refuses(R"("health": {"max": /* é */ 1.5})", {"line 2, column 27", "fit health.max", "i32"});
    refuses(R"("health": {"max": "1"})", {"health.max must be a number, not the string \"1\""});
    refuses(R"("health": {"max": 1, "max": 2})", {"column 22", "\"max\" is there twice"});
    refuses(R"("mood": {"is": "clam"})", {"mood.is", "\"calm\""});
    refuses(R"("aim": {"from": "king"})", {"no entity is called \"king\""});
    refuses(R"("numbers": {"tiny": 128})", {"does not fit"});
    refuses(R"("numbers": {"small": -1})", {"does not fit"});
    refuses(R"("numbers": {"most": 18446744073709551616})", {"does not fit"});
    refuses(R"("numbers": {"least": -9223372036854775809})", {"does not fit"});
    refuses(R"("numbers": {"single": 1e39})", {"does not fit", "f32"});
    refuses(R"("numbers": {"precise": 1e999})", {"line 2", "overflow"});
    refuses(R"("numbers": {"flag": 1})", {"true or false"});
    refuses(R"("numbers": {"code": "sixsix"})", {"holds 5 bytes, not 6"});
    refuses(R"("numbers": {"grid": [[1, 2]]})", {"holds 2 elements, not 1"});
    refuses(R"("baggage": {"seen": [1, 1]})", {"baggage.seen has a key twice"});
    refuses(R"("baggage": {"choice": {"txt": ""}})", {"alternative", "\"text\""});
    refuses(R"("mana": {},)", {"line 2, column 12", "no JSON"});
    check_error([&] { json::set(world, {}, "{}"); }, {"dead"});
    check_error([&] { static_cast<void>(json::get(world, {})); }, {"dead"});
}

TEST_CASE("numbers read back exactly") {
    World world = builder().build();
    const weft::dynamic::Type type(world, "numbers");
    weft::dynamic::Value value(type);
    value.set("most", ~std::uint64_t{0}).set("least", std::numeric_limits<std::int64_t>::min());
    // The first is a float whose shortest digits, read as a double, round to its neighbour.
    for (const float single :
         {0x1.5c87fap-84F, 0.1F, -0.0F, 1e-45F, std::numeric_limits<float>::max(),
          std::numeric_limits<float>::infinity()}) {
        value.set("single", single).set("precise", double{single} / 3);
        const weft::dynamic::Value back = json::value_of(type, json::text_of(value));
        CAPTURE(json::text_of(value));
        CHECK(std::ranges::equal(back.bytes().subspan(8, 20), value.bytes().subspan(8, 20)));
        CHECK(back.get<double>("precise") == double{single} / 3);
    }
    CHECK(json::text_of(value.set("single", 0.1)).find(R"("single": 0.1,)") != std::string::npos);
    CHECK(std::isnan(json::patched(value, R"({"single": "nan"})").get<float>("single")));
    CHECK(json::patched(value, R"({"small": 1e3})").get<int>("small") == 1000);
}

TEST_CASE("what Weft cannot see is refused, and never dropped") {
    World world = builder()
                      .with<Vault>("vault")
                      .with<Owner>("owner")
                      .with<Picky>("picky")
                      .with<Secret>("cache", weft::transient)
                      .build();
    const Entity e = world.spawn(Secret{});
    CHECK(json::get(world, e) == R"({"cache": {}})");

    json::set(world, e, R"({"vault": {"gold": 3}})");
    CHECK((world.get<Vault>(e).gold == 3 && world.get<Vault>(e).secret.value() == 7));
    check_error([&] { static_cast<void>(json::get(world, e)); }, {"vault.secret", "describe"});
    check_error([&] { json::set(world, e, R"({"vault": {"secret": 1}})"); }, {"vault.secret"});

    json::set(world, e, R"({"vault": null})");
    check_error([&] { json::set(world, e, R"({"owner": {}})"); }, {"cannot build owner"});
    world.attach(e, Owner{std::make_unique<int>(1)});
    json::set(world, e, R"({"owner": {}})");
    check_error([&] { json::set(world, e, R"({"owner": {"held": null}})"); }, {"opaque"});
    CHECK(world.get<Owner>(e).held != nullptr);
    check_error([&] { static_cast<void>(json::scene_of(world, world.select({e}))); },
                {"owner.held"});

    check_error([&] { json::set(world, e, R"({"picky": {"first": 1}})"); }, {"all its members"});
    json::set(world, e, R"({"picky": {"first": 1, "second": 2}})");
    json::set(world, e, R"({"picky": {"first": 3}})");
    CHECK(world.get<Picky>(e).first * world.get<Picky>(e).second == 6);
}

TEST_CASE("a value that is too deep to be read back is not written") {
    World world = builder().build();
    Baggage baggage;
    for (int i = 0; i < 40; ++i) {
        baggage.tree = {i, {baggage.tree}};
    }
    const Entity e = world.spawn(baggage);
    check_error([&] { static_cast<void>(json::get(world, e)); }, {"baggage", "64 deep"});
}

} // namespace content
