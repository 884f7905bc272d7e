#include "faults/injection.hpp"
#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/hierarchy.hpp>
#include <weft/prefab.hpp>
#include <weft/relation.hpp>
#include <weft/sim/reorder.hpp>

#include <cstdint>
#include <new>

namespace test {

namespace {

/// Its copies can fail.
struct Fragile {
    Fragile() = default;
    Fragile(const Fragile& other) : counted(other.counted) { fault_point(); }
    Fragile(Fragile&& other) noexcept : counted(other.counted) {}

    Counted counted;
};

/// A world in mid-life: with free slots, an empty table, observers, links, staged entities
/// and commands, and held sets in both of their forms.
struct MidLife {
    MidLife(int size, bool toggles)
        : world((toggles ? builder().toggled<Health>().toggled<Fragile>().toggled<Mortal>()
                         : builder())
                    .with<Fragile>()
                    .relation<Fragile>()
                    .relation<Mortal>(
                        {.exclusive = true, .acyclic = true, .remove_with_target = true})
                    .on_replace<Number>(
                        [this](Entity, const Number&, const Number&) { hook_calls += 1U << 20; })
                    .track<Health>()
                    .on_add<Number>([this] { ++hook_calls; })
                    .on_remove<Health>([this] { hook_calls += 1000; })
                    .build()) {
        world.remove(populate(world, 3, Frozen{}));
        populate(world, size, Health{});
        populate(world, 20, Fragile{});
        moved = where(world, [](int n) { return n % 3 == 0; });
        world.remove(where(world, [](int n) { return n % 7 == 1; }));
        located = where(world, [](int n) { return n % 2 == 0; });
        single = *located.begin();
        for (int i = 0; i < size; ++i) {
            world.insert(Number{-i}, Health{});
        }
        world.insert(Number{-1}, Fragile{});
        world.insert(Number{-2}, Speed{});
        const weft::Stage stage = world.stage();
        world.iterate_ids(moved, [&](Entity e, const Number& n) {
            if (n.value % 4 == 0) {
                stage.remove(e);
            } else if (n.value < 20) {
                stage.attach(e, original);
            } else {
                stage.detach<Health>(e);
            }
        });
        stage.attach(single, Speed{}); // Its row moves, with all that it has.
        if (size < 100) { // With a link staged, each staged removal is one more allocation to fail.
            stage.set_parent(stage.insert(Number{-3}), *std::next(located.begin()));
            add_links();
        }
        tree.set_parent(*std::next(moved.begin()), single);
    }

    void add_links() {
        const std::vector<Entity> e = handles(located);
        const weft::Stage stage = world.stage();
        friends.link(single, e[1]);
        friends.link(e[2], single);
        owners.link(e[3], single);
        const Entity item = stage.insert(Number{-4});
        stage.link<Mortal>(item, e[4]);
        stage.link(single, item, original);
        stage.link(e[5], e[6], original);
        stage.unlink<Fragile>(e[2], single);
        stage.remove_subtree(e[4]);
    }

    /// All that shows, after a commit if `and_staged`.
    std::vector<std::uint64_t> state(bool and_staged) {
        if (and_staged) {
            world.insert_all();
        }
        validate(world);
        std::vector<std::uint64_t> words{world.stats().tables, hook_calls,
                                         removals_seen += removals.take().size(),
                                         std::uint64_t(Counted::living.load()), owners.size()};
        for (const IdSet& set : {everyone(world), moved, located, result}) {
            words.push_back(set.size());
            world.query().in(set).serial().each([&](Entity e, const Number& n, const Health* health,
                                                    const Fragile* fragile,
                                                    weft::Links<Fragile> links) {
                words.insert(words.end(), {links.target(e).bits(), links.to(e).size()});
                words.insert(words.end(),
                             {e.bits(), std::uint64_t(n.value), std::uint64_t{health != nullptr},
                              std::uint64_t{fragile != nullptr},
                              n.value % 1000 < 20 ? tree.parent(e).bits() : 0});
            });
        }
        return words;
    }

    std::uint64_t hook_calls = 0;
    std::uint64_t removals_seen = 0;
    World world;
    weft::Hierarchy tree{world};
    weft::Relation<Fragile> friends{world};
    weft::Relation<Mortal> owners{world};
    weft::Removals<Health> removals{world};
    const Fragile original;
    IdSet moved;
    IdSet located;
    IdSet result;
    Entity single;
};

/// Enough entities for the parallel paths.
constexpr int many = 20'000;

/// Fails `call` at each of its fault points in turn. It must then have changed nothing, and a
/// second try must give just what an undisturbed call gives.
void check_every_failure(const std::function<void(MidLife&)>& call, int size = 10) {
    const bool toggles = GENERATE(false, true);
    const auto untouched = MidLife(size, toggles).state(false);
    const auto expected = [&] {
        MidLife scene(size, toggles);
        call(scene);
        return scene.state(true);
    }();

    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        const long allocations = live_allocations();
        bool unchanged = true;
        bool as_expected = false;
        {
            MidLife scene(size, toggles);
            bool threw = false;
            reached = with_fault(
                n, [] { throw std::bad_alloc(); },
                [&] {
                    try {
                        call(scene);
                    } catch (const std::bad_alloc&) {
                        threw = true;
                    }
                });
            if (threw) {
                ++failures;
                unchanged = scene.state(false) == untouched;
                call(scene);
            }
            as_expected = scene.state(true) == expected;
        }
        const long leaked = live_allocations() - allocations;
        CAPTURE(size, toggles, n);
        REQUIRE(unchanged);
        REQUIRE(as_expected);
        REQUIRE(leaked == 0);
        REQUIRE(Counted::living == 0);
    }
    CHECK(failures > 0);
}

} // namespace

TEST_CASE("an insert can fail at any point") {
    check_every_failure([](MidLife& s) { s.world.insert(Number{1}, Mortal{}); });
}

TEST_CASE("an insert can fail in any copy") {
    check_every_failure([](MidLife& s) { s.world.insert(Counted{}, s.original, Number{1}); });
}

TEST_CASE("an instantiation can fail at any point") {
    check_every_failure([](MidLife& s) {
        const weft::Prefab part = weft::Prefab(s.world).set(Number{1}).set(s.original);
        s.world.stage().instantiate(weft::Prefab(part).add_child(part).add_child(part), Health{});
    });
}

TEST_CASE("a reordering can fail at any point") {
    check_every_failure(
        [](MidLife& s) { weft::reorder(s.world, [](const Number& n) { return n.value % 5; }); });
}

TEST_CASE("a spawn can fail at any point") {
    check_every_failure([](MidLife& s) { s.world.spawn(Counted{}, s.original, Number{1}); });
}

TEST_CASE("a commit can fail at any point") {
    check_every_failure([](MidLife& s) { s.result = s.world.insert_all(); }, GENERATE(10, +many));
}

TEST_CASE("a pass that captures and stages can fail at any point") {
    check_every_failure(
        [](MidLife& s) {
            s.result = s.world.iterate_ids(s.moved, [&](const Number& n) {
                if (n.value % 10'000 < 4) {
                    s.world.insert(n, s.original);
                }
                return std::pair{n.value % 2 == 0, true};
            })[0];
        },
        GENERATE(10, +many));
}

TEST_CASE("a filtered pass can fail at any point") {
    check_every_failure([](MidLife& s) {
        const auto is_small = [&](const Number& n) {
            s.world.insert(n, s.original);
            return n.value < 5;
        };
        s.result = s.world.query().in(s.moved).filter(is_small).each([] { return true; });
    });
}

TEST_CASE("set operations can fail at any point") {
    check_every_failure([](MidLife& s) {
        static_cast<void>(s.moved.contains(s.single));
        s.result = (s.moved | s.located) - s.world.select(handles(s.moved & s.located));
    });
}

TEST_CASE("a batch removal can fail at any point") {
    check_every_failure([](MidLife& s) { s.world.remove(s.moved); }, GENERATE(10, +many));
}

TEST_CASE("a single removal can fail at any point") {
    check_every_failure([](MidLife& s) { s.world.remove(s.single); });
}

TEST_CASE("attach can fail at any point") {
    SECTION("on an entity") {
        check_every_failure([](MidLife& s) { s.world.attach(s.single, s.original); });
    }
    SECTION("of several components, in edit") {
        check_every_failure([](MidLife& s) {
            s.world.edit([&](World& w) { w.attach(s.single, Counted{}, Number{7}, s.original); });
        });
    }
    SECTION("on a set") {
        check_every_failure([](MidLife& s) { s.world.attach(s.moved, s.original); });
    }
    SECTION("staged") {
        check_every_failure([](MidLife& s) { s.world.stage().attach(s.single, s.original); });
    }
}

TEST_CASE("detach can fail at any point") {
    SECTION("on an entity") {
        check_every_failure([](MidLife& s) { s.world.extract<Health>(s.single); });
    }
    SECTION("of several components") {
        check_every_failure([](MidLife& s) { s.world.detach<Speed, Health>(s.single); });
    }
    SECTION("on a set") {
        check_every_failure([](MidLife& s) { s.world.detach<Health>(s.moved); },
                            GENERATE(10, +many));
    }
}

TEST_CASE("a batch can fail at any point") {
    check_every_failure([](MidLife& s) {
        auto batch = s.world.batch(1);
        batch.attach(batch.insert(Number{1}), s.original);
    });
}

TEST_CASE("bulk creation can fail at any point") {
    SECTION("from a generator") {
        check_every_failure([](MidLife& s) {
            s.result = weft::spawn_n(s.world, 3, [&](std::size_t) {
                return std::pair{Number{1}, s.original};
            });
        });
    }
    SECTION("from a template") {
        check_every_failure([](MidLife& s) {
            s.result =
                weft::clone<Fragile>(s.world, *s.world.query().with<Fragile>().ids().begin(), 3);
        });
    }
}

TEST_CASE("removing subtrees can fail at any point") {
    check_every_failure([](MidLife& s) { s.tree.remove_subtrees(s.located); });
}

TEST_CASE("the calls of a relation can fail at any point") {
    SECTION("link") {
        check_every_failure([](MidLife& s) { s.friends.link(s.single, s.single, s.original); });
    }
    SECTION("staged") {
        check_every_failure(
            [](MidLife& s) { s.world.stage().link(s.single, s.single, s.original); });
    }
    SECTION("each") {
        check_every_failure([](MidLife& s) {
            s.friends.each([](Entity a, Entity b, Fragile& link, weft::Stage stage) {
                stage.link(b, a, link);
            });
        });
    }
    SECTION("unlink_if") {
        check_every_failure([](MidLife& s) {
            s.world.trim(); // Or the pools would serve it.
            s.friends.unlink_if([&](Entity a, Entity, const Fragile&) { return a == s.single; });
        });
    }
    SECTION("targets") {
        check_every_failure([](MidLife& s) {
            s.world.trim();
            s.result = s.friends.targets(s.located);
        });
    }
}

TEST_CASE("trim can fail at any point") {
    check_every_failure([](MidLife& s) { s.world.trim(); });
}

TEST_CASE("reserve and trim can fail at any point") {
    check_every_failure([](MidLife& s) { s.world.reserve<Number, Mortal>(500); });
    check_every_failure([](MidLife& s) { s.world.trim(); });
}

TEST_CASE("single calls allocate nothing where there is room") {
    World world = make_world();
    world.reserve<Number, Health>(100);
    const auto live_and_die = [&] {
        const Entity e = world.spawn(Number{}, Health{});
        world.attach(e, Speed{}, Frozen{});
        world.detach<Speed, Frozen>(e);
        world.remove(e);
    };
    live_and_die();
    const long before = total_allocations();
    live_and_die();
    world.edit([&](World& w) {
        for (int i = 0; i < 100; ++i) {
            w.spawn(Number{}, Health{});
        }
    });
    const long after = total_allocations();
    CHECK(after == before);
}

TEST_CASE("a small pass allocates nothing once it has been planned") {
    MidLife scene(10, false);
    const auto run_passes = [&] {
        scene.world.iterate([](Number& n, const Health* h) { n.value += h != nullptr ? 1 : 0; });
        scene.world.iterate_ids(scene.located, [](Number& n) { ++n.value; });
    };
    run_passes();
    const long before = total_allocations();
    run_passes();
    const long after = total_allocations();
    CHECK(after == before);
}

} // namespace test
