#include "support/fixtures.hpp"

#include <unordered_set>

namespace test {

static_assert(sizeof(Entity) == 8 && std::is_trivially_copyable_v<Entity>);
static_assert(std::forward_iterator<IdSet::Iterator>);

namespace {

IdSet multiples(World& world, int k) {
    return where(world, [k](int n) { return n % k == 0; });
}

} // namespace

TEST_CASE("sets unite, intersect and subtract") {
    World world = make_world();
    populate(world, 10'000);
    const IdSet two = multiples(world, 2);
    const IdSet three = multiples(world, 3);
    const IdSet five = multiples(world, 5);
    CHECK(IdSet::from_intersection(two, three) == multiples(world, 6));
    CHECK(IdSet::from_intersection(two, three, five) == multiples(world, 30));
    CHECK(numbers(world, IdSet::from_union(two, three, five)) ==
          sequence(10'000, [](int n) { return n % 2 == 0 || n % 3 == 0 || n % 5 == 0; }));
    CHECK(numbers(world, two - three) ==
          sequence(10'000, [](int n) { return n % 2 == 0 && n % 3 != 0; }));
    CHECK(two != three);

    IdSet changing = two;
    ((changing |= three) &= five) -= two;
    CHECK(changing == (three & five) - two);
    CHECK(two.size() == 5000);
}

TEST_CASE("large sets are selected, combined and found again on the workers") {
    const bool is_shaken = GENERATE(false, true);
    const int count = is_shaken ? 20'000 : 2'400'000;
    World world = is_shaken ? builder().shake().build() : make_world();
    populate(world, count);
    world.attach(multiples(world, 7), Frozen{});
    // Each has blocks that the other lacks.
    const auto in_a = [](int n) { return n % 3 == 0 && n / 3000 % 50 != 1; };
    const auto in_b = [](int n) { return n % 2 == 0 && n / 3000 % 50 != 3; };
    const IdSet a = where(world, in_a);
    std::vector<Entity> listed = handles(where(world, in_b));
    std::ranges::reverse(listed);
    listed.insert(listed.end(), {Entity{}, listed[0]});
    const IdSet b = world.select(listed);

    const auto check_algebra = [&] {
        CHECK((a | b) == where(world, [&](int n) { return in_a(n) || in_b(n); }));
        CHECK((a & b) == where(world, [&](int n) { return in_a(n) && in_b(n); }));
        CHECK((a - b) == where(world, [&](int n) { return in_a(n) && !in_b(n); }));
        CHECK((b - a) == where(world, [&](int n) { return in_b(n) && !in_a(n); }));
    };
    check_algebra();
    world.attach(multiples(world, 5), Mortal{});
    world.remove(multiples(world, 11));
    check_algebra();
    validate(world);
}

TEST_CASE("work on a large set does not wait for a pass of another thread") {
    World world = builder().shake().build();
    populate(world, 5000);
    const IdSet two = multiples(world, 2);
    world.attach(multiples(world, 5), Frozen{}); // Its members move.
    const IdSet three = multiples(world, 3);
    const IdSet six = multiples(world, 6);
    Gate gate;
    const JoiningThread pass([&] { world.iterate([&](Number&) { gate.pass(); }); });
    gate.await_arrival();
    CHECK((two & world.select(handles(three))) == six);
    gate.open();
}

TEST_CASE("a default-built set is empty and fits any world") {
    World world = make_world();
    const IdSet all = populate(world, 5);
    const IdSet none;
    CHECK(none.empty());
    CHECK(none.begin() == none.end());
    CHECK_FALSE(none.contains(*all.begin()));
    CHECK((none | all) == all);
    CHECK((all & none) == none);
    CHECK((all - none) == all);
    CHECK(world.remove(none) == 0);
    CHECK(world.iterate_ids(none, [] { return true; }).empty());
}

TEST_CASE("a held set loses removed members, follows moved ones, and takes in no newcomer") {
    World world = make_world();
    populate(world, 10'000);
    const IdSet three = multiples(world, 3);
    const std::vector<Entity> members = handles(three);
    for (const int k : {2, 5, 7}) {
        world.remove(multiples(world, k));
        populate(world, 1000, Mortal{});
        world.trim();
    }
    const auto left = [](int n) { return n % 3 == 0 && n % 2 != 0 && n % 5 != 0 && n % 7 != 0; };
    const auto contained = [&] {
        return world.iterate([&](Entity e) { return three.contains(e); });
    };
    const IdSet before_use = contained();
    CHECK(sorted(numbers(world, three)) == sequence(10'000, left));
    CHECK(before_use == three);
    CHECK(contained() == three);
    CHECK(world.select(members) == three);
    CHECK(three - multiples(world, 3) == IdSet{});
    validate(world);
}

TEST_CASE("an old set leaves the entities that took its slots alone") {
    World world = make_world();
    const IdSet old = populate(world, 3000);
    const IdSet twin = everyone(world);
    CHECK(world.remove(old) == 3000);
    const IdSet newcomers = populate(world, 3000);
    for (const IdSet& set : {old, twin}) {
        CHECK(world.iterate_ids(set, [] { return true; }).empty());
        CHECK_FALSE(set.contains(*newcomers.begin()));
        CHECK(world.remove(set) == 0);
    }
    CHECK(world.size() == 3000);
}

TEST_CASE("the body of a loop over a set may remove its members") {
    World world = make_world();
    const IdSet all = populate(world, 20'000);
    std::size_t removed = 0;
    for (const Entity e : all) {
        removed += all.contains(e) ? world.remove(e) : 0;
    }
    CHECK(removed == 20'000);
    CHECK(all.empty());
}

TEST_CASE("a set may live in a component that its own removal destroys") {
    World world = builder().with<IdSet>().build();
    const Entity holder = world.spawn(IdSet{});
    populate(world, 10);
    world.get<IdSet>(holder) = everyone(world);
    CHECK(world.remove(world.get<IdSet>(holder)) == 11);
}

TEST_CASE("a set of another world is an error") {
    World world = make_world();
    World other = make_world();
    const IdSet own = populate(world, 3);
    const IdSet foreign = populate(other, GENERATE(0, 3));
    for (const auto& call : std::initializer_list<std::function<void()>>{
             [&] { world.remove(foreign); }, [&] { world.iterate_ids(foreign, [] {}); },
             [&] { static_cast<void>(own | foreign); }, [&] { static_cast<void>(own & foreign); },
             [&] { static_cast<void>(own - foreign); },
             [&] { static_cast<void>(own == foreign); }}) {
        check_error(call, {"another world"});
    }
}

TEST_CASE("once its world is gone, only an empty set can be used") {
    IdSet located;
    IdSet moved;
    IdSet emptied;
    {
        World world = make_world();
        moved = populate(world, 10);
        emptied = multiples(world, 4);
        world.remove(multiples(world, 2));
        located = everyone(world);
    }
    World world = make_world();
    for (const IdSet& set : {located, moved}) {
        check_error([&] { static_cast<void>(set.size()); }, {"destroyed"});
        check_error([&] { static_cast<void>(set.begin()); }, {"destroyed"});
        check_error([&] { static_cast<void>(set | IdSet{}); }, {"destroyed"});
        check_error([&] { world.remove(set); }, {"destroyed"});
    }
    CHECK(emptied.empty());
    CHECK(world.remove(emptied) == 0);
}

TEST_CASE("many threads read one set while another moves its rows") {
    // The mover is held inside each removal until every reader has begun a round of reading. So
    // the readers meet the move, and then race each other to find the set's rows again.
    constexpr int readers = 4;
    constexpr std::size_t rounds = 100;
    Barrier meeting(readers + 1);
    bool holds_mover = true;
    World world = builder()
                      .on_remove<Number>([&] {
                          if (holds_mover) {
                              meeting.arrive_and_wait();
                          }
                      })
                      .build();
    populate(world, 4000);
    const IdSet even = multiples(world, 2);
    const std::vector<Entity> odd = handles(everyone(world) - even);
    const Entity member = *even.begin();
    std::atomic<int> wrong = 0;
    on_threads(readers + 1, [&](int t) {
        for (std::size_t i = 0; i < rounds; ++i) {
            if (t == 0) {
                world.remove(odd[i]);
            } else {
                meeting.arrive_and_wait();
                const bool is_right = even.contains(member) && !even.contains(odd[i]) &&
                                      even.size() == 2000 && handles(even).size() == 2000 &&
                                      !world.alive(odd[i]); // A reader waits for the whole move.
                wrong += is_right ? 0 : 1;
            }
            meeting.arrive_and_wait();
        }
    });
    holds_mover = false;
    CHECK(wrong == 0);
}

TEST_CASE("select takes any range of handles, and leaves out the dead") {
    World world = make_world();
    const std::vector<Entity> all = handles(populate(world, 5));
    world.remove(all[1]);
    const IdSet expected = world.select(std::vector{all[3], all[0], all[3], all[1], Entity{}});
    CHECK(numbers(world, expected) == std::vector{0, 3});
    CHECK(world.select(std::unordered_set{all[0], all[3]}) == expected);
}

TEST_CASE(
    "held sets of any density stay right through moves, whether or not they are read between") {
    World world = make_world();
    const std::vector<Entity> all = handles(populate(world, 5000));
    const std::array periods{1, 2, 97, 4999};
    std::vector<IdSet> sets;
    for (const int period : periods) {
        sets.push_back(where(world, [&](int n) { return n % period == 0; }));
    }
    const std::size_t reads_every = GENERATE(1U, 50U);
    for (std::size_t step = 0; step < 600; ++step) {
        const Entity entity = all[step * 1237 % all.size()];
        if (step % 3 == 0) {
            world.remove(entity);
        } else {
            world.attach(entity, Frozen{});
        }
        if (step % 200 == 199) {
            world.detach<Frozen>(everyone(world));
            world.trim();
        }
        for (std::size_t i = 0; step % reads_every == 0 && i < sets.size(); ++i) {
            REQUIRE(sets[i] ==
                    world.iterate([&](const Number& n) { return n.value % periods.at(i) == 0; }));
        }
    }
    validate(world);
}

} // namespace test
