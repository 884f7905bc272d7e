#include "support/fixtures.hpp"

#include <weft/changes.hpp>

namespace test {

namespace {

struct Watched {
    Watched() { static_cast<void>(changes.take()); }

    std::vector<int> changed() { return numbers(world, changes.take()); }

    World world = builder().track<Health>().build();
    std::vector<Entity> all = handles(populate(world, 5000, Health{}));
    weft::Changes<Health> changes{world};
};

} // namespace

TEST_CASE("each way to write marks its entities, and no others") {
    Watched w;
    World& world = w.world;
    CHECK(weft::Changes<Health>(world).take().size() == 5000);
    CHECK(w.changes.take().empty());

    world.iterate_ids(world.select({w.all[0], w.all[4999]}), [](Health*) {});
    CHECK(w.changed() == std::vector{0, 4999});
    world.get<Health>(w.all[1024]).now = 1;
    world.access([&](weft::View<Health> view) { view.get<Health>(w.all[3000]).now = 1; });
    CHECK(w.changed() == std::vector{1024, 3000});
    world.attach(w.all[0], Health{});
    world.attach(world.select({w.all[2048]}), Health{});
    world.stage().attach(w.all[4000], Health{});
    world.insert_all();
    CHECK(w.changed() == std::vector{0, 2048, 4000});

    world.spawn(Number{5000}, Health{});
    CHECK(w.changed() == std::vector{5000});
    populate(world, 1, Health{}, Mortal{});
    CHECK(w.changes.take() == world.query().with<Mortal>().ids());
    world.query().spans([](std::span<Health>) {});
    CHECK(w.changes.take().size() == 5002);
}

TEST_CASE("reading one component and attaching another is no change") {
    Watched w;
    w.world.iterate([](const Health&, Number&, weft::View<const Health>) {});
    CHECK(w.world.get<const Health>(w.all[0]).now == 0);
    w.world.attach(w.all[0], Speed{});
    w.world.attach(where(w.world, [](int n) { return n % 3 == 0; }), Frozen{});
    w.world.stage().attach(w.all[1], Mortal{});
    w.world.insert_all();
    w.world.remove(w.all[2]);
    w.world.trim();
    CHECK(w.changes.take().empty());
}

TEST_CASE("a change follows its entity to another block or table") {
    Watched w;
    const Entity last = w.all.back();
    w.world.get<Health>(last).now = 1;
    const int way = GENERATE(0, 1, 2, 3);
    switch (way) {
    case 0: w.world.remove(w.all[0]); break;
    case 1: w.world.remove(w.world.select({w.all[0]})); break;
    case 2: w.world.attach(last, Speed{}); break;
    default: w.world.stage().attach(last, Speed{}), w.world.insert_all();
    }
    const IdSet changed = w.changes.take();
    CHECK(changed.contains(last));
    CHECK_FALSE(changed.contains(w.all[2000]));
}

TEST_CASE("a reader that looks every tenth frame misses nothing that an eager one sees") {
    Watched w;
    weft::Changes<Health> eager = w.changes;
    weft::Removals<Health> removals(w.world);
    std::vector<Entity> written;
    std::vector<Entity> lost;
    for (std::size_t frame = 1; frame <= 30; ++frame) {
        written.push_back(w.all[frame * 160]);
        w.world.get<Health>(written.back()).now = 1;
        CHECK(eager.take().contains(written.back()));
        lost.push_back(w.all[frame]);
        if (frame % 2 == 0) {
            w.world.remove(lost.back());
        } else {
            w.world.detach<Health>(lost.back());
        }
        if (frame % 10 == 0) {
            CHECK((w.world.select(std::exchange(written, {})) - w.changes.take()).empty());
            CHECK(removals.take() == std::exchange(lost, {}));
        }
    }
}

TEST_CASE("changes need tracking, and readers say when their world is gone") {
    auto world = std::make_unique<World>(make_world());
    check_error([&] { static_cast<void>(weft::Changes<Health>(*world)); }, {"Health", "track"});
    weft::Removals<Health> removals(*world);
    world.reset();
    check_error([&] { static_cast<void>(removals.take()); }, {"Removals", "destroyed"});
}

} // namespace test
