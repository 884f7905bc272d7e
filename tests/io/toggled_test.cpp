#include "io/support.hpp"

namespace test {

namespace {

/// Each entity's components, by handle.
std::map<Entity, std::string> contents_of(World& world) {
    validate(world);
    std::map<Entity, std::string> all;
    world.query().serial().each([&](Entity e, const Point* p, const Name* name,
                                    const Target* target, const Cache* cache, const Flag* flag) {
        std::ostringstream text;
        text << (p ? p->y : -1) << ' ' << (name ? name->text : "none") << ' '
             << (target ? target->entity.bits() : 0) << ' ' << (cache ? cache->value : 0) << ' '
             << (flag != nullptr);
        all[e] = text.str();
    });
    return all;
}

} // namespace

TEST_CASE_METHOD(Folder,
                 "a file loads with or without the word, with the same handles and values") {
    const auto there = GENERATE(Toggles::none, Toggles::all_but_point);
    const auto here = GENERATE(Toggles::none, Toggles::all_but_point);
    World saved = make_sample(thread_count(), 3000, 3, there);
    weft::save(saved, file);

    World world = sample::builder(thread_count(), true, here).build();
    weft::load(world, file);
    CHECK((contents_of(world) == contents_of(saved)));
    CHECK((world.stats().tables == 2) == (here == Toggles::all_but_point));

    World merged = sample::builder(thread_count(), false, here).build();
    const IdSet named = saved.query().with<Name>().ids();
    weft::merge(merged, weft::pack(saved, named), weft::Outside::cut);
    validate(merged);
    const std::size_t tables = merged.stats().tables;
    merged.trim();
    CHECK(merged.stats().tables == tables);
    CHECK(merged.query().with<Name>().count() == named.size());
    CHECK(merged.query().with<Target>().count() == saved.query().in(named).with<Target>().count());
}

TEST_CASE_METHOD(Folder, "toggled types that nobody has are in no file, hash or pack") {
    World world = sample::builder(1, false, Toggles::all_but_point).build();
    World untoggled = sample::builder(1).build();
    const Entity e = world.spawn(Point{1, 2}, Flag{});
    untoggled.spawn(Point{1, 2});
    CHECK(weft::diff(world, untoggled)->message.find("is only in the first world") !=
          std::string::npos);
    world.detach<Flag>(e);
    CHECK(weft::hash(world) == weft::hash(untoggled));

    world.spawn(Point{}, Flag{});
    World bare = weft::Builder().with<Point>("point", weft::plain).build();
    CHECK(weft::merge(bare, weft::pack(world, world.select({e}))).size() == 1);
}

TEST_CASE("hashes and diff see the values of a toggled component") {
    World a = make_sample(1, 40, 3, Toggles::all_but_point);
    World b = make_sample(1, 40, 3, Toggles::all_but_point);
    const Entity last = handles(b.query().with<Name>().ids()).back();
    b.get<Name>(last).text += '!';
    CHECK(weft::hash<Name>(a) != weft::hash<Name>(b));
    CHECK(weft::hash<Target>(a) == weft::hash<Target>(b));
    const std::optional<weft::Difference> found = weft::diff(a, b);
    REQUIRE(found);
    CHECK(found->entity == last);
    CHECK(found->component == "name");
}

TEST_CASE_METHOD(Folder, "toggled columns are converted and dropped like any other") {
    World old = sample::builder(1, false, Toggles::all_but_point).build();
    const Entity a = old.spawn(Point{}, Target{Entity::from_bits(5)});
    const Entity b = old.spawn(Point{}, Name{"four", {}}, Flag{});
    weft::save(old, file);

    weft::Builder later = sample::builder(1).with<Number>("number", weft::plain);
    World world = (GENERATE(false, true) ? later.toggled<Number>() : later).build();
    weft::Conversions conversions;
    conversions.convert("target", [](Target t) { return Number{int(t.entity.bits())}; });
    conversions.convert(
        "name", [](const Name& name) { return Number{int(name.text.size())}; }, weft::serialized);
    weft::load(world, file, conversions.drop("sample::Flag"));
    validate(world);
    CHECK(world.get<Number>(a).value == 5);
    CHECK(world.get<Number>(b).value == 4);
    CHECK(world.key_of(b) == world.get_key_for<Point, Number>());

    old.attach(a, Name{});
    weft::save(old, file);
    check_error([&] { weft::load(world, file, conversions); }, {"two of number"});
}

TEST_CASE("a snapshot fits only a world that toggles the same types") {
    World world = sample::builder(1).build();
    check_error(
        [&] { weft::restore(world, weft::snapshot(make_sample(1, 2, 0, Toggles::all_but_point))); },
        {"toggles others"});
}

} // namespace test
