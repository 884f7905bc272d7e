#include "io/damage.hpp"
#include "io/support.hpp"

#include <cereal/types/map.hpp>

#include <random>

namespace test {

TEST_CASE("merged entities keep their links among themselves, and can lose all others") {
    World from = sample::builder(thread_count()).build();
    const Entity dead = from.spawn(Flag{});
    const Entity left_out = from.spawn(Flag{});
    const Entity parent = from.spawn(Point{1, 2}, Cache{1}, Target{left_out});
    const Entity child = from.spawn(Target{parent});
    from.attach(child, Name{"child", {dead, child, left_out, parent, {}}});
    from.remove(dead);
    weft::Hierarchy(from).set_parent(child, parent);
    weft::Hierarchy(from).set_parent(parent, left_out);
    weft::Hierarchy(from).set_parent(from.spawn(Flag{}), parent);
    const std::vector<std::byte> packed = weft::pack(from, from.select({parent, child}));

    std::vector<Entity> greeted;
    World world = sample::builder(thread_count(), true)
                      .on_add<Target>([&](Entity e) { greeted.push_back(e); })
                      .build();
    for (int i = 0; i < 10; ++i) {
        world.insert(Point{}, Flag{}); // They have the handles that the packed ones refer to.
    }
    const IdSet residents = world.insert_all();
    world.remove(*residents.begin());
    std::vector<weft::Renaming> renamings;
    check_error([&] { weft::merge(world, packed); }, {"was not packed", "Outside::cut"});
    const IdSet merged = weft::merge(world, packed, renamings, weft::Outside::cut);

    validate(world);
    REQUIRE(renamings.size() == 2);
    CHECK((renamings[0].before == parent && renamings[1].before == child));
    const Entity new_parent = renamings[0].after;
    const Entity new_child = renamings[1].after;
    CHECK(merged == everyone(world) - residents);
    CHECK(greeted == std::vector{new_parent, new_child});
    CHECK(world.get<Point>(new_parent).y == 2);
    CHECK(world.get<Cache>(new_parent).value == 7);
    CHECK(world.get<Target>(new_parent).entity == Entity{});
    CHECK(world.get<Target>(new_child).entity == new_parent);
    CHECK(world.get<Name>(new_child).friends ==
          std::vector<Entity>{{}, new_child, {}, new_parent, {}});
    CHECK(weft::Hierarchy(world).children(new_parent) == std::vector{new_child});
    CHECK(weft::Hierarchy(world).parent(new_parent) == Entity{});
}

TEST_CASE("a large pack merges to one result on any thread count, also into its own world") {
    const auto play = [](int threads) {
        World world = make_sample(threads, 40'000, 2);
        const IdSet some = world.iterate([](Entity e) { return e.bits() % 3 != 1; });
        CHECK(weft::merge(world, weft::pack(world, some), weft::Outside::keep).size() ==
              some.size());
        CHECK(weft::merge(world, weft::pack(world, {})).empty());
        validate(world);
        return weft::hash(world);
    };
    CHECK(play(thread_count()) == play(1));
}

TEST_CASE_METHOD(Folder, "a pack and a file are told apart, and a damaged pack adds nothing") {
    World world = make_sample(1, 10, 0);
    std::vector<std::byte> packed = weft::pack(world, everyone(world));
    overwrite({reinterpret_cast<const char*>(packed.data()), packed.size()});
    check_error([&] { weft::load(world, file); }, {"merge reads"});
    weft::save(world, file);
    check_error([&, bytes = contents()] { weft::merge(world, std::as_bytes(std::span(bytes))); },
                {"load reads"});

    packed.back() ^= std::byte{1};
    check_error([&] { weft::merge(world, packed); }, {"pack", "checksum"});
    check_error([&] { weft::merge(world, {}); }, {"empty"});
    CHECK(world.size() == 11);
}

TEST_CASE_METHOD(Folder,
                 "bytes that are damaged behind the checksums are refused or make a sound world") {
    const auto campaign = make_campaign(1, GENERATE(Toggles::none, Toggles::all_but_point));
    World& world = campaign->world;
    save_in_mid_frame(world, file);
    const std::string saved = contents();
    const std::array<std::vector<std::byte>, 2> seeds{
        std::vector(std::as_bytes(std::span(saved)).begin(), std::as_bytes(std::span(saved)).end()),
        weft::pack(world, everyone(world))};

    std::mt19937 random(1);
    int accepted = 0;
    for (std::size_t trial = 0; trial < 3000; ++trial) {
        std::vector<std::byte> bytes = seeds[trial % 2];
        for (auto edits = 1 + random() % 3; edits > 0; --edits) {
            const std::array<unsigned long, 4> values{0, 255, random() % 16, random()};
            bytes[random() % bytes.size()] = static_cast<std::byte>(values[random() % 4]);
        }
        accepted += read_damaged(bytes) ? 1 : 0;
    }
    CHECK(accepted > 300);
    CHECK(accepted < 2700);
}

TEST_CASE("merge renames a handle once, however often it is declared, and keys too") {
    using Grudges = std::map<Entity, int>;
    const auto rename_keys = [](Grudges& map, weft::Builder::Rename rename) { rename.keys(map); };
    const weft::Builder twice = sample::builder(thread_count())
                                    .with<Grudges>("grudges", weft::serialized)
                                    .refs(&Target::entity)
                                    .refs<Grudges>(rename_keys)
                                    .refs<Grudges>(rename_keys);
    World from = twice.build();
    const Entity first = from.spawn(Point{1, 0});
    const Entity second = from.spawn(Point{2, 0});
    const Entity left_out = from.spawn(Flag{});
    from.spawn(Target{first}, Grudges{{first, 1}, {second, 2}, {left_out, 3}});

    World world = twice.build();
    world.spawn(Point{}); // So that the new handle of `first` is the old one of `second`.
    weft::merge(world, weft::pack(from, from.query().without<Flag>().ids()), weft::Outside::cut);
    const Entity owner = *world.query().with<Target>().ids().begin();
    CHECK(world.get<Point>(world.get<Target>(owner).entity).x == 1);
    REQUIRE(world.get<Grudges>(owner).size() == 2);
    for (const auto& [enemy, grudge] : world.get<Grudges>(owner)) {
        CHECK(world.get<Point>(enemy).x == float(grudge));
    }
}

} // namespace test
