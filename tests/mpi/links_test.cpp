#include "mpi/support.hpp"

#include <weft/hierarchy.hpp>

using namespace test;

namespace {

struct Spring {
    double length = 0;
};
struct HeldBy {};
struct Follows {};

/// Each rank has the entities 2 * rank and 2 * rank + 1, and ghosts of those of the rank before.
struct Ring {
    explicit Ring(weft::Builder builder = weft::mpi::builder())
        : world(builder.with<Number>("number")
                    .relation<Spring>("spring", {.symmetric = true})
                    .relation<HeldBy>("held_by", {.remove_with_target = true})
                    .relation<Follows>("follows", {.exclusive = true, .acyclic = true})
                    .relation<Partner>("witnessed")
                    .resource<Notes>("notes", weft::serialized)
                    .build()) {
        for (const int number : {2 * ranks.rank(), 2 * ranks.rank() + 1}) {
            world.spawn(Number{number}, GlobalId{std::uint64_t(number)});
        }
        refresh();
    }

    void refresh() {
        weft::mpi::refresh_ghosts<Number>(ranks, world.query(), [&] { return next_rank(ranks); });
    }
    void stay() {
        weft::mpi::migrate(ranks, world.query(), [&] { return ranks.rank(); });
    }
    /// The first or second entity of the rank that is so many after this one, or its ghost.
    Entity of_rank(int step, int which = 0) {
        weft::mpi::GlobalIndex index;
        index.build(world);
        return index[{
            std::uint64_t((ranks.rank() + ranks.size() + step) % ranks.size() * 2 + which)}];
    }
    void read_springs() {
        world.iterate(
            [](Entity e, weft::Links<Spring> links) { static_cast<void>(links.from(e)); });
    }
    [[nodiscard]] std::size_t size() const { return std::size_t(ranks.size()); }

    Ranks ranks{MPI_COMM_WORLD};
    World world;
    weft::Relation<Spring> springs{world};
};

} // namespace

TEST_CASE_METHOD(Ring, "a link between ranks cannot be read before its far end has come") {
    if (ranks.size() == 1) {
        return;
    }
    springs.link(of_rank(0), of_rank(-1, 1));
    stay();
    check_error([&] { read_springs(); }, {"refresh_ghosts"});
    check_error([&] { springs.each([](Entity, Entity, const Spring&) {}); }, {"refresh_ghosts"});
    check_error([&] { static_cast<void>(springs.targets(world.query().ids())); },
                {"refresh_ghosts"});
    CHECK(ranks.count(springs) == size());
    const weft::Snapshot bare = weft::snapshot(world);

    world.resource<Notes>().send(of_rank(-1, 1), {"hello"});
    check_error([&] { weft::mpi::forward_mail<Notes>(ranks, world); }, {"refresh_ghosts"});
    world.resource<Notes>().clear();
    refresh();
    read_springs();
    check_error(
        [&, ghost = of_rank(-1)] {
            world.access([&](weft::Links<Spring> links) { static_cast<void>(links.from(ghost)); });
        },
        {"only its own rank"});
    weft::restore(world, bare);
    check_error([&] { read_springs(); }, {"refresh_ghosts"});
}

TEST_CASE("a hook does not see a newcomer with only some of its links") {
    Ring ring(weft::mpi::builder().on_add<GlobalId>(
        [](Entity e, weft::Links<Spring> links) { static_cast<void>(links.from(e)); }));
    ring.springs.link(ring.of_rank(0), ring.of_rank(0, 1));
    const std::string error = error_from([&] {
        weft::mpi::migrate(ring.ranks, ring.world.query(), [&](const Number& n) {
            return (ring.ranks.rank() + n.value % 2) % ring.ranks.size();
        });
    });
    CHECK((error.find("still bringing") != std::string::npos) == (ring.size() > 1));
    CHECK(ring.springs.linked(ring.of_rank(0), ring.of_rank(0, 1)));
}

TEST_CASE_METHOD(Ring, "what a rank cannot do alone is refused") {
    if (ranks.size() == 1) {
        return;
    }
    const Entity own = of_rank(0);
    const Entity ghost = of_rank(-1);
    const weft::Relation<HeldBy> held(world);
    check_error([&] { held.link(ghost, own); }, {"the source is a ghost"});
    check_error([&] { springs.link(ghost, of_rank(-1, 1)); }, {"both are ghosts"});
    check_error([&] { static_cast<void>(springs.linked(ghost, of_rank(-1, 1))); }, {"ghost"});
    check_error([&] { weft::Relation<Follows>(world).link(own, ghost); }, {"cycle"});
    check_error([&] { weft::Hierarchy(world).set_parent(own, ghost); }, {"ghost"});
    world.stage().set_parent(own, ghost);
    check_error([&] { world.insert_all(); }, {"ghost"});

    held.link(own, ghost);
    check_error([&] { world.remove(ghost); }, {"a ghost with a link"});
    check_error([&] { world.remove(world.query().with<Ghost>().ids()); }, {"a ghost with a link"});
    world.stage().remove(ghost);
    check_error([&] { world.insert_all(); }, {"a ghost with a link"});
    check_error([&] { weft::merge(world, weft::pack(world, world.select({own}))); },
                {"not packed"});
    refresh();
    check_error([&] { held.unlink(of_rank(1), own); }, {"the source is a ghost"});
    world.stage().unlink<HeldBy>(of_rank(1), own);
    check_error([&] { world.insert_all(); }, {"the source is a ghost"});
    CHECK(ranks.count(held) == size());

    weft::Relation<Partner>(world).link(own, ghost, {of_rank(0, 1)});
    check_error([&] { refresh(); }, {"holds the handle", "GlobalId"});
}

TEST_CASE_METHOD(Ring, "a removal cascades round all ranks, by the next count") {
    weft::Relation<HeldBy>(world).link(of_rank(0), of_rank(-1));
    if (ranks.rank() == 0) {
        world.remove(of_rank(0));
    }
    CHECK(ranks.count(world.query()) == size());
    CHECK(numbers_in(world.query()) == std::vector{2 * ranks.rank() + 1});
}

TEST_CASE_METHOD(Ring, "of two edits to one link, a removal wins, and else that of its source") {
    if (ranks.size() == 1) {
        return;
    }
    const auto length = [&](Entity a, Entity b) {
        return world.access([&](weft::Links<Spring> links) { return links.find(a, b)->length; });
    };
    springs.link(of_rank(0), of_rank(-1, 1), {-1});
    refresh();
    springs.link(of_rank(0), of_rank(-1, 1), {2.0 * ranks.rank()});
    springs.link(of_rank(0, 1), of_rank(1), {2.0 * ranks.rank() + 1});
    refresh();
    CHECK(length(of_rank(0), of_rank(-1, 1)) == std::max(2 * ranks.rank() - 1, 0));
    CHECK(length(of_rank(0, 1), of_rank(1)) == (next_rank(ranks) > 0 ? 2 * ranks.rank() + 1 : 0));

    springs.each([](Entity, Entity, Spring& spring) { spring.length = 7; });
    refresh();
    CHECK((length(of_rank(0), of_rank(-1, 1)) == 7 && length(of_rank(0, 1), of_rank(1)) == 7));

    springs.unlink(of_rank(0), of_rank(-1, 1));
    springs.link(of_rank(0, 1), of_rank(1), {-1});
    CHECK(ranks.count(springs) == 0);
    CHECK(!springs.linked(of_rank(0, 1), of_rank(1)));
}

TEST_CASE_METHOD(Ring, "a staged link keeps its ghost through a refresh") {
    world.stage().link<Spring>(of_rank(0), of_rank(-1, 1));
    weft::mpi::refresh_ghosts<Number>(ranks, world.query(), [&] { return ranks.rank(); });
    CHECK(ranks.count(springs) == size());
}

TEST_CASE_METHOD(Ring, "a cut parts only those of whom one moves") {
    springs.link(of_rank(0), of_rank(-1));
    springs.link(of_rank(0), of_rank(0, 1));
    const std::size_t before = ranks.count(springs);
    const auto odd_ones_onward = [&](const Number& n) {
        return n.value % 2 == 1 ? next_rank(ranks) : ranks.rank();
    };
    weft::mpi::migrate(ranks, world.query(), odd_ones_onward, weft::Outside::cut);
    CHECK(ranks.count(springs) == before - (size() > 1 ? size() : 0));
}

TEST_CASE_METHOD(Ring, "links by id are all made, or none") {
    using Link = weft::mpi::GlobalLink<Spring>;
    const auto link = [&](std::uint64_t target, std::uint64_t each) {
        weft::mpi::link(ranks, world, std::vector{Link{{0}, {1}}, Link{{0}, {target}}},
                        [&](GlobalId id) { return id.value / each; });
    };
    check_error([&] { link(99, 100); }, {"no entity of this rank has the GlobalId 99"});
    check_error([&] { link(99, 2); }, {"on rank 49"});
    check_error([&] { weft::mpi::link<Follows>(ranks, world, {}, [](GlobalId) { return 0; }); },
                {"cycle"});
    const Entity twin = world.spawn(GlobalId{std::uint64_t(2 * ranks.rank())});
    check_error([&] { link(1, 2); }, {"two entities have the GlobalId"});
    CHECK(ranks.count(springs) == 0);
    world.remove(twin);
    link(2 * size() - 1, 2);
    CHECK(ranks.count(springs) == std::min<std::size_t>(size(), 2));
}

TEST_CASE("a pass over links draws the same on any number of ranks") {
    const auto draws = [](MPI_Comm communicator) {
        Ranks ranks(communicator);
        World world = weft::mpi::builder().relation<Spring>({.symmetric = true}).seed(5).build();
        const auto rank_of = [&](GlobalId id) { return int(id.value) % ranks.size(); };
        std::vector<weft::mpi::GlobalLink<Spring>> links;
        for (std::uint64_t id = 40; id-- > 0;) {
            if (rank_of({id}) == ranks.rank()) {
                world.spawn(GlobalId{id});
                links.push_back({{id}, {(id * 7 + 1) % 40}});
            }
        }
        weft::mpi::link(ranks, world, links, rank_of);
        weft::mpi::refresh_ghosts(ranks, world.query(), [&] { return ranks.rank(); });
        std::atomic<std::uint64_t> sum = 0;
        weft::Relation<Spring>(world).each([&](Entity source, Entity, const Spring&,
                                               weft::View<const GlobalId> ids, weft::Rng rng) {
            sum += rng.below(1'000'000) * (ids.get<GlobalId>(source).value + 1);
        });
        return ranks.reduce(sum.load(), std::plus{});
    };
    CHECK(draws(MPI_COMM_WORLD) == draws(MPI_COMM_SELF));
}
