#include "mpi/support.hpp"

#include <weft/local.hpp>
#include <weft/relation.hpp>
#include <weft/schedule.hpp>

#include <map>
#include <optional>
#include <set>

using namespace test;

namespace {

/// On all ranks.
std::map<int, GlobalId> ids_by_number(Ranks& ranks, World& world) {
    std::map<int, GlobalId> ids;
    const std::vector<std::vector<int>> all_numbers = ranks.gather(
        world.query().collect([](const Number& n, const GlobalId&) { return n.value; }));
    const std::vector<std::vector<GlobalId>> all_ids =
        ranks.gather(world.query().collect([](const GlobalId& id) { return id; }));
    for (std::size_t rank = 0; rank < all_ids.size(); ++rank) {
        for (std::size_t i = 0; i < all_ids[rank].size(); ++i) {
            CHECK(ids.emplace(all_numbers[rank][i], all_ids[rank][i]).second);
        }
    }
    return ids;
}

void pass_all_on(Ranks& ranks, World& world) {
    weft::mpi::migrate(ranks, world.query(), [&] { return next_rank(ranks); });
}

} // namespace

TEST_CASE("migration loses nothing, doubles nothing, and keeps global ids") {
    Ranks ranks(MPI_COMM_WORLD, GENERATE(std::size_t{997}, std::size_t{1} << 30));
    World world = shared_builder(ranks).build();
    constexpr int count = 3000;
    deal(ranks, world, count);
    weft::mpi::assign_global_ids(ranks, world);
    const std::map<int, GlobalId> ids = ids_by_number(ranks, world);
    std::set<GlobalId> distinct;
    std::ranges::for_each(ids, [&](const auto& entry) { distinct.insert(entry.second); });
    CHECK(distinct.size() == count);

    // The last two leave all ranks but one empty, and start from there.
    for (const int divisor : {7, 100, count, 1}) {
        const auto home = [&](int number) { return number / divisor % ranks.size(); };
        const IdSet before = world.query().ids();
        const IdSet arrived = weft::mpi::migrate(ranks, world.query(),
                                                 [&](const Number& n) { return home(n.value); });
        validate(world);
        CHECK(arrived == world.query().ids() - before);
        CHECK(numbers_in(world.query()) ==
              sequence(count, [&](int number) { return home(number) == ranks.rank(); }));
        CHECK(world
                  .iterate([](const Number& n, const Label& label, const Mortal* mortal) {
                      return label.text != "label number " + std::to_string(n.value) ||
                             (mortal != nullptr) != (n.value % 3 == 0);
                  })
                  .empty());
        CHECK(ids_by_number(ranks, world) == ids);
    }

    weft::mpi::GlobalIndex index;
    index.build(world);
    CHECK(world.get<Number>(index[ids.at(ranks.rank())]).value == ranks.rank());
    CHECK(static_cast<bool>(index[ids.at(next_rank(ranks))]) == (ranks.size() == 1));
}

TEST_CASE("a cut keeps the links among those that move together, and never cascades") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = shared_builder(ranks).build();
    const weft::Relation<Label> ties(world);
    const Entity stays = world.spawn(Health{});
    const Entity leader = world.spawn(Number{1});
    ties.link(stays, leader, {"cut"});
    ties.link(world.spawn(Number{2}), leader, {"kept"});
    const auto onward = [&] { return next_rank(ranks); };
    weft::mpi::migrate(ranks, world.query().with<Number>(), onward, weft::Outside::cut);
    validate(world);
    CHECK((world.alive(stays) && world.size() == 3));
    CHECK(ties.size() == (ranks.size() > 1 ? 1U : 2U));
    CHECK(ties.unlink_if([](Entity a, Entity b, const Label& tie, weft::View<const Number> view) {
        return tie.text == "kept" && view.get<Number>(a).value > view.get<Number>(b).value;
    }) == 1);
}

TEST_CASE("a local component stays behind, and what its hook stages is dropped") {
    Ranks ranks(MPI_COMM_WORLD);
    int calls = 0;
    World world = shared_builder(ranks)
                      .with<Frozen>("frozen", weft::local)
                      .on_remove<Frozen>([&](weft::Stage stage) {
                          ++calls;
                          stage.insert(Number{});
                      })
                      .build();
    world.spawn(Number{1}, Frozen{});
    check_error([&] { weft::mpi::refresh_ghosts<Frozen>(ranks, world.query(), [] { return 0; }); },
                {"frozen", "local"});
    pass_all_on(ranks, world);
    CHECK((world.insert_all().empty() && world.size() == 1));
    CHECK(calls == (ranks.size() > 1 ? 1 : 0));
    CHECK(world.query().with<Frozen>().count() == (ranks.size() > 1 ? 0U : 1U));
}

TEST_CASE("references among those that move together follow them, from a job too") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = shared_builder(ranks).build();
    world.spawn(Partner{world.spawn(Number{ranks.rank()}, GlobalId{42})});
    weft::Schedule frame(world);
    frame.job("migrate", [&](World& own) { pass_all_on(ranks, own); });
    frame.run(1);

    const Entity other = world.query().collect([](const Partner& p) { return p.other; }).at(0);
    CHECK(world.get<Number>(other).value == (ranks.rank() + last_rank(ranks)) % ranks.size());
    CHECK(world.get<GlobalId>(other) == GlobalId{42});
}

TEST_CASE("a failed migration is an error on all ranks, and moves nothing") {
    Ranks ranks(MPI_COMM_WORLD);
    const bool culprit = ranks.rank() == last_rank(ranks);
    bool hook_throws = false;
    weft::Builder builder = shared_builder(ranks).on_add<Label>([&] {
        if (hook_throws) {
            throw std::runtime_error("a hook");
        }
    });
    World world = builder.build();
    deal(ranks, world, 100);
    const std::vector<int> before = numbers_in(world.query());
    const auto send_to = [&](int rank) {
        return [&, rank] {
            weft::mpi::migrate(ranks, world.query(),
                               [&] { return culprit ? rank : next_rank(ranks); });
        };
    };

    check_error(send_to(-1), {"cannot send entity", "to rank -1"});
    check_error(send_to(ranks.size()), {"the ranks are 0 to"});
    check_error(
        [&] {
            weft::mpi::migrate(ranks, world.query(),
                               [&] { return culprit ? throw std::runtime_error("a closure") : 0; });
        },
        {"a closure"});
    if (ranks.size() > 1) {
        Label::unreadable = culprit;
        check_error(send_to(0), {"an unreadable label"});
        Label::unreadable = false;
        hook_throws = culprit;
        check_error(send_to(0), {"a hook"});
        hook_throws = false;
    }
    validate(world);
    CHECK(numbers_in(world.query()) == before);

    pass_all_on(ranks, world);
    CHECK(ids_by_number(ranks, world).size() == 100);
}

TEST_CASE("a removal hook that throws is an error on all ranks, after the move") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = shared_builder(ranks)
                      .on_remove<Mortal>([&] {
                          if (ranks.rank() == 0) {
                              throw std::runtime_error("a hook");
                          }
                      })
                      .build();
    deal(ranks, world, 100);
    if (ranks.size() > 1) {
        check_error([&] { pass_all_on(ranks, world); }, {"on rank 0: a hook"});
        CHECK(numbers_in(world.query()) ==
              sequence(100, [&](int n) { return (n + 1) % ranks.size() == ranks.rank(); }));
    }
}

TEST_CASE("a hook sees the global id that an entity is given") {
    Ranks ranks(MPI_COMM_WORLD);
    std::set<GlobalId> seen;
    World world = shared_builder(ranks)
                      .on_add<GlobalId>([&](const GlobalId& id) { seen.insert(id); })
                      .build();
    deal(ranks, world, 40);
    weft::mpi::assign_global_ids(ranks, world);
    CHECK(seen.size() == world.size());
}

TEST_CASE("ranks whose types differ are told which") {
    Ranks ranks(MPI_COMM_WORLD);
    World alone = weft::Builder().build();
    check_error([&] { pass_all_on(ranks, alone); }, {"weft::mpi::builder()"});
    if (ranks.size() == 1) {
        return;
    }
    const auto check_odd_one = [&](auto add, const char* difference) {
        weft::Builder builder = shared_builder(ranks);
        World world =
            (ranks.rank() == 1 ? add(builder) : builder.with<Speed>("speed", weft::plain)).build();
        check_error([&] { pass_all_on(ranks, world); }, {"on rank 1", difference, "'speed'"});
        check_error([&] { haunt_next_rank(ranks, world); }, {"on rank 1", difference});
    };
    check_odd_one([](weft::Builder& b) -> auto& { return b; }, "with nothing");
    check_odd_one([](weft::Builder& b) -> auto& { return b.with<double>("speed", weft::plain); },
                  "8 bytes");
}

TEST_CASE("migration refuses to part an entity from one that it names") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = shared_builder(ranks).build();
    const Entity stays = world.spawn(Health{});
    const Entity leaves = world.spawn(Number{});
    if (GENERATE(false, true)) {
        world.attach(leaves, Partner{stays});
    } else {
        world.attach(stays, Partner{leaves});
    }
    const std::string error = error_from([&] {
        weft::mpi::migrate(ranks, world.query().with<Number>(), [&] { return next_rank(ranks); });
    });
    CHECK((error.find("Outside::cut") != std::string::npos) == (ranks.size() > 1));
    CHECK(world.alive(leaves));
}

TEST_CASE("migration commits first, and loses no letter") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = shared_builder(ranks).build();
    const auto move_on = [&] {
        weft::mpi::migrate(ranks, world.query(), [&] { return next_rank(ranks); });
    };
    world.stage().attach(world.spawn(Number{}), Mortal{});
    move_on();
    CHECK(world.query().with<Mortal>().count() == 1);

    haunt_next_rank(ranks, world);
    for (const Entity ghost : world.query().with<Ghost>()) {
        world.resource<Notes>().send(ghost, {"hello"});
    }
    CHECK((error_from(move_on).find("letter") != std::string::npos) == (ranks.size() > 1));
}

TEST_CASE("draws follow the GlobalId, and else differ between ranks") {
    Ranks ranks(MPI_COMM_WORLD);
    const auto draws = [&](World& world) {
        weft::Schedule frame(world);
        frame.system("draw", [](Number& n, weft::Rng rng) { n.value = int(rng.below(1 << 30)); });
        frame.run(1);
        const std::vector<int> all = ranks.gather(numbers_in(world.query()).at(0));
        return std::set(all.begin(), all.end()).size();
    };
    World own = shared_builder(ranks).build();
    own.spawn(Number{});
    CHECK(draws(own) == std::size_t(ranks.size()));

    World named = shared_builder(ranks).build();
    for (int i = 0; i < ranks.rank(); ++i) {
        named.spawn(Health{});
    }
    const Entity original = named.spawn(Number{}, GlobalId{7});
    CHECK(draws(named) == 1);
    CHECK_FALSE(named.has<GlobalId>(*weft::clone(named, original, 1).begin()));
}

namespace {

struct Traveller {
    std::string name;
    std::map<int, std::vector<float>> visits;
    std::optional<Entity> guide;
    std::vector<Entity> party;
};

} // namespace

TEST_CASE("a struct travels between ranks by its members, with no declaration") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = weft::mpi::builder().with<Traveller>("traveller").with<Number>().build();
    const auto name_of = [](int rank) { return "a traveller from rank " + std::to_string(rank); };
    for (int i = 0; i < ranks.rank(); ++i) { // So the handles differ between the ranks.
        world.remove(world.spawn(Number{}));
    }
    const Entity guide = world.spawn(Number{ranks.rank()});
    const Traveller own{name_of(ranks.rank()), {{ranks.rank(), {1, 2}}}, guide, {guide, Entity{}}};
    world.spawn(own);

    for (int rank = 0; const Traveller& other : ranks.gather(own)) {
        CHECK(other.name == name_of(rank));
        CHECK(other.visits == decltype(other.visits){{rank++, {1, 2}}});
    }
    pass_all_on(ranks, world);
    const int from = (ranks.rank() + ranks.size() - 1) % ranks.size();
    const Traveller& guest = world.get<const Traveller>(world.query().with<Traveller>().first());
    const Entity guests_guide = world.query().with<Number>().first();
    CHECK((guest.name == name_of(from) && guest.visits.contains(from)));
    CHECK(guest.guide == guests_guide);
    CHECK(guest.party == std::vector{guests_guide, Entity{}});
    CHECK(world.get<Number>(guests_guide).value == from);
}
