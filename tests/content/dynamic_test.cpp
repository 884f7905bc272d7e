#include "content/sample_world.hpp"
#include "stress/random.hpp"
#include "support/fixtures.hpp"
#include "support/folder.hpp"

#include <weft/io.hpp>
#include <weft/schedule.hpp>

namespace content {

namespace dynamic = weft::dynamic;
using dynamic::Type;
using dynamic::Value;
using test::check_error;
using weft::Kind;
using weft::World;

namespace {

struct Spell {
    std::uint8_t school;
    float power;
    Entity caster;
    std::array<std::int16_t, 3> runes;
};
struct Silenced {};
struct Bond {
    double strength;
};

weft::Builder with_typed_twins() {
    weft::Builder made;
    made.with<Label>("label")
        .with<Spell>("spell")
        .with<Silenced>("silenced")
        .relation<Bond>("bond");
    return made.toggled<Silenced>().track<Spell>().track_links<Bond>().threads(1);
}

weft::Builder with_dynamic_twins() {
    weft::Builder made;
    made.with<Label>("label").with_dynamic("spell", {{"school", Kind::u8},
                                                     {"power", Kind::f32},
                                                     {"caster", Kind::entity},
                                                     {"runes", Kind::i16, 3}});
    made.with_dynamic("silenced", {}).dynamic_relation("bond", {{"strength", Kind::f64}});
    return made.toggled("silenced").track("spell").track_links("bond");
}

/// Makes each call on one world with the C++ types, and on another by name.
struct Twins {
    [[nodiscard]] Value spell_of(float strength, Entity who) const {
        return Value(spell).set("power", strength).set("caster", who).set("runes[2]", 7);
    }

    void play(stress::Random& random) {
        const auto pick = [&] {
            return handles[random.below(static_cast<std::uint32_t>(handles.size()))];
        };
        const Entity a = pick();
        const Entity b = pick();
        const auto x = static_cast<float>(random.below(100));
        const Spell own{0, x, b, {0, 0, 7}};
        const std::uint32_t call = random.below(12);
        switch (typed.alive(a) && typed.alive(b) ? call : 0) {
        case 0:
            handles.push_back(typed.spawn(own, Silenced{}));
            CHECK(dynamic::spawn(named, {spell_of(x, b), Value(silenced)}) == handles.back());
            break;
        case 1: typed.attach(a, own), attach(named, a, spell_of(x, b)); break;
        case 2:
            typed.detach<Spell, Silenced>(a), dynamic::detach(named, a, {spell, silenced});
            break;
        case 3: typed.remove(a), named.remove(a); break;
        case 4:
            typed.stage().attach(a, Spell{0, x, typed.insert(own), {0, 0, 7}});
            attach(named.stage(), a, spell_of(x, dynamic::insert(named.stage(), {spell_of(x, b)})));
            typed.stage().detach<Silenced>(b), detach(named.stage(), b, silenced);
            CHECK(typed.insert_all().size() == named.insert_all().size());
            break;
        case 5:
            typed.attach(typed.select({a, b}), Silenced{});
            attach(named, named.select({a, b}), Value(silenced));
            break;
        case 6:
            weft::Relation<Bond>(typed).link(a, b, {x});
            link(named, a, b, Value(bond).set("strength", x));
            break;
        case 7:
            CHECK(test::handles(typed_changes.take()) == test::handles(named_changes.take()));
            CHECK(test::handles(typed_bonds.take()) == test::handles(named_bonds.take()));
            CHECK(typed_removals.take() == named_removals.take());
            break;
        case 8:
            weft::restore(typed, weft::snapshot(typed)),
                weft::restore(named, weft::snapshot(named));
            break;
        case 9: {
            weft::Prefab first(typed, "self");
            weft::Prefab second(named, "self");
            const Entity self = weft::Prefab::handle("self");
            first.set(Spell{0, x, self, {0, 0, 7}}).link(a, Bond{});
            set(second, spell_of(x, self)), link(second, a, Value(bond));
            CHECK(instantiate(typed, first) == instantiate(named, second));
            break;
        }
        default: run_passes();
        }
    }

    void run_passes() {
        typed.query().without<Silenced>().each([](Entity e, Spell& own, weft::Stage stage) {
            own.power += 30;
            if (own.power > 200) {
                stage.detach<Spell>(e);
            }
        });
        const auto power = spell.member<float>("power");
        dynamic::each(named.query().without(dynamic::key_for(named, {silenced})),
                      {.writes = {spell}}, [&](const dynamic::Run& run) {
                          const auto powers = run.write(power);
                          for (std::size_t i = 0; i < run.size(); ++i) {
                              powers[i] += 30;
                              if (powers[i] > 200) {
                                  detach(run.stage(), run.entities()[i], spell);
                              }
                          }
                      });
        typed.insert_all(), named.insert_all();
    }

    World typed = with_typed_twins().build();
    World named = with_dynamic_twins().shake().build();
    Type spell{named, "spell"};
    Type silenced{named, "silenced"};
    Type bond{named, "bond", dynamic::Role::relation};
    weft::Changes<Spell> typed_changes{typed};
    dynamic::Changes named_changes{named, spell};
    weft::LinkChanges<Bond> typed_bonds{typed};
    dynamic::Changes named_bonds{named, bond};
    weft::Removals<Spell> typed_removals{typed};
    dynamic::Removals named_removals{named, spell};
    std::vector<Entity> handles{Entity{}};
};

// NOLINTNEXTLINE(misc-no-recursion)
std::string listing(const std::vector<dynamic::Member>& members) {
    std::string text;
    for (const dynamic::Member& member : members) {
        text += member.name + '@' + std::to_string(member.offset) + ':' +
                std::to_string(member.size) + 'x' + std::to_string(member.length) + '(' +
                listing(member.members) + ") ";
    }
    return text;
}

} // namespace

TEST_CASE_METHOD(test::TemporaryFolder,
                 "a history gives one world with a type made at run time and with its twin") {
    const auto seed = GENERATE(range(0U, 5U));
    Twins twins;
    stress::Random random(seed);
    for (int step = 0; step < 300; ++step) {
        twins.play(random);
        CAPTURE(seed, step);
        REQUIRE(weft::hash(twins.typed) == weft::hash(twins.named));
    }
    test::validate(twins.named);
    CHECK(twins.named.size() > 50);

    weft::save(twins.named, path / "named");
    World typed = with_typed_twins().build();
    weft::load(typed, path / "named");
    weft::save(typed, path / "typed");
    World named = with_dynamic_twins().build();
    weft::load(named, path / "typed");
    CHECK(!weft::diff(named, twins.typed));
    weft::restore(named, weft::snapshot(twins.named)); // Of another Builder.
    CHECK(weft::hash(named) == weft::hash(typed));
}

TEST_CASE_METHOD(test::TemporaryFolder, "a mod's next version loads the saves of its first") {
    World first = weft::Builder().with_dynamic("mana", {{"now", Kind::i16}}).build();
    const Entity e = dynamic::spawn(first, {Value({first, "mana"}).set("now", 5)});
    weft::save(first, path / "save");
    World second =
        weft::Builder().with_dynamic("mana", {{"max", Kind::f32}, {"now", Kind::i32}}).build();
    weft::load(second, path / "save");
    CHECK(weft::json::get(second, e) == R"({"mana": {"max": 0.0, "now": 5}})");
    CHECK_THROWS_AS(weft::restore(second, weft::snapshot(first)), weft::Error);
    check_error(
        [&] {
            attach(second, e, Value({first, "mana"}));
        },
        {"no component mana {now: i16}"});
}

TEST_CASE("a world lists its types, their members, and an entity's types") {
    World world = builder().resource<Health>("limits").build();
    const std::vector<Type> all = Type::all(world);
    CHECK((all.size() == 10 && all[1].name() == "pos" && all[1].id() == 1 && all[1].size() == 8));
    CHECK((all[5].size() == 0 && all[5].is_toggled() && all[5].members().empty()));
    CHECK(listing(all[9].members()) == "now@0:4x0() source@8:8x0() ");
    CHECK(Type::all(world, dynamic::Role::relation)[1].options().symmetric);
    CHECK(Type::all(world, dynamic::Role::resource).back().name() == "limits");
    CHECK(dynamic::types_of(world, world.spawn(Frozen{}, Pos{})) == std::vector{all[1], all[5]});
    CHECK(!Type::find(world, "knows"));
    check_error([&] { Type(world, "Mnaa"); }, {"no component called \"Mnaa\"", "\"mana\""});

    const Type numbers(world, "numbers");
    CHECK((numbers.members()[8].kind == Kind::u8 &&
           numbers.members()[8].enumerators[2].name == "afraid"));
    World twin = weft::Builder().with_dynamic("numbers", numbers.members()).build();
    CHECK(listing(Type(twin, "numbers").members()) == listing(numbers.members()));
    CHECK(Type(twin, "numbers").size() == sizeof(Numbers));
    CHECK(numbers.member<std::int16_t>("grid[1][1]").offset() == offsetof(Numbers, grid) + 6);
}

TEST_CASE("attaching one type by name is never taken for detaching another") {
    World world = builder().build();
    for (const Type& kept : Type::all(world)) {
        for (const Type& lost : Type::all(world)) {
            const Entity e = world.spawn();
            dynamic::attach(world, e, Value(kept));
            dynamic::attach(world, e, Value(lost));
            dynamic::attach(world, e, Value(kept));
            dynamic::detach(world, e, lost);
            CHECK(dynamic::types_of(world, e) ==
                  (kept != lost ? std::vector{kept} : std::vector<Type>()));
        }
    }
}

TEST_CASE("a type that cannot be made at run time is refused with its member") {
    const auto refuses = [](std::vector<dynamic::Member> members,
                            std::initializer_list<const char*> words) {
        check_error([&] { weft::Builder().with_dynamic("mod", members); }, words);
    };
    refuses({{"name", Kind::text}}, {"mod.name", "number"});
    refuses({{"a", Kind::u8}, {"a", Kind::u8}}, {"mod.a", "twice"});
    refuses({{"a.b", Kind::u8}}, {"dot"});
    refuses({{"all", Kind::u64, ~std::size_t{0} / 4}}, {"mod.all", "at most"});
    refuses({{"mode", Kind::u8, 0, {}, {{"far", 300}}}}, {"mod.mode", "enumerators"});
    check_error([] { static_cast<void>(builder().with_dynamic("pos", {}).build()); },
                {"pos", "another type"});
    check_error([] { builder().toggled("mama"); }, {"\"mana\""});
}

TEST_CASE("a value converts numbers only if they fit") {
    World world = builder().build();
    Value value(Type(world, "numbers"));
    CHECK((value.get<bool>("flag") && value.get<char>("code[1]") == 'o'));
    CHECK(value.set("tiny", -3.0).get<double>("tiny") == -3);
    check_error([&] { value.set("tiny", 0.5); }, {"tiny", "does not fit"});
    check_error([&] { value.set("flag", 2); }, {"does not fit"});
    check_error([&] { static_cast<void>(value.get<unsigned>("tiny")); }, {"does not fit"});
    check_error([&] { value.set("tiny", Entity{}); }, {"entity to i8"});
    check_error([&] { value.set("tny", 1); }, {"no member \"tny\"", "\"tiny\""});
    check_error([&] { value.set("grid[2][0]", 1); }, {"length is 2"});
    check_error([&] { static_cast<void>(value.type().member<double>("single")); },
                {"f32, not f64"});
    check_error([&] { static_cast<void>(value[Type(world, "pos").member<float>("x")]); },
                {"of pos"});
    const Value taken = std::move(value);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    check_error([&] { value.set("tiny", 1); }, {"moved from"});
    CHECK(taken.get<int>("tiny") == -3);
}

TEST_CASE("values with containers are copied by name, member by member") {
    World world = builder()
                      .resource<Baggage>("depot")
                      .with<std::unique_ptr<int>>("box", weft::transient)
                      .build();
    fill(world, 3, 40);
    const Type baggage(world, "baggage");
    const Type depot(world, "depot", dynamic::Role::resource);
    for (const Entity original : world.query().with<Baggage>()) {
        const Value value = get(world, original, baggage);
        const Entity spawned = dynamic::spawn(world, {value});
        const Entity staged = dynamic::insert(world.stage(), {value});
        const Entity replaced = world.spawn(Baggage{});
        const Entity in_set = world.spawn();
        attach(world, replaced, value);
        attach(world, world.select({in_set}), value);
        world.insert_all();
        for (const Entity copy : {spawned, staged, replaced, in_set}) {
            CHECK(world.get<Baggage>(copy) == world.get<Baggage>(original));
        }
        set_resource(world, weft::json::value_of(depot, weft::json::text_of(value)));
        CHECK(world.resource<Baggage>() == world.get<Baggage>(original));
        CHECK(weft::json::text_of(resource(world, depot)) == weft::json::text_of(value));
    }
    const Type box(world, "box");
    const Entity boxed = dynamic::spawn(world, {Value(box)});
    CHECK((!box.is_copyable() && world.get<std::unique_ptr<int>>(boxed) == nullptr));
    check_error([&] { static_cast<void>(get(world, boxed, box)); }, {"cannot copy box"});
    check_error([&] { static_cast<void>(get(world, boxed, baggage)); }, {"baggage"});
    check_error([&] { static_cast<void>(get(world, boxed, depot)); }, {"is a resource"});
    check_error([&] { dynamic::spawn(world, {Value(box), Value(box)}); }, {"two of box"});
}

TEST_CASE("a pass by name claims what it names, and refuses a race") {
    World world = builder().shake().build();
    const Type mana(world, "mana");
    const Type pos(world, "pos");
    const auto now = mana.member<float>("now");
    const auto source = mana.member<Entity>("source");
    const auto x = pos.member<float>("x");
    const Entity well = world.spawn(Pos{4, 0});
    const weft::IdSet mages = weft::spawn_n(world, 5000, [](std::size_t) { return Pos{1, 0}; });
    attach(world, mages, Value(mana).set("source", well));

    const auto draw = [&](const dynamic::Run& run) {
        for (std::size_t i = 0; i < run.size(); ++i) {
            run.write(now)[i] += run.read(x)[i] + *run.find(x, run.read(source)[i]);
        }
    };
    weft::Schedule frame(world);
    frame.job("draw", [&](World& same) {
        dynamic::each(same.query(), {{pos}, {mana}, {pos}}, draw);
    });
    frame.run(1);
    const weft::IdSet odd = world.iterate_ids(mages, [](Entity e) { return e.bits() % 2 == 1; });
    dynamic::each(world.query().in(odd), {{pos}, {mana}, {pos}}, draw);
    float total = 0;
    dynamic::each(world.query().serial(), {.writes = {mana}, .views = {mana}},
                  [&](const dynamic::Run& run) {
                      for (const Entity mage : run.entities()) {
                          total += *run.find(now, mage);
                      }
                  });
    CHECK(total == 5 * 7500);

    check_error([&] { dynamic::each(world.query(), {.writes = {pos}, .views = {pos}}, draw); },
                {"race", "pos"});
    check_error([&] { dynamic::each(world.query(), {.reads = {pos}, .writes = {pos}}, draw); },
                {"pos twice"});
    check_error(
        [&] {
            dynamic::each(world.query(), {{pos, mana}, {}, {pos}}, draw);
        },
        {"mana", "writes"});
    check_error([&] { dynamic::each(world.query(), {{pos}, {mana}}, draw); }, {"pos", "views"});
    check_error(
        [&] {
            dynamic::each(world.query(), {},
                          [&](const dynamic::Run&) { attach(world, well, Value(mana)); });
        },
        {"attach", "claim"});
}

} // namespace content
