// Several processes, as a program for release 0.1.0 uses them. It runs on two ranks.

#include <weft/ghost.hpp>
#include <weft/mpi.hpp>
#include <weft/mpi/builder.hpp>
#include <weft/mpi/checkpoint.hpp>
#include <weft/mpi/decomposition.hpp>
#include <weft/mpi/ensemble.hpp>
#include <weft/mpi/ghosts.hpp>
#include <weft/mpi/global_id.hpp>
#include <weft/mpi/mail.hpp>
#include <weft/mpi/migrate.hpp>
#include <weft/mpi/ranks.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>

#include "check.hpp"
#include "everyday_names.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <functional>
#include <iterator>
#include <stdexcept>
#include <utility>
#include <vector>

namespace {

using weft::Entity;
using weft::mpi::GlobalId;
using weft::mpi::Ranks;
using Ints = std::vector<int>;

struct Pos {
    float x, y;
};
struct Number {
    int value;
};
struct Friend {
    GlobalId id;
    std::string name;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id, name);
    }
};
struct Hits : weft::Mailbox<int> {};
using Greetings = weft::Mailbox<Friend>;

weft::World empty_world() {
    weft::Builder builder = weft::mpi::builder();
    return builder.with<Pos>("pos", weft::plain)
        .with<Number>("number", weft::plain)
        .with<Friend>("friend", weft::serialized)
        .resource<Hits>("hits", weft::serialized)
        .resource<Greetings>("greetings", weft::transient)
        .build();
}

int number_of(const Number& number) {
    return number.value;
}

template <class Range>
Ints ascending(const Range& range) {
    Ints values(range.begin(), range.end());
    std::sort(values.begin(), values.end());
    return values;
}

void regions() {
    using Plane = weft::mpi::Decomposition<2>;
    using Walker = Plane::Near::Iterator;
    static_assert(std::is_same_v<Plane, weft::mpi::Decomposition<2, float>>);
    static_assert(std::is_same_v<Plane::Point, weft::Point<2>>);
    static_assert(std::is_same_v<Plane::Parts, std::array<int, 2>>);
    static_assert(std::input_iterator<Walker> && std::is_same_v<Walker::value_type, int>);
    static_assert(std::is_same_v<Walker::iterator_category, std::input_iterator_tag>);
    static_assert(std::is_same_v<Walker::difference_type, int>);
    static_assert(std::is_same_v<Walker::pointer, void> && std::is_same_v<Walker::reference, int>);

    const auto box = weft::Box<2>::bounded({0, 0}, {40, 10});
    Plane strips(box, 4);
    const Plane plane = strips;
    CHECK(plane.parts() == Plane::Parts{4, 1} && plane.box().high == box.high);
    CHECK(plane.rank_of({25, 5}) == 2 && plane.rank_of({-100, 5}) == 0);
    CHECK(plane.region(1).low == Plane::Point{10, 0} &&
          plane.region(1).high == Plane::Point{20, 10});
    CHECK(plane.grid_box(1, 2).low[0] <= 10 && plane.grid_box(1, 2).high[0] >= 20);
    CHECK_THROWS(plane.region(4));
    CHECK_THROWS(Plane(box, 0));

    const Plane::Near near = plane.near({19, 5}, 2);
    CHECK(ascending(near) == Ints{1, 2});
    Walker at;
    at = near.begin();
    const int first = *at++;
    CHECK(first + *at == 3 && at != near.end());
    CHECK(++at == near.end());

    strips = Plane(box, {2, 2});
    CHECK(strips.rank_of({30, 2}) == 1 && strips.rank_of({10, 7}) == 2);
    const weft::mpi::Decomposition deduced(weft::Box<3, double>::periodic({0, 0, 0}, {1, 1, 30}),
                                           3);
    CHECK_TYPE(deduced, const weft::mpi::Decomposition<3, double>);
    CHECK(deduced.rank_of({0, 0, -5}) == 2 &&
          ascending(deduced.near({0.5, 0.5, 0.125}, 0.25)) == Ints{0, 2});
    CHECK(weft::mpi::Decomposition<2, double>({{0, 0}, {1, 1}, {}}, 1).rank_of({0, 0}) == 0);
    CHECK(weft::mpi::Decomposition<3>({{0, 0, 0}, {1, 1, 1}, {}}, 1).rank_of({0, 0, 0}) == 0);
}

void collectives(Ranks& ranks) {
    const Ranks& reader = ranks;
    static_assert(
        noexcept(reader.rank())&& noexcept(reader.size())&& noexcept(reader.bytes_sent()));
    const int rank = reader.rank();
    const std::uint64_t sent = reader.bytes_sent();
    CHECK(ranks.gather(rank + 5) == Ints{5, 6} && reader.bytes_sent() > sent);
    CHECK(ranks.gather(Friend{{7}, std::to_string(rank)}).at(1).name == "1");
    CHECK(ranks.gather<double>(rank) == std::vector{0.0, 1.0});
    CHECK(ranks.reduce(rank + 5, std::plus{}) == 11);
    CHECK(ranks.reduce(std::to_string(rank), std::plus{}) == "01");

    weft::World world = empty_world();
    world.spawn(Number{rank + 1});
    CHECK(ranks.count(world.query()) == 2 && ranks.count(world.query().serial().with<Pos>()) == 0);
    CHECK(ranks.reduce(world.query(), 100, number_of, std::plus{}) == 103);
    CHECK(ranks.reduce(
              world.query().serial(), 0.5, [](const Number& n) { return n.value / 2.0; },
              std::plus{}) == 2);

    Ranks in_pieces(MPI_COMM_WORLD, 16);
    CHECK(in_pieces.gather(std::string(100, 'x')).at(0).size() == 100);
    CHECK(Ranks(MPI_COMM_SELF).size() == 1);
    CHECK_THROWS(Ranks(MPI_COMM_NULL));

    const std::vector<std::uint64_t> seeds{3, 1, 2};
    CHECK(weft::mpi::ensemble(ranks, seeds, [](std::uint64_t seed) {
              weft::World own = empty_world();
              return own.get<Number>(own.spawn(Number{static_cast<int>(seed) * 2})).value;
          }) == Ints{6, 2, 4});
    CHECK(ensemble(ranks, std::span(seeds), [](auto seed) { return std::to_string(seed); }).at(2) ==
          "2");
}

void errors(Ranks& ranks) {
    static_assert(std::is_base_of_v<weft::Error, weft::mpi::RankError>);
    int calls = 0;
    ranks.together([&] { calls = ranks.reduce(1, std::plus{}); });
    CHECK(calls == 2);
    CHECK(release::throws<weft::mpi::RankError>([&] {
        try {
            ranks.together([&] {
                if (ranks.rank() == 1) {
                    throw std::logic_error("mine");
                }
            });
        } catch (const weft::mpi::RankError& error) {
            weft::mpi::RankError copy = error;
            copy = error;
            static_assert(noexcept(copy.rank()));
            CHECK(copy.rank() == 1);
            CHECK(release::throws<std::logic_error>([&] { std::rethrow_if_nested(error); }) ==
                  (ranks.rank() == 1));
            throw;
        }
    }));
}

void global_ids(const Ranks& ranks) {
    constexpr GlobalId seven{.value = 7};
    static_assert(GlobalId{}.value == 0 && seven == GlobalId{7} && seven != GlobalId{});
    static_assert(GlobalId{} < seven && std::is_gt(seven <=> GlobalId{6}));
    const auto [value] = seven;
    CHECK(value == 7);

    weft::World world = empty_world();
    const Entity own = world.spawn(seven);
    const Entity given = world.spawn(Number{});
    weft::mpi::assign_global_ids(ranks, world);
    const GlobalId id = world.get<GlobalId>(given);
    CHECK(id.value >> 63 == 1 && world.get<GlobalId>(own) == seven);

    weft::mpi::GlobalIndex index;
    CHECK(!index[seven]);
    index.build(world);
    weft::mpi::GlobalIndex copy = index;
    index = std::move(copy);
    copy = index;
    const weft::mpi::GlobalIndex moved = std::move(copy);
    CHECK(moved[seven] == own && moved[id] == given && !index[{8}]);
}

void shared_world(Ranks& ranks) {
    const int rank = ranks.rank();
    const weft::mpi::Decomposition<2> halves(weft::Box<2>::bounded({0, 0}, {4, 1}), ranks.size());
    weft::World world = empty_world();
    const weft::Query all = world.query();
    for (int i = 0; rank == 0 && i < 4; ++i) {
        world.spawn(Pos{static_cast<float>(i) + 0.5F, 0.5F}, Number{i}, Friend{{7}, "seven"});
    }

    const weft::IdSet arrived = weft::mpi::migrate(ranks, all, [&](const Pos& p) {
        return halves.rank_of({p.x, p.y});
    });
    CHECK(arrived.size() == (rank == 0 ? 0 : 2));
    CHECK(ascending(all.collect(number_of)) == Ints{2 * rank, 2 * rank + 1});
    CHECK(all.each([](const Friend& f, const GlobalId&) { return f.name == "seven"; }).size() == 2);
    CHECK(release::throws<weft::mpi::RankError>(
        [&] { migrate(ranks, all.serial(), [](Entity) { return std::size_t{2}; }); }));

    const weft::Query ghosts = all.with<weft::Ghost>();
    weft::mpi::refresh_ghosts(ranks, all.serial(), [&] { return 1 - rank; });
    CHECK(ghosts.count() == 2 && ghosts.with<Pos>().count() == 0);
    weft::mpi::refresh_ghosts<const Friend>(ranks, all, [](Entity) { return Ints{0, 1}; });
    CHECK(ghosts.with<Friend>().count() == 2);
    weft::mpi::refresh_ghosts<Pos, Number>(ranks, all, [&](const Pos& p) {
        return halves.near({p.x, p.y}, 0.75F);
    });
    CHECK(world.size() == 3 && all.count() == 2 && all.with_ghosts().count() == 3);
    const Entity ghost = *ghosts.ids().begin();
    CHECK(world.get<const Number>(ghost).value == 2 - rank);
    CHECK(world.get<const weft::Ghost>(ghost).owner == 1 - rank);
    const std::vector<Entity> originals =
        ranks.gather(world.get<const weft::Ghost>(ghost).original);
    const Entity border = originals.at(rank == 0 ? 1 : 0);
    CHECK(world.get<Number>(border).value == 1 + rank);
    CHECK_THROWS(world.get<Number>(ghost));
    CHECK_THROWS(all.with_ghosts().each([](Number&) {}));

    weft::Grid<2> grid(halves.grid_box(rank, 0.75F), 0.75F);
    grid.build(all, [](const Pos& p) { return weft::Point<2>{p.x, p.y}; });
    CHECK(grid.size() == 3);

    weft::Schedule frame(world);
    frame
        .system("hit",
                [&](Entity self, const Number&, weft::Sender<Hits> hits) {
                    hits.send({self, rank});
                })
        .with_ghosts();
    frame.job("forward", [&](weft::World& same) { weft::mpi::forward_mail<Hits>(ranks, same); });
    frame.run(1);
    const std::span<const int> hits = world.resource<Hits>()[border];
    CHECK(Ints(hits.begin(), hits.end()) == Ints{0, 1} && world.resource<Hits>()[ghost].empty());

    world.resource<Greetings>().send({ghost, {{8}, "eight"}});
    weft::mpi::forward_mail<Greetings>(ranks, world);
    const std::span<const Friend> greetings = world.resource<Greetings>()[border];
    CHECK(greetings.size() == 1 && greetings[0].id == GlobalId{8} && greetings[0].name == "eight");
}

void checkpoints(Ranks& ranks) {
    // Each rank has a directory of its own.
    const release::TemporaryDirectory directory;
    const std::filesystem::path path = directory / "checkpoint";
    weft::World world = empty_world();
    CHECK(release::throws<weft::mpi::RankError>([&] { weft::mpi::load(ranks, world, path); }));

    const Entity entity = world.spawn(Number{ranks.rank()}, Pos{});
    const std::uint64_t before = weft::hash(world);
    weft::mpi::save(ranks, std::as_const(world), path);
    world.remove(entity);
    weft::mpi::load(ranks, world, path);
    CHECK(weft::hash(world) == before && world.get<Number>(entity).value == ranks.rank());
    load(ranks, world, path, weft::Conversions().drop("pos"));
    CHECK(world.has<Number>(entity) && !world.has<Pos>(entity));
}

} // namespace

int main(int argc, char** argv) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    {
        Ranks ranks(MPI_COMM_WORLD);
        CHECK(ranks.size() == 2);
        use_everyday_names();
        regions();
        collectives(ranks);
        errors(ranks);
        global_ids(ranks);
        shared_world(ranks);
        checkpoints(ranks);
    }
    MPI_Finalize();
    return release::exit_status();
}
