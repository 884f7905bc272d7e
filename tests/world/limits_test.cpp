#include "support/fixtures.hpp"
#include "support/internals.hpp"

#include <set>

namespace test {

TEST_CASE("a slot is retired at its last generation, so old handles stay dead") {
    World world = make_world();
    index_of(world).set_limits({.generation = weft::detail::Generation{6}});
    const int batch = GENERATE(1, 3);
    std::set<Entity> issued;
    for (int round = 0; round < 40; ++round) {
        const IdSet born = populate(world, batch);
        CHECK(world.select(issued).empty());
        issued.insert(born.begin(), born.end());
        if (batch == 1) {
            world.remove(*born.begin());
        } else {
            world.remove(born);
        }
        if (round % 7 == 0) {
            world.trim();
        }
        validate(world);
    }
    CHECK(std::ssize(issued) == 40 * batch);
    CHECK_FALSE(issued.contains(Entity{}));
}

TEST_CASE("the real last generation does not wrap, or turn provisional") {
    using namespace weft::detail;
    Directory directory{};
    EntityIndex entities(directory);
    entities.adopt({{{Generation{weft::max_generations}, {}}}, {}, {.living = 1}});
    const Entity veteran = make_handle(Slot{0}, Generation{weft::max_generations});
    CHECK(entities.find(veteran) != nullptr);
    CHECK_FALSE(is_provisional(veteran));

    entities.reserve_frees(1);
    REQUIRE(entities.free_slot(veteran, entities.begin_frees(1)[0]));
    entities.retire_exhausted_slots();
    entities.validate();
    CHECK(entities.find(veteran) == nullptr);
    CHECK(entities.next_handles(1).recycled.empty());
    CHECK(entities.next_handles(1).first_fresh == make_handle(Slot{1}, Generation::first));
}

TEST_CASE("one entity too many is refused, and nothing is lost") {
    World world = make_world();
    index_of(world).set_limits({.entities = 10});
    const IdSet first = populate(world, 10);
    check_error([&] { world.spawn(Mortal{}); }, {"at most 10"});
    check_error([&] { populate(world, 4, Frozen{}); }, {"cannot add 4", "at most 10"});
    CHECK(world.stats().tables == 1);
    CHECK(everyone(world) == first);

    world.remove(first);
    CHECK(numbers(world, world.insert_all()) == sequence(4));
}

TEST_CASE("the validator notices a corrupt world") {
    World world = make_world();
    const Entity e = *populate(world, 2).begin();
    const_cast<weft::detail::Location*>(index_of(world).find(e))->row = weft::detail::Row{1};
    check_error([&] { validate(world); }, {"corrupt"});
}

TEST_CASE("ten million entities work", "[.long]") {
    constexpr int count = 10'000'000;
    World world = make_world();
    CHECK(populate(world, count, Health{}).size() == count);
    world.iterate([](const Number& n, Health& h) { h.now = n.value; });
    const IdSet thirds = world.iterate([](const Number& n) { return n.value % 3 == 0; });
    CHECK(world.remove(world.iterate([](const Number& n) { return n.value % 2 == 0; })) ==
          count / 2);
    const IdSet right = world.iterate(
        [](const Number& n, const Health& h) { return h.now == n.value && n.value % 6 == 3; });
    CHECK(right == thirds);
    CHECK(right.size() == 1'666'667);
    validate(world);
}

} // namespace test
