// The container, and the headers beside it, as a program for release 0.1.0 uses them.

#include <weft/builder.hpp>
#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/entity.hpp>
#include <weft/error.hpp>
#include <weft/get_or_create.hpp>
#include <weft/ghost.hpp>
#include <weft/hierarchy.hpp>
#include <weft/id_set.hpp>
#include <weft/key.hpp>
#include <weft/limits.hpp>
#include <weft/lookup.hpp>
#include <weft/query.hpp>
#include <weft/resource.hpp>
#include <weft/stage.hpp>
#include <weft/stats.hpp>
#include <weft/stored.hpp>
#include <weft/time.hpp>
#include <weft/view.hpp>
#include <weft/weft.hpp>
#include <weft/world.hpp>

#include "check.hpp"
#include "everyday_names.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <list>
#include <memory>
#include <memory_resource>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <sstream>
#include <stdexcept>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

namespace {

using weft::Entity;
using weft::IdSet;
using Entities = std::vector<Entity>;
using Ints = std::vector<int>;

struct Pos {
    int x;
};
struct Vel {
    int x;
};
struct Frozen {};
struct Label {
    std::string text;
};
struct Owned {
    std::unique_ptr<int> value;
};
struct Score {
    int points = 0;
};
struct Unregistered {
    int x;
};

weft::Builder usual_types() {
    weft::Builder builder;
    builder.with<Pos>("pos").with<Vel>("vel").with<Frozen>("frozen").with<Label>().with<Owned>();
    builder.resource(Score{10});
    return builder;
}

/// Six entities in one table, with a Pos of 0 to 5 and a Vel of 1.
struct Six {
    explicit Six(const weft::Builder& builder = usual_types()) : world(builder.build()) {
        for (int x = 0; x < 6; ++x) {
            e.push_back(world.spawn(Pos{x}, Vel{1}));
        }
    }

    [[nodiscard]] Ints places() const {
        Ints all;
        for (const Entity entity : e) {
            all.push_back(world.get<Pos>(entity).x);
        }
        return all;
    }

    weft::World world;
    Entities e;
};

template <class T>
std::string printed(const T& value) {
    std::ostringstream out;
    out << value;
    return out.str();
}

int place_of(const Pos& pos) {
    return pos.x;
}

void step_right(Pos& pos) noexcept {
    ++pos.x;
}

void limits_and_errors() {
    CHECK_TYPE(weft::max_types, const std::size_t);
    CHECK_TYPE(weft::max_entities, const std::size_t);
    CHECK_TYPE(weft::max_generations, const std::uint32_t);
    CHECK_TYPE(weft::max_threads, const int);
    static_assert(weft::max_types >= 512 && weft::max_entities >= 0xffff'ffff);
    static_assert(weft::max_generations >= 0x7fff'ffff && weft::max_threads >= 4096);

    struct OwnError : weft::Error {
        using weft::Error::Error;
    };
    weft::Error error("first");
    const weft::Error copy = error;
    error = weft::Error(std::string("second"));
    const std::runtime_error& base = error;
    CHECK(std::string(copy.what()) == "first" && std::string(base.what()) == "second");
    CHECK(release::throws([] { throw OwnError("own"); }));
}

void handles() {
    constexpr Entity null;
    constexpr Entity seven = Entity::from_bits(7);
    static_assert(!null && null.bits() == 0 && static_cast<bool>(seven) && seven.bits() == 7);
    static_assert(null == Entity{} && null != seven && null < seven && null <= seven);
    static_assert(seven > null && seven >= null && std::is_lt(null <=> seven));
    static_assert(noexcept(seven.bits())&& noexcept(Entity::from_bits(7)));
    static_assert(sizeof(Entity) == 8 && std::is_trivially_copyable_v<Entity>);
    CHECK_TYPE(seven.bits(), std::uint64_t);
    CHECK_TYPE(null <=> seven, std::strong_ordering);

    const Six six;
    CHECK(Entity::from_bits(six.e[1].bits()) == six.e[1]);
    CHECK(std::hash<Entity>{}(six.e[1]) != std::hash<Entity>{}(six.e[2]));
    CHECK(std::unordered_set<Entity>(six.e.begin(), six.e.end()).size() == 6);
    CHECK(printed(null) == "null" && printed(six.e[2]) == "2v1");
    CHECK(printed(six.world.insert(Pos{})).starts_with("provisional "));
}

void aggregates() {
    static_assert(weft::Time{}.dt == 0 && weft::Time{}.elapsed == 0 && weft::Time{}.tick == 0 &&
                  weft::Time{}.fraction == 0);
    const weft::Time time{.dt = 1, .elapsed = 2, .tick = 3, .fraction = 0.5};
    const auto [dt, elapsed, tick, fraction] = time;
    CHECK(dt == 1 && elapsed == 2 && tick == 3 && fraction == 0.5);
    CHECK(time == weft::Time{1, 2, 3, 0.5} && time != weft::Time{});
    CHECK_TYPE(time.tick, std::uint64_t);
    CHECK(weft::Builder().build().resource<weft::Time>() == weft::Time{});

    const weft::Stats stats{.tables = 2, .entities = 20, .bytes = 4096};
    const auto [tables, entities, bytes] = stats;
    CHECK(tables == 2 && entities == 20 && bytes == 4096);
    CHECK(stats == weft::Stats{2, 20, 4096} && stats != weft::Stats{});
    CHECK(printed(stats) == "entities=20 tables=2 bytes=4096");

    const weft::Ghost ghost{.original = Entity::from_bits(7), .owner = 3};
    const auto [original, owner] = ghost;
    CHECK(original.bits() == 7 && owner == 3);
    CHECK(weft::Ghost{original, 4}.owner == 4 && weft::Ghost{}.owner == 0);
    CHECK_TYPE(ghost.owner, std::int64_t);
}

void keys() {
    constexpr weft::Key none;
    static_assert(none.empty() && none == weft::Key{}&& noexcept(none.empty()));

    const weft::World world = usual_types().build();
    const weft::Key pos = world.get_key_for<Pos>();
    const weft::Key frozen = world.get_key_for<Frozen>();
    const weft::Key both = world.get_key_for<Frozen, Pos>();
    CHECK(world.get_key_for<>() == none && !pos.empty() && pos != frozen);
    CHECK(pos + frozen == both && both - pos == frozen && pos + none == pos);
    weft::Key key = pos;
    CHECK(&(key += frozen) == &key && key == both);
    CHECK(&(key -= pos) == &key && key == frozen);
    key = both;
    CHECK(printed(key) == "Key{0, 2}" && weft::type_names(world, frozen).starts_with("frozen"));
    const weft::World numbers = weft::Builder().with<int>().with<float>().build();
    CHECK(weft::type_names(numbers, numbers.get_key_for<float, int>()) == "int, float");

    const weft::World other = usual_types().build();
    CHECK_THROWS(pos + other.get_key_for<Pos>());
    CHECK_THROWS(type_names(other, pos));
    CHECK_THROWS(world.get_key_for<Unregistered>());
}

class CountingMemory : public std::pmr::memory_resource {
public:
    std::size_t held = 0;

private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        held += bytes;
        return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    }
    void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
        held -= bytes;
        std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }
};

template <int N>
struct Setting {
    int value = N;
};

void builders() {
    const Setting<2> constant{20};
    Setting<6> variable{60};
    weft::Builder builder;
    weft::Builder& same = builder.with<Pos>("pos", weft::plain)
                              .with<Label>(std::string("label"), weft::transient)
                              .with<Frozen>("frozen", weft::plain)
                              .resource<Setting<1>>()
                              .resource(constant)
                              .resource(Setting<3>{30})
                              .resource<Setting<4>>("four", weft::plain)
                              .resource(Setting<5>{50}, "five", weft::transient)
                              .resource(variable, "six", weft::plain)
                              .resource<Setting<7>>({70})
                              .resource<std::atomic<int>>()
                              .threads(2)
                              .shake()
                              .shake(7);
    CHECK(&same == &builder);

    weft::Builder copy = builder;
    copy = builder;
    weft::Builder moved = std::move(copy);
    copy = std::move(moved);
    weft::World world = copy.resource(Owned{std::make_unique<int>(8)}).build();
    CHECK(world.resource<Setting<1>>().value == 1 && world.resource<Setting<2>>().value == 20);
    CHECK(world.resource<Setting<3>>().value == 30 && world.resource<Setting<4>>().value == 4);
    CHECK(world.resource<Setting<5>>().value == 50 && world.resource<Setting<6>>().value == 60);
    CHECK(world.resource<Setting<7>>().value == 70 && *world.resource<Owned>().value == 8);
    CHECK(world.resource<std::atomic<int>>() == 0);
    CHECK(std::as_const(builder).build().resource<Setting<3>>().value == 30);

    CHECK_THROWS(weft::Builder().with<Pos>().with<Pos>().build());
    CHECK_THROWS(weft::Builder().with<Pos>("a").with<Vel>("a").build());
    CHECK_THROWS(weft::Builder().with<Pos>("").build());
    CHECK_THROWS(weft::Builder().track<Pos>().build());
    CHECK_THROWS(weft::Builder().threads(0));
    CHECK_THROWS(weft::Builder().threads(weft::max_threads + 1));

    CountingMemory memory;
    {
        const Six six(usual_types().memory(memory));
        CHECK(memory.held > 0);
    }
    CHECK(memory.held == 0);
}

void unusual_components() {
    struct Counted {
        explicit Counted(int& total) : destroyed(&total) {}
        Counted(Counted&& other) noexcept : destroyed(std::exchange(other.destroyed, nullptr)) {}
        ~Counted() {
            if (destroyed != nullptr) {
                ++*destroyed;
            }
        }
        int* destroyed;
    };
    struct alignas(128) Aligned {
        std::array<int, 32> values;
    };

    int destroyed = 0;
    weft::Builder().manual_cleanup<Counted>().build().spawn(Counted(destroyed));
    CHECK(destroyed == 0);
    weft::Builder().with<Counted>().build().spawn(Counted(destroyed));
    CHECK(destroyed == 1);

    weft::World world = weft::Builder().with<Aligned>().with<int>().with<std::string>().build();
    const Entity entity = world.spawn(Aligned{}, 4, std::string("text"));
    CHECK(reinterpret_cast<std::uintptr_t>(&world.get<Aligned>(entity)) % 128 == 0);
    CHECK(world.get<int>(entity) == 4 && world.get<std::string>(entity) == "text");
}

void structural_calls() {
    Six six;
    weft::World& world = six.world;
    const weft::World& reader = world;
    const Entities& e = six.e;

    const Label label{"kept"};
    const Entity bare = world.spawn();
    const Entity full = world.spawn(label, Owned{std::make_unique<int>(3)}, Frozen{});
    const Entity braced = world.spawn<Pos, Vel>({8}, {9});
    CHECK(reader.alive(bare) && !reader.has<Pos>(bare) && reader.has<const Frozen>(full));
    CHECK(reader.get<Label>(full).text == "kept" && reader.get<Vel>(braced).x == 9);
    CHECK(reader.size() == 9 && reader.stats().entities == 9 && reader.stats().tables == 3);

    CHECK_TYPE(world.get<Pos>(bare), Pos&);
    CHECK_TYPE(world.get<const Pos>(bare), const Pos&);
    CHECK_TYPE(reader.get<Pos>(bare), const Pos&);
    CHECK_TYPE(world.try_get<Pos>(bare), Pos*);
    CHECK_TYPE(reader.try_get<Pos>(bare), const Pos*);
    CHECK_TYPE(world.resource<Score>(), Score&);
    CHECK_TYPE(reader.resource<Score>(), const Score&);
    world.get<Pos>(braced).x = 18;
    ++world.try_get<Pos>(braced)->x;
    CHECK(world.get<const Pos>(braced).x == 19 && reader.get<const Pos>(braced).x == 19);
    CHECK(world.try_get<const Pos>(braced) == reader.try_get<const Pos>(braced));
    CHECK(world.try_get<Pos>(bare) == nullptr && reader.try_get<Pos>(Entity{}) == nullptr);
    CHECK_THROWS(world.get<Pos>(bare));
    ++world.resource<Score>().points;
    CHECK(reader.resource<Score>().points == 11 && world.resource<const Score>().points == 11);
    CHECK(reader.resource<const Score>().points == 11);
    CHECK_THROWS(world.resource<Unregistered>());

    world.attach(bare, Pos{1});
    world.attach<Pos>(bare, {2});
    world.attach(bare, Owned{std::make_unique<int>(4)});
    world.attach(world.select({e[0], e[1]}), label);
    world.attach<Vel>(world.select({e[0], bare}), {5});
    CHECK(world.get<Pos>(bare).x == 2 && world.get<Label>(e[1]).text == "kept");
    CHECK(world.get<Vel>(e[0]).x == 5 && world.get<Vel>(bare).x == 5);
    world.detach<Pos>(bare);
    world.detach<Label>(world.select({e[1], e[2]}));
    CHECK(!world.has<Pos>(bare) && world.has<Label>(e[0]) && !world.has<Label>(e[1]));

    const std::optional<Owned> taken = world.extract<Owned>(full);
    CHECK(taken && *taken->value == 3 && !world.extract<Owned>(full));
    CHECK(world.extract<Frozen>(full).has_value());

    CHECK_TYPE(weft::get_or_create<Pos>(world, full), Pos&);
    CHECK(weft::get_or_create<Pos>(world, full).x == 0);
    CHECK(weft::get_or_create(world, full, Pos{7}).x == 0);
    CHECK(weft::get_or_create<Vel>(world, full, {7}).x == 7);

    CHECK_TYPE(world.remove(full), std::size_t);
    CHECK(world.remove(full) == 1);
    CHECK(world.remove(full) == 0 && !world.alive(full));
    CHECK_THROWS(world.attach(full, Pos{}));
    CHECK(world.remove(world.select({bare, e[0]})) == 2);
    world.shrink();
    CHECK(world.stats().tables == 1 && world.size() == 6);
    CHECK_THROWS(world.spawn(Unregistered{}));

    static_assert(std::is_nothrow_move_constructible_v<weft::World>);
    static_assert(std::is_nothrow_move_assignable_v<weft::World>);
    const weft::Query query = world.query();
    weft::World moved = std::move(six.world);
    CHECK_THROWS(reader.size());
    world = std::move(moved);
    CHECK(world.size() == 6 && query.count() == 6);
}

void staging() {
    Six six;
    weft::World& world = six.world;
    const Entities& e = six.e;

    Label label{"copied"};
    const Pos pos{7};
    const Entity first = std::as_const(world).insert(label, pos, Frozen{});
    const Entity bare = world.insert();
    const Entity braced = world.insert<Pos, Vel>({1}, {2});
    const weft::Stage stage = std::as_const(world).stage();
    const weft::Stage copy = stage;
    const Entity second = copy.insert(Owned{std::make_unique<int>(3)});
    const Entity doomed = stage.insert<Vel>({1});
    stage.attach(second, label);
    stage.attach(second, pos);
    stage.attach<Vel>(second, {4});
    stage.attach<Label>(e[0], label);
    stage.attach<Pos>(e[0], pos);
    stage.attach(e[1], Owned{std::make_unique<int>(5)});
    stage.detach<Vel>(e[2]);
    stage.remove(e[3]);
    stage.remove(doomed);
    stage.attach(e[3], Frozen{});
    stage.set_parent(second, first);
    CHECK_THROWS(stage.insert(Unregistered{}));
    CHECK(world.size() == 6 && !world.alive(first) && !world.resolve(first));

    const IdSet added = world.insert_all();
    const Entity real = std::as_const(world).resolve(second);
    CHECK(added ==
          world.select({world.resolve(first), world.resolve(bare), world.resolve(braced), real}));
    CHECK(added.size() == 4 && label.text == "copied" && world.get<Label>(real).text == "copied");
    CHECK(world.get<Pos>(real).x == 7 && world.get<Vel>(real).x == 4);
    CHECK(world.has<Label>(e[0]) && world.get<Pos>(e[0]).x == 7);
    CHECK(*world.get<Owned>(e[1]).value == 5 && !world.has<Vel>(e[2]) && !world.alive(e[3]));
    CHECK(weft::Hierarchy(world).parent(real) == world.resolve(first));
    CHECK(world.insert_all().empty() && world.resolve(second) == real);
}

void batches() {
    static_assert(std::is_nothrow_move_constructible_v<weft::Batch>);
    static_assert(std::is_nothrow_move_assignable_v<weft::Batch>);
    Six six;
    weft::World& world = six.world;
    {
        weft::Batch batch = std::as_const(world).batch(9);
        batch.insert(Pos{9});
        CHECK(world.insert_all().empty());
        weft::Batch moved = std::move(batch);
        CHECK_THROWS(batch.insert(Pos{})); // NOLINT(bugprone-use-after-move)
        moved = world.batch(2);
        const weft::Stage& base = moved;
        const weft::Stage copy = moved;
        const Entity newborn = base.insert(Pos{0});
        copy.attach(newborn, Pos{2});
        moved.attach(six.e[0], Frozen{});
        moved.detach<Vel>(six.e[1]);
        moved.remove(six.e[2]);
        moved.set_parent(six.e[3], six.e[4]);
    }
    CHECK(release::throws<std::logic_error>([&] {
        const auto dropped = world.batch(1);
        dropped.insert(Pos{1});
        throw std::logic_error("dropped");
    }));
    world.insert(Pos{100});
    const IdSet added = world.insert_all();
    CHECK(world.query().in(added).collect(place_of) == Ints{100, 2, 9});
    CHECK(world.has<Frozen>(six.e[0]) && !world.has<Vel>(six.e[1]) && !world.alive(six.e[2]));
    CHECK(weft::Hierarchy(world).parent(six.e[3]) == six.e[4]);
}

void references() {
    struct Kin {
        Entity mother;
        std::array<Entity, 2> twins;
        Entities friends;
        Entity rivals[1]; // NOLINT(modernize-avoid-c-arrays)
    };
    struct Leash {
        Entity holder;
    };
    struct Dog : Leash {};
    weft::World world = usual_types()
                            .with<Kin>()
                            .with<Leash>()
                            .with<Dog>()
                            .refs(&Kin::mother, &Kin::twins, &Kin::friends)
                            .refs(&Kin::rivals)
                            .refs<Leash>(&Leash::holder)
                            .refs<Dog>(&Dog::holder)
                            .build();
    const Entity old = world.spawn(Pos{});
    const Entity young = world.insert(Pos{});
    const Entity child = world.insert(Kin{young, {old, young}, {young}, {young}}, Dog{{young}});
    world.stage().attach(old, Leash{young});
    world.insert_all();
    const Entity real = world.resolve(young);
    const Kin& kin = world.get<Kin>(world.resolve(child));
    CHECK(world.alive(real) && kin.mother == real && kin.twins == std::array{old, real});
    CHECK(kin.friends == Entities{real} && kin.rivals[0] == real);
    CHECK(world.get<Dog>(world.resolve(child)).holder == real);
    CHECK(world.get<Leash>(old).holder == real);
}

void sets() {
    static_assert(std::forward_iterator<IdSet::Iterator> && std::ranges::forward_range<IdSet>);
    static_assert(std::is_same_v<IdSet::value_type, Entity>);
    static_assert(std::is_same_v<IdSet::iterator, IdSet::Iterator>);
    static_assert(std::is_same_v<IdSet::const_iterator, IdSet::Iterator>);
    static_assert(std::is_same_v<IdSet::Iterator::iterator_category, std::forward_iterator_tag>);
    static_assert(std::is_same_v<IdSet::Iterator::value_type, Entity>);
    static_assert(std::is_same_v<IdSet::Iterator::difference_type, std::ptrdiff_t>);
    static_assert(std::is_same_v<IdSet::Iterator::pointer, const Entity*>);
    static_assert(std::is_same_v<IdSet::Iterator::reference, const Entity&>);

    Six six;
    const weft::World& world = six.world;
    const Entities& e = six.e;
    const IdSet a = world.select({e[1], e[0], e[1], Entity{}});
    const IdSet b = world.select(std::array{e[1], e[2]});
    const IdSet c = world.select(std::list{e[1], e[3]});
    const IdSet all = world.select(e);
    CHECK(all.size() == 6 && world.select(std::span(e)) == all && world.select(all) == all);
    CHECK(world.select(std::set<Entity>(e.begin(), e.end())) == all && world.select({}).empty());
    CHECK(a.size() == 2 && !a.empty() && a.contains(e[0]) && !a.contains(e[2]) && a != b);
    CHECK(IdSet{}.empty() && printed(a) == "{" + printed(e[0]) + ", " + printed(e[1]) + "}");

    CHECK((a | b) == world.select({e[0], e[1], e[2]}) && (a & b) == world.select({e[1]}));
    CHECK(a - b == world.select({e[0]}));
    CHECK(IdSet::from_union(a, b) == (a | b) && IdSet::from_union(a, b, c, a).size() == 4);
    CHECK(IdSet::from_intersection(a, b) == (a & b));
    CHECK(IdSet::from_intersection(a, all, c, all) == world.select({e[1]}));
    IdSet set = a;
    CHECK(&(set |= b) == &set && set.size() == 3);
    CHECK(&(set &= b) == &set && set == b);
    CHECK(&(set -= a) == &set && set == world.select({e[2]}));
    set = all;
    IdSet moved = std::move(set);
    set = std::move(moved);

    IdSet::Iterator at;
    at = a.begin();
    const IdSet::const_iterator start = at++;
    CHECK(*start == e[0] && at->bits() == e[1].bits() && at != start && start == a.begin());
    CHECK(++at == a.end() && Entities(set.begin(), set.end()) == e);

    for (const Entity entity : a) {
        six.world.remove(entity);
    }
    six.world.attach(e[2], Frozen{});
    six.world.spawn(Pos{}, Vel{});
    CHECK(a.empty() && set.size() == 4 && b == world.select({e[2]}));
    Six other;
    CHECK_THROWS(set | other.world.query().ids());
}

void passes() {
    Six six;
    weft::World& world = six.world;
    const Entities& e = six.e;
    const weft::Key pos = world.get_key_for<Pos>();
    const weft::Key frozen = world.get_key_for<Frozen>();
    const IdSet ends = world.select({e[0], e[5]});
    world.attach(e[5], Frozen{});

    struct Double {
        void operator()(Pos& p) const noexcept { p.x *= 2; }
    };
    const auto move = [](Pos& p, const Vel& v) { p.x += v.x; };
    CHECK_TYPE(world.iterate(move), void);
    world.iterate(move);
    world.iterate(pos, frozen, step_right);
    world.iterate_ids(ends, &step_right);
    world.iterate_ids(pos, frozen, ends, Double{});
    world.iterate(pos + frozen, {}, std::function<void(Pos&)>(step_right));
    CHECK(six.places() == Ints{6, 3, 4, 5, 6, 8});
    CHECK_THROWS(world.iterate(pos, {}, move));

    const IdSet high = world.iterate([](const Pos& p) { return p.x > 5; });
    CHECK(high == world.select({e[0], e[4], e[5]}));
    const std::array<IdSet, 2> pair = world.iterate(pos, {}, [](const Pos& p, const Frozen* tag) {
        return std::pair{p.x == 3, tag != nullptr};
    });
    CHECK(pair[0] == world.select({e[1]}) && pair[1] == world.select({e[5]}));
    const auto [none, first, both] = world.iterate_ids(ends, [&](const Entity& entity) {
        return std::tuple{false, entity == e[0], true};
    });
    CHECK(none.empty() && first == world.select({e[0]}) && both == ends);
    const auto [tagged] =
        world.iterate_ids(frozen, {}, ends, [](const Frozen&) { return std::array{true}; });
    CHECK(tagged == pair[1]);
    CHECK(world.iterate([] { return true; }).size() == 6);

    world.detach<Vel>(e[1]);
    world.iterate([&](Entity entity, Vel* v, weft::View<const Pos> view,
                      weft::Res<const Score> score, weft::Stage stage) {
        if (v != nullptr) {
            v->x = view.get<Pos>(entity).x + score->points;
        } else {
            stage.attach(entity, Vel{(*score).points});
            world.insert(Frozen{});
            CHECK(world.alive(entity) && !ends.contains(entity));
            CHECK_THROWS(world.insert_all());
        }
    });
    CHECK(world.insert_all().size() == 1);
    CHECK(world.get<Vel>(e[0]).x == 16 && world.get<Vel>(e[1]).x == 10);

    CHECK(release::throws<std::logic_error>([&] {
        world.iterate([](const weft::Stage& stage) {
            stage.insert(Pos{});
            throw std::logic_error("dropped");
        });
    }));
    CHECK(world.insert_all().empty());
}

void views_and_resources() {
    Six six;
    const Entities& e = six.e;
    const int points = six.world.access([&](weft::View<Pos, const Vel, const Label> view,
                                            weft::Res<Score> score, weft::Stage stage) {
        CHECK_TYPE(view.get<Pos>(e[0]), Pos&);
        CHECK_TYPE(view.get<const Pos>(e[0]), const Pos&);
        CHECK_TYPE(view.get<Vel>(e[0]), const Vel&);
        CHECK_TYPE(view.try_get<Pos>(e[0]), Pos*);
        CHECK_TYPE(view.try_get<Vel>(e[0]), const Vel*);
        CHECK_TYPE(*score, Score&);
        const auto copy = view;
        view = copy;
        view.get<Pos>(e[0]).x = 10;
        copy.try_get<Pos>(e[1])->x = view.get<const Pos>(e[0]).x + view.get<Vel>(e[1]).x;
        CHECK(view.try_get<Label>(e[0]) == nullptr && view.try_get<const Pos>(Entity{}) == nullptr);
        CHECK_THROWS(view.get<const Label>(e[0]));

        view.each(step_right);
        view.each(
            [&, turn = std::size_t{0}](Entity entity, const Vel& v, const Label* label) mutable {
                CHECK(entity == e[turn++] && label == nullptr);
                score->points += v.x;
            });
        stage.remove(e[5]);
        const weft::Res<Score> same = score;
        score = same;
        return ++(*score).points;
    });
    CHECK(points == 17 && six.places() == Ints{11, 12, 3, 4, 5, 6});

    six.world.insert_all();
    six.world.access([&](const weft::View<const Pos>& view, const weft::Res<const Score>& score) {
        CHECK_TYPE(*score, const Score&);
        CHECK(view.try_get<Pos>(e[5]) == nullptr && score->points == 17);
    });
    CHECK(six.world.access([n = 1]() mutable { return ++n; }) == 2);
    CHECK(six.world.access(+[](weft::Res<const weft::Time> time) { return time->tick; }) == 0);
}

// A function that takes either kind of query, without naming the type of the template's parameter.
template <auto How>
void either_query(const weft::BasicQuery<How>& all, const Six& six) {
    const weft::World& world = six.world;
    const Entities& e = six.e;
    CHECK_TYPE(all.template with<Pos>(), weft::BasicQuery<How>);
    CHECK(all.count() == 6 && all.ids() == world.select(e) && all.with_ghosts().count() == 6);
    CHECK(all.template with<const Pos, Frozen>().ids() == world.select({e[5]}));
    CHECK(all.template without<const Frozen, Label>().count() == 5);
    CHECK(all.with(world.get_key_for<Frozen>()).count() == 1);
    CHECK(all.without(world.get_key_for<Frozen>()).count() == 5);
    CHECK(all.in(world.select({e[0], e[1]})).in(world.select({e[1], e[2]})).count() == 1);
    CHECK(all.each([](const Pos& p) { return p.x == 2; }) == world.select({e[2]}));

    CHECK(all.collect(place_of) == Ints{0, 1, 2, 3, 4, 5});
    Ints reused(9, 9);
    all.template with<Frozen>().collect_into(reused, place_of);
    CHECK(reused == Ints{5} && all.reduce(100, place_of, std::plus{}) == 115);
    CHECK(all.serial().count() == 6);
    CHECK(all.sorted_by([](const Pos& p) { return p.x % 2; }).collect(place_of) ==
          Ints{0, 2, 4, 1, 3, 5});

    std::atomic<std::size_t> rows = 0;
    all.spans([&](std::span<const Entity> handles, std::span<const Pos> places,
                  std::span<Vel> speeds, weft::Res<const Score> score) {
        CHECK(handles.size() == places.size() && handles.size() == speeds.size());
        CHECK(handles[0] == e[static_cast<std::size_t>(places[0].x)]);
        std::fill(speeds.begin(), speeds.end(), Vel{score->points});
        rows += handles.size();
    });
    CHECK(rows == 6 && world.get<Vel>(e[3]).x == 10);
}

void queries() {
    Six six;
    weft::World& world = six.world;
    world.attach(six.e[5], Frozen{});
    const weft::Query all = world.query();
    const weft::SerialQuery serial = all.serial();
    CHECK_TYPE(all.sorted_by(place_of), weft::SerialQuery);
    either_query(all, six);
    either_query(serial, six);

    weft::Query query = all;
    query = query.with<Frozen>();
    weft::Query moved = std::move(query);
    query = moved;
    CHECK(query.count() == 1 && all.count() == 6);

    struct NoDefault {
        explicit NoDefault(int value) : x(value) {}
        int x;
    };
    CHECK(query.collect([](const Pos& p) { return NoDefault(p.x); })[0].x == 5);
    CHECK(query.collect([](const Pos& p) { return p.x == 5; }) == std::vector{true});
    CHECK(*query.collect([](const Pos& p) { return std::make_unique<int>(p.x); })[0] == 5);
    CHECK(all.reduce(
              0.5, [](const Pos& p) { return p.x / 2.0; }, std::plus{}) == 8);
    CHECK(all.reduce<double>(0.5, place_of, std::plus<double>{}) == 15.5);
    const auto digit = [](const Pos& p) { return std::to_string(p.x); };
    CHECK(all.reduce(std::string(">"), digit, std::plus{}) == ">012345");

    const auto backwards = [](Entity, const Pos& p) { return std::pair{-p.x, std::string()}; };
    all.sorted_by(backwards).each(
        [turn = 0](Pos& p, weft::View<Pos>, weft::Res<Score> score) mutable {
            p.x = turn++;
            ++score->points;
        });
    CHECK(six.places() == Ints{5, 4, 3, 2, 1, 0} && world.resource<Score>().points == 16);

    const weft::Query orphan = usual_types().build().query();
    CHECK_THROWS(orphan.count());
}

void hooks() {
    Ints log;
    {
        weft::World world =
            usual_types()
                .on_add<Pos>([&](Entity, Pos& p, const Vel* v, weft::Res<Score> score) {
                    log.push_back(++p.x + (v != nullptr ? v->x : 0));
                    ++score->points;
                })
                .on_add<Vel>(step_right)
                .on_remove<Pos>([&](const Pos& p) { log.push_back(-p.x); })
                .on_remove<Frozen>([](Entity entity, weft::View<Pos> view, weft::Stage stage) {
                    stage.insert(view.get<Pos>(entity));
                })
                .build();
        const Entity entity = world.spawn(Pos{0}, Frozen{});
        world.attach(entity, Pos{5});
        world.attach(entity, Vel{1});
        CHECK(log == Ints{1} && world.get<Pos>(entity).x == 6);
        world.remove(entity);
        CHECK(log == Ints{1, -6} && world.size() == 0);
        CHECK(world.insert_all().size() == 1 && world.resource<Score>().points == 12);
    }
    CHECK(log == Ints{1, -6, 7, -7});
}

void change_readers() {
    static_assert(std::is_nothrow_move_constructible_v<weft::Changes<Pos>>);
    static_assert(std::is_nothrow_move_assignable_v<weft::Changes<Pos>>);
    static_assert(std::is_nothrow_move_constructible_v<weft::Removals<Pos>>);
    static_assert(std::is_nothrow_move_assignable_v<weft::Removals<Pos>>);
    Six six(usual_types().track<Pos>());
    weft::World& world = six.world;
    const Entities& e = six.e;
    world.attach(e[5], Frozen{});
    CHECK_THROWS(weft::Changes<Vel>(world));

    weft::Changes<Pos> changes(std::as_const(world));
    CHECK(changes.take() == world.select(e));
    CHECK(world.get<const Pos>(e[0]).x == 0 && changes.take().empty());
    world.get<Pos>(e[5]).x = 9;
    weft::Changes<Pos> copy = changes;
    weft::Changes<Pos> assigned(world);
    assigned = changes;
    weft::Changes<Pos> moved = std::move(changes);
    CHECK_THROWS(changes.take()); // NOLINT(bugprone-use-after-move)
    changes = std::move(moved);
    const IdSet last = world.select({e[5]});
    CHECK(changes.take() == last && copy.take() == last && assigned.take() == last);

    weft::Removals<Vel> removals(world);
    world.detach<Vel>(e[3]);
    world.remove(e[1]);
    weft::Removals<Vel> taken_over = std::move(removals);
    CHECK_THROWS(removals.take()); // NOLINT(bugprone-use-after-move)
    removals = std::move(taken_over);
    CHECK(removals.take() == Entities{e[3], e[1]});
    CHECK(removals.take().empty());
}

void hierarchy() {
    Six six;
    const Entities& e = six.e;
    weft::Hierarchy first(six.world);
    const weft::Hierarchy tree = first;
    first = tree;
    tree.set_parent(e[3], e[1]);
    tree.set_parent(e[2], e[1]);
    tree.set_parent(e[0], e[2]);
    tree.set_parent(e[4], e[0]);
    first.set_parent(e[4], {});
    CHECK_THROWS(tree.set_parent(e[1], e[0]));
    CHECK(tree.parent(e[0]) == e[2] && !tree.parent(e[4]));
    CHECK(tree.children(e[1]) == Entities{e[3], e[2]});
    CHECK(tree.subtrees(six.world.select({e[2]})) == six.world.select({e[0], e[2]}));

    tree.propagate([](Pos& p, weft::Parent<Pos> parent, const weft::Parent<Vel>& speed) {
        CHECK_TYPE(*parent, const Pos&);
        const weft::Parent<Pos> copy = parent;
        parent = copy;
        if (parent) {
            p.x += 10 * (*parent).x + speed->x;
        }
    });
    CHECK(six.places() == Ints{131, 1, 13, 14, 4, 5});
    CHECK(tree.remove_subtrees(six.world.select({e[2]})) == 2);
    six.world.remove(e[1]);
    CHECK(six.world.size() == 3 && !tree.parent(e[3]));
}

void bulk() {
    weft::World world = usual_types().build();
    const auto places = [&](const IdSet& ids) { return world.query().in(ids).collect(place_of); };
    const auto at = [](std::size_t i) { return Pos{static_cast<int>(i)}; };
    CHECK(places(weft::spawn_n(world, 3, at)) == Ints{0, 1, 2});
    CHECK(places(weft::spawn_n(world, 2, [&](std::size_t i) {
              return std::pair{Vel{}, at(i)};
          })) == Ints{0, 1});
    const IdSet labelled = weft::spawn_n(world, 1, [&](auto i) {
        return std::tuple{at(i + 4), Label{"original"}, Frozen{}};
    });
    CHECK(places(labelled) == Ints{4});

    const std::vector<Pos> vector{{7}, {8}};
    const std::array<Vel, 2> array{};
    const Label labels[2]{{"a"}, {"b"}}; // NOLINT(modernize-avoid-c-arrays)
    const IdSet pair = weft::spawn_from(world, vector);
    CHECK(places(pair) == Ints{7, 8});
    CHECK(places(weft::spawn_from(world, std::span(vector), array, labels)) == Ints{7, 8});
    CHECK_THROWS(weft::spawn_from(world, vector, std::vector<Vel>(3)));

    CHECK(places(weft::clone(world, *pair.begin(), 2)) == Ints{7, 7});
    const IdSet clones = weft::clone<Label>(world, *labelled.begin(), 3);
    CHECK(clones.size() == 3 && world.get<Label>(*clones.begin()).text == "original");

    const Entities handles{*labelled.begin(), Entity{}, *pair.begin()};
    std::vector<Pos> found(3, Pos{-1});
    CHECK(weft::lookup(world, handles, found) == 2);
    CHECK(found[0].x == 4 && found[1].x == -1 && found[2].x == 7);
    std::array<Label, 3> texts;
    CHECK(weft::lookup<Label>(world, handles, texts) == 1 && texts[0].text == "original");
    CHECK(weft::lookup<Pos>(world, handles, found) == 2);
    CHECK(weft::lookup(world, std::span(handles).last(1), std::span(found).first(1)) == 1);
    CHECK_THROWS(weft::lookup(world, handles, std::span(found).first(1)));
}

} // namespace

int main() {
    use_everyday_names();
    limits_and_errors();
    handles();
    aggregates();
    keys();
    builders();
    unusual_components();
    structural_calls();
    staging();
    batches();
    references();
    sets();
    passes();
    views_and_resources();
    queries();
    hooks();
    change_readers();
    hierarchy();
    bulk();
    return release::exit_status();
}
