#include "io/support.hpp"
#include "support/internals.hpp"

#include <weft/changes.hpp>

namespace test {

namespace {

struct Point3 {
    float x, y, z;
};
struct Label {
    std::size_t length;
};

/// Leaves out Point, Name and Score.
weft::Builder later_release() {
    weft::Builder b;
    b.with<Target>("target", weft::plain).with<Cache>("cache", weft::transient).with<Flag>();
    return b.resource<Mail>("mail", weft::serialized);
}

} // namespace

TEST_CASE_METHOD(Folder, "a loaded world goes on as the saved one, in any order of registration") {
    const auto toggles = GENERATE(Toggles::none, Toggles::all_but_point);
    World world = make_sample(thread_count(), GENERATE(0, 50, 40'000), 3, toggles);
    weft::save(world, file);

    World other = sample::builder(thread_count(), true, toggles).build();
    other.spawn(Name{"overwritten", {}}, Flag{});
    other.insert(Flag{});
    const IdSet before = everyone(other);
    weft::Changes<Point> changes(other);
    static_cast<void>(changes.take());
    weft::load(other, file);

    CHECK(weft::hash(other) == weft::hash(world));
    CHECK(changes.take() == other.query().with<Point>().ids());
    CHECK((future_of(other, 4) == future_of(world, 4)));
    check_error([&] { other.remove(before); }, {"before a restore or load"});
    CHECK(file_count() == 1);
}

TEST_CASE_METHOD(Folder, "retired and forgotten slots come back as they were") {
    World world = sample::builder(1).build();
    index_of(world).set_limits({100, weft::detail::Generation{6}});
    for (int i = 0; i < 8; ++i) {
        world.remove(world.spawn(Flag{}));
    }
    world.trim();
    weft::save(world, file);
    World other = sample::builder(1).build();
    weft::load(other, file);
    validate(other);
    const Entity next = world.spawn(Flag{});
    CHECK(other.spawn(Flag{}) == next);
    CHECK(weft::detail::name_of(next) == "entity 1v3");
}

TEST_CASE_METHOD(Folder, "a save succeeds while somebody reads the old file") {
    overwrite("old");
    const std::ifstream reader(file);
    weft::save(make_sample(1, 5, 0), file);
    World world = sample::builder(1).build();
    weft::load(world, file);
    CHECK((world.size() == 6 && file_count() == 1)); // With their root.
}

// Written once, by a g++ build. Every release must open it, so it is never written again.
TEST_CASE("the first format opens, whole") {
    World world = sample::builder(thread_count()).build();
    weft::load(world, WEFT_TEST_DIR "/io/format-1.weft");
    World fresh = make_sample(1, 12, 3);
    CHECK_FALSE(weft::diff(world, fresh));
    CHECK(future_of(world) == future_of(fresh));
}

TEST_CASE("the second format opens, whole") {
    World world = sample::builder(thread_count(), false, Toggles::all_but_point).build();
    weft::load(world, WEFT_TEST_DIR "/io/format-2.weft");
    World fresh = make_linked_sample(1, 12, 3, Toggles::all_but_point);
    CHECK_FALSE(weft::diff(world, fresh));
    CHECK(future_of(world) == future_of(fresh));
}

TEST_CASE("the first two formats open in a program that has dropped plain and refs") {
    const bool is_second = GENERATE(false, true);
    weft::Builder builder;
    builder.with<Point>("point").with<Name>("name", weft::serialized).with<Target>("target");
    builder.with<Cache>("cache", weft::transient).with<Flag>().with<Sketch>("sketch", weft::local);
    builder.relation<Name>("letter", weft::serialized)
        .relation<Point>("offset", {.symmetric = true});
    builder.relation<Cache>("cached", weft::transient);
    builder.relation<Owner>({.exclusive = true, .acyclic = true, .remove_with_target = true});
    builder.resource<Score>("score").resource<Mail>("mail", weft::serialized);
    if (is_second) {
        builder.toggled<Name>().toggled<Target>().toggled<Cache>().toggled<Flag>();
    }
    World world = builder.build();
    weft::load(world,
               is_second ? WEFT_TEST_DIR "/io/format-2.weft" : WEFT_TEST_DIR "/io/format-1.weft");
    World fresh =
        is_second ? make_linked_sample(1, 12, 3, Toggles::all_but_point) : make_sample(1, 12, 3);
    CHECK_FALSE(weft::diff(world, fresh));
    CHECK(future_of(world) == future_of(fresh));
}

TEST_CASE("an older format has no members, so a type that has changed needs its old definition") {
    struct Swapped {
        float y, x;
    };
    const auto load = [](World& world, const weft::Conversions& conversions) {
        weft::load(world, WEFT_TEST_DIR "/io/format-1.weft",
                   weft::Conversions(conversions).drop("name").drop("score"));
    };
    World wider = later_release().with<Point3>("point").build();
    check_error([&] { load(wider, {}); }, {"'point'", "size of 8", "size of 12"});

    World world = later_release().with<Swapped>("point").build();
    load(world, weft::Conversions().convert("point", [](Point p) { return Swapped{p.y, p.x}; }));
    CHECK(world.query().collect([](const Swapped& p) { return p.x; }) ==
          make_sample(1, 12, 3).query().collect([](const Point& p) { return p.x; }));
}

TEST_CASE("the third format opens, whole") {
    Campaign loaded(sample::builder(thread_count(), true, Toggles::all_but_point).build());
    weft::load(loaded.world, WEFT_TEST_DIR "/io/format-3.weft");
    const std::unique_ptr<Campaign> fresh = make_campaign(1, Toggles::all_but_point);
    for (int frame = 0; frame < 4; ++frame) {
        CHECK_FALSE(weft::diff(loaded.world, fresh->world));
        loaded.states.run(frame_time);
        fresh->states.run(frame_time);
    }
    CHECK(loaded.world.query().with<Unit>().count() == 7);
    CHECK(future_of(loaded.world) == future_of(fresh->world));
}

TEST_CASE_METHOD(Folder, "a file that is cut or changed anywhere is refused, and changes nothing") {
    if (GENERATE(false, true)) {
        weft::save(make_campaign(1, Toggles::all_but_point)->world, file);
    } else {
        weft::save(make_sample(1, 12, 3), file);
    }
    const std::string whole = contents();
    World world = make_sample(thread_count(), 5, 1);
    const IdSet held = everyone(world);
    world.insert(Flag{});
    const std::uint64_t hash = weft::hash(world);

    const auto refuses = [&](const std::string& bytes, std::initializer_list<const char*> causes) {
        overwrite(bytes);
        const std::string message = error_from([&] { weft::load(world, file); });
        const auto has = [&](const char* part) { return message.find(part) != std::string::npos; };
        return has("world.weft") && std::ranges::any_of(causes, has);
    };
    std::vector<std::size_t> missed;
    for (std::size_t at = 0; at < whole.size(); ++at) {
        std::string changed = whole;
        changed[at] ^= 0x10;
        if (!refuses(whole.substr(0, at), {at > 0 ? "truncated" : "empty"}) ||
            !refuses(changed, {"corrupt", at < 24 ? "truncated" : "corrupt",
                               at < 12 ? "version" : "corrupt"})) {
            missed.push_back(at);
        }
    }
    CHECK(missed.empty());
    CHECK(refuses(whole + 'x', {"longer than"}));
    CHECK(refuses(std::string(whole).replace(8, 1, "\4"), {"format version 4"}));
    CHECK(refuses("x,y\n1,2\n", {"not in Weft's format"}));
    check_error([&] { weft::load(world, path / "none"); }, {"none", "No such file"});
    check_error([&] { weft::load(world, path); }, {"directory"});

    CHECK(weft::hash(world) == hash);
    CHECK(held.size() == world.size());
    CHECK(world.insert_all().size() == 1);
}

TEST_CASE_METHOD(Folder, "a type that is unknown or has changed is named, and can be migrated") {
    World old = make_sample(1, 12, 3);
    weft::save(old, file);
    World world = later_release()
                      .with<Point3>("point", weft::plain)
                      .with<Label>("label", weft::plain)
                      .resource(0.0, "real score", weft::plain)
                      .build();
    weft::Conversions conversions;
    const auto load = [&] { weft::load(world, file, conversions); };

    check_error(load, {"'name'", "unknown"});
    conversions.convert(
        "name", [](const Name& name) { return Label{name.text.size()}; }, weft::serialized);
    conversions.convert("point", [](Point p) { return Point3{p.x, p.y, -1}; });
    check_error(load, {"resource 'score'", "unknown"});
    conversions.convert("score", [](Score score) { return double(score.points); });
    conversions.drop("cache").drop("target"); // Two tables become one.
    load();

    validate(world);
    CHECK(world.size() == old.size());
    CHECK(world.query().with<Target>().count() == 0);
    CHECK(world.resource<double>() == double(old.resource<Score>().points));
    for (const Entity e : old.query().with<Point, Name>().ids()) {
        CHECK(world.get<Point3>(e).y == old.get<Point>(e).y);
        CHECK(world.get<Point3>(e).z == -1);
        CHECK(world.get<Label>(e).length == old.get<Name>(e).text.size());
    }

    weft::save(world, file); // A new file needs no conversion, and gets none.
    const std::uint64_t hash = weft::hash(world);
    load();
    CHECK(weft::hash(world) == hash);
    conversions.convert("label", [](Label label) { return label; });
    check_error(load, {"'label'", "another name"});
}

TEST_CASE_METHOD(Folder, "a serialize function that has changed is noticed") {
    weft::save(make_sample(1, 0, 0), file);
    World world = later_release().with<std::string>("name", weft::serialized).build();
    check_error([&] { weft::load(world, file, weft::Conversions().drop("score")); },
                {"'name'", "longer than its serialize"});
}

TEST_CASE_METHOD(Folder, "a save that fails leaves the old file whole, and nothing else") {
    weft::save(make_sample(1, 5, 0), file);
    const std::string old = contents();
    const World large = make_sample(1, 20'000, 0);

    check_error([&] { weft::save(make_world(), file); }, {"save", "Counted"});
    check_error([&] { weft::save(large, path / "none/a"); }, {"none/a", "No such file"});
    check_error([&] { weft::save(large, path); }, {"directory"});
    CHECK(contents() == old);
    CHECK(file_count() == 1);
}

TEST_CASE_METHOD(Folder, "a read-only file is not replaced") {
    World world = make_sample(1, 5, 0);
    overwrite("precious");
    std::filesystem::permissions(file, std::filesystem::perms::owner_read);
    check_error([&] { weft::save(world, file); }, {"world.weft", "read-only"});
    check_error([&] { weft::export_npy(world.query(), file, [] { return 1; }); }, {"read-only"});
    CHECK(contents() == "precious");
    CHECK(file_count() == 1);
    std::filesystem::permissions(file, std::filesystem::perms::owner_all); // To delete it.
}

TEST_CASE_METHOD(Folder, "all the names of a file get its new contents") {
    World world = make_sample(1, 5, 0);
    overwrite(std::string(GENERATE(1U, 100'000U), 'x'));
    std::filesystem::create_hard_link(file, path / "other");
    weft::save(world, file);
    CHECK(std::filesystem::equivalent(file, path / "other"));
    CHECK(file_count() == 2);
    weft::load(world, path / "other");
}

TEST_CASE_METHOD(Folder, "a file's name may be in any script") {
    World world = make_sample(1, 5, 0);
    weft::save(world, path / u8"\u4e16\u754c");
    weft::load(world, path / u8"\u4e16\u754c");
    check_error([&] { weft::load(world, path / u8"\u4e16"); }, {"\xe4\xb8\x96", "No such file"});
}

} // namespace test
