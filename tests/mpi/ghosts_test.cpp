#include "mpi/support.hpp"

#include <weft/changes.hpp>
#include <weft/sim.hpp>

using namespace test;

namespace {

/// Those that `haunt_next_rank` brings here.
std::vector<int> from_previous_rank(const Ranks& ranks, int count,
                                    const std::function<bool(int)>& passes = {}) {
    return sequence(ranks.size() > 1 ? count : 0, [&](int n) {
        return (n + 1) % ranks.size() == ranks.rank() && (!passes || passes(n));
    });
}

} // namespace

TEST_CASE("ghosts have the chosen components, and keep their handles while they last") {
    Ranks ranks(MPI_COMM_WORLD, GENERATE(std::size_t{301}, std::size_t{1} << 30));
    int hooks = 0;
    const auto count_hook = [&] { ++hooks; };
    World world =
        shared_builder(ranks).on_add<Number>(count_hook).on_remove<Number>(count_hook).build();
    deal(ranks, world, 3000);
    world.attach(world.query().ids(), Health{1});
    weft::Removals<Number> removals(world);
    hooks = 0;

    haunt_next_rank(ranks, world);
    const weft::Query ghosts = world.query().with<Ghost>();
    CHECK(ghost_numbers(world) == from_previous_rank(ranks, 3000));
    CHECK(ghosts.with<Health>().count() == 0);
    CHECK(ghosts
              .each([&](const Ghost& ghost, const Number& n, const Label& label,
                        const Mortal* mortal, const GlobalId* id) {
                  return ghost.owner != n.value % ranks.size() || id == nullptr ||
                         label.text != "label number " + std::to_string(n.value) ||
                         (mortal != nullptr) != (n.value % 3 == 0);
              })
              .empty());

    const IdSet old = ghosts.ids();
    world.iterate([](Label& label) { label.text = "changed"; });
    weft::mpi::refresh_ghosts<Number, Label>(ranks, world.query(), [&](const Number& n) {
        return std::vector<int>(n.value < 1000 ? 2 : 0, next_rank(ranks));
    });
    validate(world);
    CHECK(old == ghosts.ids());
    CHECK(ghost_numbers(world) == from_previous_rank(ranks, 1000));
    CHECK(ghosts.each([](const Label& label) { return label.text != "changed"; }).empty());

    haunt_next_rank(ranks, world);
    validate(world);
    CHECK(numbers_in(ghosts.in(old)) == from_previous_rank(ranks, 1000));
    CHECK(ghost_numbers(world) == from_previous_rank(ranks, 3000));

    weft::mpi::migrate(ranks, world.query(), [&] { return ranks.rank(); });
    CHECK(ghosts.count() == 0);
    CHECK(hooks == 0);
    CHECK(removals.take().empty());
}

TEST_CASE("ghosts keep their handles when the originals change places") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = shared_builder(ranks).build();
    deal(ranks, world, 500);
    const bool are_bytes = GENERATE(false, true); // Those can be overwritten where they are.
    const auto numbers_by_handle = [&] {
        if (are_bytes) {
            weft::mpi::refresh_ghosts<Number, Mortal>(ranks, world.query(),
                                                      [&] { return next_rank(ranks); });
        } else {
            haunt_next_rank(ranks, world);
        }
        validate(world);
        auto all = world.query().with<Ghost>().collect(
            [](Entity e, const Number& n) { return std::pair(e.bits(), n.value); });
        std::ranges::sort(all);
        return all;
    };
    const auto first = numbers_by_handle();
    CHECK(numbers_by_handle() == first);
    weft::reorder(world, [](const Number& n) { return n.value * 37 % 101; });
    CHECK(numbers_by_handle() == first);
    world.attach(world.iterate([](const Number& n) { return n.value % 5 == 0; }), Mortal{});
    CHECK(numbers_by_handle() == first);
}

TEST_CASE("plain ghosts end the same, whether they are overwritten or replaced") {
    Ranks ranks(MPI_COMM_WORLD);
    const auto build = [&] {
        return weft::mpi::builder()
            .with<Number>("number", weft::plain)
            .with<Label>("label", weft::serialized)
            .with<Mortal>()
            .threads(thread_count())
            .build();
    };
    std::array worlds{build(), build()};
    for (int step = 0; step < 12; ++step) {
        std::array<std::vector<std::array<std::uint64_t, 3>>, 2> seen;
        for (std::size_t i = 0; World & world : worlds) {
            if (step % 4 == 0) {
                populate(world, 1500, Label{});
                world.attach(world.iterate([](const Number& n) { return n.value % 3 == 0; }),
                             Mortal{});
            } else if (step == 6 && ranks.rank() == 0) {
                world.remove(world.query().with<Ghost, Mortal>().ids());
            }
            world.iterate([&](Number& n) { n.value += 15 * ranks.rank() + 30; });
            const IdSet some = world.iterate([](const Number& n) { return n.value % 5 != 0; });
            const auto all_ranks = [&] { return sequence(ranks.size()); };
            if (i == 0) {
                weft::mpi::refresh_ghosts<Number, Mortal>(ranks, world.query().in(some), all_ranks);
            } else { // Serialized values never take the short way.
                weft::mpi::refresh_ghosts<Number, Mortal, Label>(ranks, world.query().in(some),
                                                                 all_ranks);
            }
            validate(world);
            seen.at(i++) = world.query().with<Ghost>().collect(
                [](Entity e, const Number& n, const GlobalId& id) {
                    return std::array{e.bits(), std::uint64_t(n.value), id.value};
                });
        }
        CHECK(seen[0] == seen[1]);
        CHECK(seen[0].size() == std::size_t((step / 4 + 1) * 1200 * (ranks.size() - 1)));
    }
}

TEST_CASE("a ghost's references lead to ghosts, and a failed refresh keeps the old ones") {
    Ranks ranks(MPI_COMM_WORLD);
    World world = shared_builder(ranks).build();
    world.spawn(Partner{world.spawn(Number{ranks.rank()}, Label{})});
    haunt_next_rank(ranks, world);
    if (ranks.size() == 1) {
        return;
    }
    const weft::Query ghosts = world.query().with<Ghost>();
    const Entity other = ghosts.collect([](const Partner& p) { return p.other; }).at(0);
    CHECK(world.get<const Number>(other).value == world.get<const Ghost>(other).owner);

    world.iterate([](Number& n) { n.value = -1; });
    const std::uint64_t before = weft::hash(world);
    Label::unreadable = ranks.rank() == 1;
    check_error([&] { haunt_next_rank(ranks, world); }, {"on rank 1", "an unreadable label"});
    Label::unreadable = false;
    const auto onwards = [&] { return next_rank(ranks); };
    check_error([&] { weft::mpi::refresh_ghosts<Number>(ranks, ghosts, onwards); }, {"a ghost"});
    check_error([&] { weft::mpi::refresh_ghosts<std::string>(ranks, world.query(), onwards); },
                {"scratch", "transient"});
    check_error([&] { weft::mpi::migrate(ranks, ghosts, onwards); }, {"a ghost"});
    check_error(
        [&] {
            if (ranks.rank() == 0) {
                weft::mpi::refresh_ghosts<Number>(ranks, world.query(), onwards);
            } else {
                weft::mpi::refresh_ghosts<Label>(ranks, world.query(), onwards);
            }
        },
        {"copies of 'label' where rank 0 has copies of 'number'"});
    CHECK(weft::hash(world) == before);
}

TEST_CASE("letters to a ghost reach its owner, in the order of the ranks") {
    Ranks ranks(MPI_COMM_WORLD, 64);
    World world = shared_builder(ranks).build();
    deal(ranks, world, 200);
    weft::mpi::refresh_ghosts<Number>(ranks, world.query(), [&] { return sequence(ranks.size()); });
    world.query().with_ghosts().each([&](Entity e, const Number& n, weft::Sender<Notes> notes) {
        notes.send({e, {std::to_string(n.value) + " from " + std::to_string(ranks.rank())}});
    });

    if (ranks.size() > 1) {
        Label::unreadable = ranks.rank() == 0;
        check_error([&] { weft::mpi::forward_mail<Notes>(ranks, world); }, {"an unreadable label"});
        Label::unreadable = false;
        CHECK(world.resource<Notes>().targets().size() == 200);
    }
    weft::mpi::forward_mail<Notes>(ranks, world);
    const Notes& notes = world.resource<Notes>();
    CHECK(world.select(notes.targets()) == world.query().ids());
    world.query().serial().each([&](Entity e, const Number& n) {
        CHECK(std::ssize(notes[e]) == ranks.size());
        for (int rank = 0; const Label& note : notes[e]) {
            CHECK(note.text == std::to_string(n.value) + " from " + std::to_string(rank++));
        }
    });
}

TEST_CASE("with ghosts, each rank's grid finds the neighbours that one grid would") {
    using Point = weft::Point<2, double>;
    using Space = weft::Grid<2, Number, double>;
    Ranks ranks(MPI_COMM_WORLD);
    weft::Box<2, double> box{{-5, 0}, {55, 8}, {GENERATE(true, false), GENERATE(true, false)}};
    const weft::mpi::Decomposition<2, double> regions(box, ranks.size());
    constexpr int count = 1500;
    constexpr double radius = 1.5;
    const auto place = [](int number) { // Some lie outside the box.
        weft::Rng rng(1, 0, std::uint64_t(number));
        return Point{rng.uniform(-8.0, 58.0), rng.uniform(-1.0, 9.0)};
    };

    World world = shared_builder(ranks).build();
    deal(ranks, world, count);
    weft::mpi::migrate(ranks, world.query(),
                       [&](const Number& n) { return regions.rank_of(place(n.value)); });
    weft::mpi::refresh_ghosts<Number>(ranks, world.query(), [&](const Number& n) {
        return regions.ranks_near(place(n.value), radius);
    });
    Space grid(regions.grid_box(ranks.rank(), radius), radius);
    grid.build(world.query(), [&](const Number& n) { return std::pair{place(n.value), n}; });

    std::vector<Point> places(count);
    std::ranges::transform(sequence(count), places.begin(), place);
    const IdSet wrong = world.iterate([&](Entity e, const Number& n) {
        std::vector<int> found;
        const Point at = place(n.value);
        grid.for_each_neighbour(e, at,
                                [&](const auto& other) { found.push_back(other.value.value); });
        return sorted(found) != sequence(count, [&](int other) {
                   const auto [x, y] = box.offset(at, places[std::size_t(other)]);
                   return other != n.value && x * x + y * y <= radius * radius;
               });
    });
    CHECK(wrong.empty());
    CHECK(ranks.count(world.query()) == count);
    CHECK(grid.size() < count / std::size_t(ranks.size()) + 250);
}
