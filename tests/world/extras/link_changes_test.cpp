#include "support/fixtures.hpp"

namespace test {

namespace {

struct Likes {
    int much;
};
struct Touches {};

struct Followed {
    Followed() : e(handles(populate(world, 100))) {}

    World world = builder()
                      .relation<Likes>()
                      .relation<Touches>({.symmetric = true})
                      .track_links<Likes>()
                      .track_links<Touches>()
                      .track_links<weft::Hierarchy>()
                      .build();
    weft::Relation<Likes> likes{world};
    std::vector<Entity> e;

    template <class T>
    std::vector<int> take(weft::LinkChanges<T>& reader) {
        return sorted(numbers(world, reader.take()));
    }
};

} // namespace

TEST_CASE_METHOD(Followed, "LinkChanges gives the sources whose links have changed") {
    likes.link(e[1], e[2]);
    likes.link(e[3], e[2]);
    likes.link(e[99], e[2]);
    likes.unlink(e[3], e[2]);
    weft::LinkChanges<Likes> reader(world);
    CHECK(take(reader) == std::vector{1, 99});
    CHECK(take(reader).empty());

    weft::LinkChanges<Likes> slow = reader;
    likes.link(e[1], e[2], {5});
    likes.unlink(e[4], e[5]); // There is none.
    world.stage().link<Likes>(e[40], e[41]);
    world.insert_all();
    world.attach(e[99], Frozen{});
    CHECK(take(reader) == std::vector{1, 40});

    likes.each([](Entity, Entity, const Likes&) {});
    CHECK(take(reader).empty());
    likes.each([](Entity, Entity, Likes& link) { ++link.much; });
    CHECK(take(reader) == std::vector{1, 40, 99});

    world.remove(e[2]);
    CHECK(take(reader) == std::vector{1, 99});
    likes.unlink(e[40], e[41]);
    world.remove(world.select({e[40]}));
    world.spawn(Number{-1}); // In the same slot.
    CHECK(take(reader).empty());
    CHECK(take(slow) == std::vector{1, 99});
}

TEST_CASE_METHOD(Followed, "LinkChanges follows both ends of a symmetric link, and parents") {
    weft::LinkChanges<Touches> touching(world);
    weft::LinkChanges<weft::Hierarchy> parents(world);
    CHECK((take(touching).empty() && take(parents).empty()));
    weft::Relation<Touches>(world).link(e[7], e[3]);
    weft::Hierarchy(world).set_parent(e[5], e[3]);
    CHECK((take(touching) == std::vector{3, 7} && take(parents) == std::vector{5}));
    world.remove(e[3]);
    CHECK((take(touching) == std::vector{7} && take(parents) == std::vector{5}));

    World other = builder().relation<Likes>().build();
    check_error([&] { weft::LinkChanges<Likes>{other}; }, {"Likes", "track_links"});
    check_error([&] { weft::LinkChanges<weft::Hierarchy>{other}; }, {"hierarchy", "track_links"});
    check_error([] { static_cast<void>(builder().track_links<Number>().build()); },
                {"Number", "relation"});
}

} // namespace test
