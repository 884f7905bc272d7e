#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/ghost.hpp>
#include <weft/hierarchy.hpp>
#include <weft/relation.hpp>
#include <weft/schedule.hpp>
#include <weft/sim/events.hpp>

#include <memory>
#include <thread>

namespace test {

namespace {

using weft::Links;
using weft::Relation;
using Entities = std::vector<Entity>;

struct Knows {
    int weight;
};
struct Near {
    int distance;
};
struct OwnedBy {};
struct Needs {};
struct Brokered {
    Entity broker;
};

static_assert(std::forward_iterator<weft::LinkRange<Knows>::Iterator>);

weft::Builder linking_builder() {
    return builder()
        .relation<Knows>("knows")
        .relation<Near>({.symmetric = true})
        .relation<OwnedBy>({.exclusive = true, .acyclic = true, .remove_with_target = true})
        .relation<Needs>("needs", {.remove_with_target = true});
}

struct Linked {
    explicit Linked(int count = 6, const weft::Builder& from = linking_builder())
        : world(from.build()), e(handles(populate(world, count))) {}

    template <class T>
    Entities others(Entity entity, bool is_from) {
        return world.access([&](Links<T> links) {
            Entities all;
            for (const auto& [other, value] : is_from ? links.from(entity) : links.to(entity)) {
                all.push_back(other);
            }
            return all;
        });
    }
    template <class T>
    Entities from(Entity entity) {
        return others<T>(entity, true);
    }
    template <class T>
    Entities to(Entity entity) {
        return others<T>(entity, false);
    }

    World world;
    Entities e;
    Relation<Knows> knows{world};
    Relation<Near> near{world};
    Relation<OwnedBy> owned{world};
    Relation<Needs> needs{world};
    weft::Stage stage = world.stage();
};

} // namespace

TEST_CASE_METHOD(Linked, "links keep their order at both ends, and their place when replaced") {
    const std::size_t tables = world.stats().tables;
    knows.link(e[0], e[3], {3});
    knows.link(e[0], e[1], {1});
    knows.link(e[2], e[1], {21});
    knows.link(e[0], e[0]);
    knows.link(e[0], e[3], {33});
    CHECK(from<Knows>(e[0]) == Entities{e[3], e[1], e[0]});
    CHECK(to<Knows>(e[1]) == Entities{e[0], e[2]});
    CHECK((knows.size() == 4 && knows.linked(e[0], e[1]) && !knows.linked(e[1], e[0])));
    world.access([&](Links<Knows> links) {
        CHECK((links.find(e[0], e[3])->weight == 33 && links.find(e[3], e[0]) == nullptr));
        CHECK((links.target(e[0]) == e[3] && !links.target(e[1]) && !links.target({})));
    });

    knows.unlink(e[0], e[1]);
    knows.unlink(e[0], e[1]);
    knows.unlink({}, e[1]);
    knows.link(e[0], e[1]);
    CHECK(from<Knows>(e[0]) == Entities{e[3], e[0], e[1]});
    CHECK(to<Knows>(e[1]) == Entities{e[2], e[0]});
    CHECK(world.stats().tables == tables);
}

TEST_CASE_METHOD(Linked, "a dead handle has no links, though another entity has its slot") {
    knows.link(e[0], e[1]);
    needs.link(e[2], e[3]);
    CHECK(world.remove(e[0]) == 1);
    const Entity heir = world.spawn(Number{});
    CHECK(from<Knows>(heir).empty());
    knows.link(heir, e[1]);
    needs.link(e[2], heir);
    CHECK((from<Knows>(e[0]).empty() && !knows.linked(e[0], e[1])));
    knows.unlink(e[0], e[1]);
    CHECK(world.remove(e[0]) == 0);
    CHECK((knows.size() == 1 && world.alive(e[2])));
}

TEST_CASE_METHOD(Linked, "a symmetric link is one link with one value") {
    near.link(e[2], e[1], {5});
    near.link(e[1], e[2], {6});
    near.link(e[1], e[1], {0});
    CHECK(near.size() == 2);
    CHECK((from<Near>(e[1]) == Entities{e[2], e[1]} && to<Near>(e[1]) == from<Near>(e[1])));
    near.each([](Entity, Entity, Near& link) { ++link.distance; });
    world.access([&](Links<Near> links) {
        CHECK(links.find(e[2], e[1]) == links.find(e[1], e[2]));
        CHECK((links.find(e[2], e[1])->distance == 7 && links.find(e[1], e[1])->distance == 1));
    });
    CHECK(world.remove(e[1]) == 1);
    CHECK((near.size() == 0 && from<Near>(e[2]).empty()));
}

TEST_CASE("what a relation refuses names its cause, and changes nothing") {
    const auto build = [](weft::RelationOptions options) {
        return [=] { static_cast<void>(builder().relation<Knows>(options).build()); };
    };
    check_error(build({.exclusive = true, .symmetric = true}), {"Knows", "symmetric"});
    check_error(build({.symmetric = true, .remove_with_target = true}), {"Knows", "symmetric"});
    check_error(build({.acyclic = true}), {"Knows", "needs exclusive"});
    check_error([] { static_cast<void>(linking_builder().relation<Near>().build()); }, {"twice"});
    check_error([] { static_cast<void>(linking_builder().with<Knows>("knows").build()); },
                {"name"});

    Linked s(3, linking_builder().with<weft::Ghost>());
    const Entity ghost = s.world.spawn(weft::Ghost{});
    s.owned.link(s.e[0], s.e[1]);
    s.owned.link(s.e[1], s.e[2]);
    check_error([&] { s.owned.link(s.e[2], s.e[0]); }, {"OwnedBy", "cycle"});
    check_error([&] { s.owned.link(s.e[0], s.e[0]); }, {"cycle"});
    check_error([&] { s.knows.link({}, s.e[0]); }, {"knows", "source is dead"});
    check_error([&] { s.knows.link(s.e[0], s.stage.insert(Number{})); }, {"not been committed"});
    check_error([&] { s.knows.link(ghost, s.e[0]); }, {"source is a ghost"});
    check_error([&] { Relation<Stranger>{s.world}; }, {".relation<test::Stranger>()"});
    check_error([&] { s.stage.link(s.e[0], s.e[1], Health{}); }, {"but as a component"});
    check_error([&] { s.world.iterate([](const Knows&) {}); }, {"take it as Links<"});
    check_error([&] { s.world.iterate([&](Entity x) { s.knows.link(x, x); }); }, {"stage"});
    s.stage.link<Knows>(ghost, s.e[0]);
    check_error([&] { s.world.insert_all(); }, {"commit has finished", "ghost"});
    s.stage.link<OwnedBy>(s.e[2], s.e[0]);
    check_error([&] { s.world.insert_all(); }, {"commit has finished", "cycle"});
    CHECK((s.knows.size() == 0 && s.owned.size() == 2 && s.from<OwnedBy>(s.e[0]).size() == 1));
}

TEST_CASE("a cascade counts its victims, goes round cycles, and its hooks see the links") {
    std::size_t seen = 0;
    Linked s(6, linking_builder().on_remove<Number>(
                    [&](Entity x, Links<Needs> links) { seen += links.from(x).size(); }));
    weft::Removals<Number> removals(s.world);
    s.needs.link(s.e[0], s.e[1]);
    s.needs.link(s.e[1], s.e[2]);
    s.needs.link(s.e[2], s.e[0]);
    s.needs.link(s.e[2], s.e[5]);
    s.owned.link(s.e[3], s.e[1]);
    weft::Hierarchy(s.world).set_parent(s.e[4], s.e[3]);
    const IdSet one = s.world.select({s.e[0]});
    const IdSet all = everyone(s.world);

    weft::Schedule frame(s.world);
    std::vector left{4, 5};
    switch (GENERATE(0, 1, 2, 3, 4)) {
    case 0: CHECK(s.world.remove(s.e[0]) == 4); break;
    case 1: CHECK(s.world.remove(one) == 4); break;
    case 2:
        CHECK(weft::Hierarchy(s.world).remove_subtrees(one) == 5); // With a victim's child.
        left = {5};
        break;
    case 3: s.stage.remove(s.e[0]); break;
    default:
        frame.remove_entities(
            frame.system("first", [](const Number& n) { return n.value == 0; }).capture());
        frame.run(1);
    }
    s.world.insert_all();
    CHECK(sorted(numbers(s.world, all)) == left);
    CHECK((seen == 4 && removals.take().size() == 6 - left.size() && one.empty() &&
           s.needs.size() == 0));
    validate(s.world);
}

TEST_CASE_METHOD(Linked, "a staged removal cascades over the links at its place in the order") {
    owned.link(e[1], e[0]);
    owned.link(e[2], e[0]);
    const Entity fresh = stage.insert(Number{9});
    stage.link<OwnedBy>(e[1], e[5]); // It changes hands in time.
    stage.link<OwnedBy>(fresh, e[2]);
    stage.link<OwnedBy>(e[3], fresh);
    stage.remove(e[0]);
    stage.link<OwnedBy>(e[2], e[5]); // Too late.
    stage.link<OwnedBy>(e[4], e[0]);
    stage.link<OwnedBy>(e[1], e[3]);
    stage.attach(e[3], Health{});
    CHECK(world.insert_all().empty());
    CHECK(sorted(numbers(world)) == std::vector{1, 4, 5});
    CHECK((owned.size() == 1 && owned.linked(e[1], e[5])));
}

TEST_CASE_METHOD(Linked, "a staged removal of a subtree takes the descendants at that point") {
    const weft::Hierarchy tree(world);
    tree.set_parent(e[1], e[0]);
    tree.set_parent(e[2], e[0]);
    const Entity fresh = stage.insert(Number{9});
    stage.set_parent(e[1], {});
    stage.set_parent(fresh, e[2]);
    stage.set_parent(e[0], fresh); // A cycle.
    stage.link<Needs>(e[3], fresh);
    stage.set_parent(e[4], e[3]);
    stage.remove_subtree(e[0]);
    stage.set_parent(e[5], e[2]);
    check_error([&] { world.insert_all(); }, {"commit has finished", "cycle"});
    CHECK(sorted(numbers(world)) == std::vector{1, 5}); // 3 needed one of them, and 4 is its child.
    CHECK(!tree.parent(e[5]));
}

TEST_CASE("passes over links stage and send in one order, however they are split") {
    using Log = weft::Events<int>;
    const auto play = [](weft::Builder from) {
        Linked s(3000, from.resource<Log>());
        s.world.iterate([&](Entity x, const Number& n, weft::Stage stage) {
            stage.link(x, s.e[std::size_t(n.value) * 7 % 3000], Knows{n.value});
            stage.link(s.e[5], x, Knows{n.value});
            stage.link(x, stage.insert(Number{-n.value}), Near{n.value});
        });
        s.world.insert_all();
        s.knows.unlink_if([](Entity, Entity, const Knows& link) { return link.weight % 3 == 0; });
        s.knows.each([](Entity a, Entity b, Knows& link, weft::Stage stage, weft::Sender<Log> log,
                        Links<Near> near) {
            log.send(link.weight += int(near.from(b).size()));
            stage.link(b, a, Near{});
        });
        s.world.insert_all();
        const Log& log = s.world.resource<Log>();
        CHECK(std::size_t(std::ranges::distance(log)) == s.knows.size());
        return std::pair{std::vector(log.begin(), log.end()), s.from<Near>(s.e[5])};
    };
    CHECK(play(linking_builder().shake(3)) == play(linking_builder().threads(1)));
}

TEST_CASE("each shares the links of one entity among the workers") {
    Linked s(2000, linking_builder().threads(2).shake());
    for (const Entity other : s.e) {
        s.knows.link(s.e[0], other);
    }
    std::mutex mutex;
    std::vector<Entity> order;
    s.knows.each([&](Entity, Entity b, const Knows&) {
        const std::lock_guard lock(mutex);
        order.push_back(b);
    });
    CHECK(order != s.e);
    std::ranges::sort(order);
    CHECK(order == s.e);
}

TEST_CASE_METHOD(Linked, "if the closure of unlink_if throws, no link goes and nothing is staged") {
    knows.link(e[0], e[1], {0});
    knows.link(e[0], e[2], {1});
    const auto fails = [](Entity, Entity, const Knows& link, weft::Stage own) {
        own.insert(Number{});
        return link.weight == 0 ? true : throw std::domain_error("planted");
    };
    CHECK_THROWS_AS(knows.unlink_if(fails), std::domain_error);
    CHECK((knows.size() == 2 && world.insert_all().empty()));
    CHECK(knows.unlink_if([n = 0](Entity, Entity, const Knows&) mutable { return ++n == 2; }) == 1);
    CHECK(from<Knows>(e[0]) == Entities{e[1]});
}

TEST_CASE_METHOD(Linked, "what each wrote before it threw shows at both ends") {
    knows.link(e[0], e[1]);
    const auto fails = [](Entity, Entity, Knows& link) {
        link.weight = 7;
        throw std::domain_error("planted");
    };
    CHECK_THROWS_AS(knows.each(fails), std::domain_error);
    CHECK(world.access([&](Links<Knows> l) { return (*l.to(e[1]).begin()).value.weight; }) == 7);
}

TEST_CASE("a search is set algebra, from few entities or many, and from a closure") {
    Linked s(5000);
    for (std::size_t i = 1; i < s.e.size(); ++i) {
        s.stage.link<Knows>(s.e[(i - 1) / 2], s.e[i]);
    }
    s.world.attach(where(s.world, [](int n) { return n % 3 == 0; }), Frozen{});
    s.world.insert_all();
    std::vector<std::size_t> sizes;
    IdSet seen;
    for (IdSet front = s.world.select({s.e[0]}); !front.empty();) {
        sizes.push_back(front.size());
        seen |= front;
        front = s.knows.targets(front) - seen;
    }
    CHECK(sizes ==
          std::vector<std::size_t>{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 905});
    CHECK(s.world.access([&] { return s.knows.sources(seen); }) ==
          where(s.world, [](int n) { return n < 2500; }));
    CHECK(s.knows.targets({}).empty());
    World other = make_world();
    check_error([&] { static_cast<void>(s.knows.targets(populate(other, 1))); }, {"another world"});
}

TEST_CASE("targets does not wait for a pass that has all of the world's threads") {
    Linked s(20'000, linking_builder().threads(2).shake());
    s.knows.link(s.e[0], s.e[1]);
    const IdSet all = everyone(s.world);
    Gate gate;
    JoiningThread other([&] { s.world.iterate([&](const Number&) { gate.pass(); }); });
    gate.await_arrival();
    const IdSet reached = s.knows.targets(all);
    gate.open();
    CHECK(reached.size() == 1);
}

TEST_CASE("values that own memory are moved, and destroyed once") {
    {
        World world = builder().relation<Counted>().relation<std::unique_ptr<int>>().build();
        const Entities e = handles(populate(world, 200));
        const Relation<Counted> counted(world);
        for (const Entity other : e) {
            counted.link(e[0], other, Counted(1));
            world.stage().link(other, e[1], Counted(2));
            world.stage().link(other, other, std::make_unique<int>(3));
        }
        world.stage().link({}, e[0], Counted());
        world.insert_all();
        CHECK(Counted::living == 399);
        world.remove(e[0]);
        world.trim();
        CHECK(Counted::living == 199);
        CHECK(world.access([&](Links<std::unique_ptr<int>> l) { return **l.find(e[9], e[9]); }) ==
              3);
        world.stage().link(e[2], e[3], Counted());
    }
    CHECK(Counted::living == 0);
}

TEST_CASE("a commit settles the declared handles in the values of links") {
    Linked s(2, linking_builder().relation<Brokered>().refs(&Brokered::broker));
    const Relation<Brokered> deals(s.world);
    const Entity broker = s.stage.insert(Number{});
    switch (GENERATE(0, 1, 2)) {
    case 0: deals.link(s.e[0], s.e[1], {broker}); break;
    case 1: s.stage.link(s.e[0], s.e[1], Brokered{broker}); break;
    default:
        deals.link(s.e[0], s.e[1]);
        deals.each([&](Entity, Entity, Brokered& deal) { deal.broker = broker; });
    }
    const Entity real = *s.world.insert_all().begin();
    CHECK(s.world.access([&](Links<Brokered> l) { return l.find(s.e[0], s.e[1])->broker; }) ==
          real);
}

TEST_CASE("memory follows the links") {
    Linked s(200'000);
    s.world.trim();
    const std::size_t before = s.world.stats().bytes;
    s.knows.link(s.e[199'999], s.e[100'000]);
    CHECK(s.world.stats().bytes - before < s.e.size());

    s.world.iterate([&](Entity x, const Number& n) {
        for (std::size_t i = 0; i < 10 && n.value < 20'000; ++i) {
            s.stage.link<Knows>(x, s.e[(std::size_t(n.value) * 31 + i * 977) % 20'000]);
        }
    });
    s.world.insert_all();
    s.world.trim();
    CHECK(s.world.stats().bytes - before < 22 * s.knows.size());
    s.knows.unlink_if([](Entity, Entity, const Knows&) { return true; });
    s.world.trim();
    CHECK(s.world.stats().bytes < before + 1000);
}

TEST_CASE("a long chain cascades, and a hub loses its links one by one") {
    constexpr std::size_t count = 100'000;
    Linked s{int(count)};
    const bool is_staged = GENERATE(false, true);
    for (std::size_t i = 1; i < count; ++i) {
        if (is_staged) {
            s.stage.link<OwnedBy>(s.e[i], s.e[i - 1]);
        } else {
            s.owned.link(s.e[i], s.e[i - 1]);
        }
        if (is_staged) {
            s.stage.link<Near>(s.e[0], s.e[i]);
        } else {
            s.near.link(s.e[0], s.e[i]);
        }
    }
    s.world.insert_all();
    std::size_t in_order = 0;
    for (std::size_t i = 1; i < count; ++i) {
        const Entity first = s.world.access([&](Links<Near> l) { return l.target(s.e[0]); });
        in_order += first == s.e[i] ? 1U : 0U;
        s.near.unlink(first, s.e[0]);
    }
    CHECK(in_order == count - 1);
    if (is_staged) {
        s.stage.remove(s.e[0]);
    } else {
        s.world.remove(s.e[0]);
    }
    s.world.insert_all();
    CHECK(s.world.size() == 0);
    validate(s.world);
}

} // namespace test
