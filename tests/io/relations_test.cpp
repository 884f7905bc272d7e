#include "io/support.hpp"

#include <weft/bulk.hpp>

namespace test {

namespace {

/// Its relations are registered by `add`.
template <class Add>
World world_with_relations(Add add) {
    weft::Builder b;
    b.with<Point>("point", weft::plain);
    add(b);
    return b.build();
}

} // namespace

TEST_CASE("a link that has come and gone leaves no trace in a hash") {
    World world = make_sample(1, 12, 3);
    const std::uint64_t hash = weft::hash(world);
    const std::vector<Entity> e = handles(everyone(world));
    const weft::Relation<Owner> owner(world);
    owner.link(e[0], e[1]);
    CHECK(weft::hash(world) != hash);
    owner.unlink(e[0], e[1]);
    CHECK(weft::hash(world) == hash);
}

TEST_CASE_METHOD(Folder, "links come back in their order from a snapshot and a file") {
    World world = make_linked_sample(thread_count(), 300, 2);
    const weft::Snapshot saved = weft::snapshot(world);
    weft::save(world, file);
    const std::string future = future_of(world);

    World other = sample::builder(thread_count(), true).build();
    weft::load(other, file);
    weft::restore(world, saved);
    CHECK_FALSE(weft::diff(world, other));
    CHECK(future_of(world) == future);
    CHECK(future_of(other) == future);
}

TEST_CASE("a merge renames the ends of links and the handles in their values") {
    World world = sample::builder(1).build();
    const Entity a = world.spawn(Flag{});
    const Entity b = world.spawn(Flag{});
    const Entity outside = world.spawn(Point{});
    const weft::Relation<Name> letters(world);
    letters.link(a, outside);
    letters.link(a, b, {"hello", {b, outside}});
    weft::Relation<Cache>(world).link(b, a, {1});

    std::vector<weft::Renaming> names;
    weft::merge(world, weft::pack(world, world.select({a, b})), names, weft::Outside::cut);
    CHECK(letters.size() == 3);
    world.access([&](weft::Links<Name> links, weft::Links<Cache> caches) {
        const Name* const letter = links.find(names[0].after, names[1].after);
        CHECK(
            (letter->text == "hello" && letter->friends == std::vector{names[1].after, Entity{}}));
        CHECK(caches.find(names[1].after, names[0].after)->value == Cache{}.value);
    });
    CHECK(letters.targets(weft::clone(world, a, 2)).empty());
}

TEST_CASE("diff names a link that is missing, has another value or has another place") {
    World first = sample::builder(1).build();
    World second = sample::builder(1).build();
    std::array<Entity, 3> e;
    for (Entity& entity : e) {
        entity = first.spawn(Flag{});
        second.spawn(Flag{});
    }
    const weft::Relation<Name> in_first(first);
    const weft::Relation<Name> in_second(second);
    const auto check_diff = [&](Entity entity, const std::string& part) {
        const weft::Difference found = weft::diff(first, second).value();
        CAPTURE(found.message);
        CHECK((found.entity == entity && found.component == "letter"));
        CHECK(found.message.find(part) != std::string::npos);
    };
    in_second.link(e[1], e[2]);
    check_diff(e[1], "to entity 2v1 is only in the second world");
    in_first.link(e[0], e[2], {"a", {}});
    check_diff(e[0], "only in the first world");
    in_first.link(e[1], e[2]);
    in_second.link(e[0], e[2], {"b", {}});
    check_diff(e[0], "differs");
    in_second.link(e[0], e[2], {"a", {}});
    check_diff(e[2], "another order");
}

TEST_CASE_METHOD(Folder, "links that break a relation's rules here are refused, or converted") {
    World old =
        world_with_relations([](auto& b) { b.template relation<int>("ties", weft::plain); });
    const Entity a = old.spawn(Point{});
    const Entity b = old.spawn(Point{});
    const weft::Relation<int> ties(old);
    ties.link(a, b, 1);
    ties.link(b, a, 2);
    const auto check_refused = [&](weft::RelationOptions options, const char* cause) {
        weft::save(old, file);
        World world = world_with_relations(
            [&](weft::Builder& builder) { builder.relation<int>("ties", weft::plain, options); });
        check_error([&] { weft::load(world, file); }, {"'ties'", cause});
        check_error([&] { weft::merge(world, weft::pack(old, everyone(old))); }, {cause});
        check_error([&] { weft::restore(world, weft::snapshot(old)); }, {"other relations"});
        CHECK(world.size() == 0);
    };
    check_refused({.exclusive = true, .acyclic = true}, "cycle");
    check_refused({.symmetric = true}, "symmetric");
    ties.link(a, a, 3);
    check_refused({.exclusive = true}, "several targets");

    World world = world_with_relations(
        [](weft::Builder& builder) { builder.relation<double>("bonds", weft::plain); });
    check_error([&] { weft::load(world, file); }, {"the relation 'ties'", "unknown"});
    weft::load(world, file, weft::Conversions().convert("ties", [](int n) { return n / 2.0; }));
    CHECK(world.access([&](weft::Links<double> links) { return *links.find(a, a); }) == 1.5);
    weft::load(world, file, weft::Conversions().drop("ties"));
    CHECK((world.size() == 2 && weft::Relation<double>(world).size() == 0));

    const World unstated = weft::Builder().relation<std::unique_ptr<int>>().build();
    check_error([&] { static_cast<void>(weft::hash(unstated)); }, {"relation<std::"});
    check_error([&] { static_cast<void>(weft::snapshot(unstated)); }, {"relation<std::"});
}

TEST_CASE("an exclusive relation refuses a pack whose source has links both within and out") {
    struct Follows {};
    const auto make = [](bool is_exclusive) {
        return weft::Builder()
            .with<Number>("number")
            .relation<Follows>("follows", {.exclusive = is_exclusive})
            .build();
    };
    World loose = make(false);
    const std::vector<Entity> e = handles(populate(loose, 3));
    weft::Relation<Follows>(loose).link(e[0], e[1]);
    weft::Relation<Follows>(loose).link(e[0], e[2]);
    const auto packed = weft::pack(loose, loose.select({e[0], e[1]}));

    World strict = make(true);
    populate(strict, 3);
    check_error([&] { weft::merge(strict, packed, weft::Outside::keep); },
                {"follows", "exclusive"});
    CHECK(strict.size() == 3);
    validate(strict);
}

} // namespace test
