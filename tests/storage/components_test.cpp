#include "support/fixtures.hpp"

#include <deque>
#include <memory>

namespace test {

namespace {

struct alignas(256) Aligned {
    int value;

    Aligned(int v) : value(v) { note(); }
    Aligned(const Aligned& other) : value(other.value) { note(); }
    void note() const { misplaced += reinterpret_cast<std::uintptr_t>(this) % 256 != 0 ? 1 : 0; }

    static inline std::atomic<int> misplaced = 0;
};
struct Byte {
    char value;
};
struct Huge {
    std::array<int, (1 << 20) / sizeof(int)> values;
};
struct SelfPointing {
    SelfPointing() = default;
    SelfPointing(SelfPointing&& /*unused*/) noexcept {}
    const SelfPointing* self = this;
};
struct Awkward {
    std::vector<std::unique_ptr<int>> owned;
    std::deque<int> queue;

    explicit Awkward(int v) : queue{v} { owned.push_back(std::make_unique<int>(v)); }
};
struct Constant {
    const int value;
    const std::string text;
};
struct EmptyButCounted {
    EmptyButCounted() { ++Counted::living; }
    EmptyButCounted(const EmptyButCounted& /*unused*/) { ++Counted::living; }
    ~EmptyButCounted() { --Counted::living; }
};

/// Stages, grows, removes and trims with values from `make(i)`; `intact(value, i)` must hold.
template <class T, class Make, class Intact>
void check_survives(int count, Make make, Intact intact) {
    World world = builder().with<Byte>().with<T>().build();
    for (int i = 0; i < count; ++i) {
        world.insert(Byte{'x'}, make(i), Number{i});
        if (i % (count / 4) == 0) {
            world.insert_all();
        }
    }
    world.insert_all();
    world.spawn(Number{count}, make(count), Byte{'x'});
    world.attach(where(world, [](int n) { return n % 2 == 0; }), Mortal{});
    const auto entity = [&](int i) { return *where(world, [i](int n) { return n == i; }).begin(); };
    world.attach(entity(2), make(2));
    world.stage().attach(entity(4), make(4));
    world.stage().attach(entity(5), *world.extract<T>(entity(5)));
    world.insert_all();
    world.remove(where(world, [](int n) { return n % 3 == 0; }));
    world.remove(*where(world, [](int n) { return n == 1; }).begin());
    world.trim();
    validate(world);

    const IdSet whole = world.iterate([&](const Number& n, const T& value, const Byte& byte) {
        return byte.value == 'x' && intact(value, n.value);
    });
    CHECK(sorted(numbers(world, whole)) ==
          sequence(count + 1, [](int n) { return n % 3 != 0 && n != 1; }));
}

} // namespace

TEST_CASE("an over-aligned component is aligned everywhere") {
    check_survives<Aligned>(
        1000, [](int i) { return Aligned(i); },
        [](const Aligned& a, int i) { return a.value == i; });
    CHECK(Aligned::misplaced == 0);
}

TEST_CASE("a component of a mebibyte stays whole") {
    World world = builder().with<Huge>().with<Byte>().build();
    const auto huge = std::make_unique<Huge>();
    for (int i = 0; i < 6; ++i) {
        huge->values.fill(i);
        world.insert(Byte{'x'}, *huge, Number{i});
    }
    world.insert_all();
    world.remove(where(world, [](int n) { return n < 2; }));
    const IdSet whole = world.iterate([](const Huge& h, const Number& n) {
        return std::size_t(std::count(h.values.begin(), h.values.end(), n.value)) ==
               h.values.size();
    });
    CHECK(sorted(numbers(world, whole)) == std::vector{2, 3, 4, 5});
}

TEST_CASE("components that cannot be copied as bytes survive every move") {
    check_survives<std::string>(
        3000, [](int i) { return std::to_string(i); },
        [](const std::string& s, int i) { return s == std::to_string(i); });
    check_survives<std::unique_ptr<int>>(
        3000, [](int i) { return std::make_unique<int>(i); },
        [](const std::unique_ptr<int>& p, int i) { return *p == i; });
    check_survives<SelfPointing>(
        3000, [](int) { return SelfPointing{}; },
        [](const SelfPointing& s, int) { return s.self == &s; });
    check_survives<Awkward>(
        300, [](int i) { return Awkward(i); },
        [](const Awkward& a, int i) { return *a.owned.at(0) == i && a.queue.at(0) == i; });
    check_survives<Constant>(
        300,
        [](int i) {
            return Constant{i, "text"};
        },
        [](const Constant& c, int i) { return c.value == i && c.text == "text"; });
}

TEST_CASE("a closure may write a component through its pointer to itself") {
    struct Cursor {
        Cursor() = default;
        Cursor(Cursor&& other) noexcept : value(other.value) {}

        float value = 1;
        float* current = &value;
    };
    World world = builder().with<Cursor>().build();
    for (int i = 0; i < 100; ++i) {
        world.spawn(Cursor{}, Speed{});
    }
    world.iterate([](Cursor& cursor, Speed& out) {
        cursor.value += 1;
        *cursor.current *= 10;
        out.value = cursor.value;
    });
    CHECK(world.iterate([](const Speed& out) { return out.value == 20; }).size() == 100);
}

TEST_CASE("resources outlive every component, staged ones too") {
    std::string order;
    {
        World world = builder().resource(Hooked({}, [&] { order += 'r'; })).build();
        world.insert(Hooked({}, [&] { order += 's'; }));
        world.spawn(Hooked({}, [&] { order += 'c'; }));
    }
    CHECK(order == "csr");
}

TEST_CASE("removing the first of three owners frees only its resource") {
    World world = builder().with<std::shared_ptr<int>>().build();
    std::vector<std::weak_ptr<int>> resources;
    for (int i = 0; i < 3; ++i) {
        resources.push_back(world.get<std::shared_ptr<int>>(world.spawn(std::make_shared<int>(i))));
    }
    world.remove(*everyone(world).begin());
    CHECK(resources[0].expired());
    CHECK(resources[1].use_count() == 1);
    CHECK(resources[2].use_count() == 1);
}

TEST_CASE("each value is destroyed once, committed or still staged") {
    {
        World world = builder().with<EmptyButCounted>().build();
        populate(world, 100, Counted{}, EmptyButCounted{});
        CHECK(Counted::living == 200);
        const IdSet low = where(world, [](int n) { return n < 60; });
        const IdSet middle = where(world, [](int n) { return n >= 40 && n < 80; });
        CHECK(world.remove(low) == 60);
        CHECK(world.remove(middle) == 20);
        CHECK(Counted::living == 40);

        world.insert(Counted{});
        on_threads(2, [&](int) { world.insert(Counted{}); });
        world.iterate([&](const Number&) { world.insert(Counted{}); });
        CHECK(Counted::living == 63);
    }
    CHECK(Counted::living == 0);
}

TEST_CASE("manual clean-up never runs a destructor") {
    {
        World world = builder().manual_cleanup<Counted>().build();
        populate(world, 10, Counted{}); // Each is copied to staging, and moved to its table.
        world.remove(everyone(world));
        world.insert(Counted{});
    }
    CHECK(Counted::living.exchange(0) == 21);
}

TEST_CASE("a tag takes no storage") {
    World bare = make_world();
    World tagged = make_world();
    populate(bare, 10'000);
    populate(tagged, 10'000, Frozen{}, Mortal{});
    CHECK(tagged.stats().bytes < bare.stats().bytes + 100);
}

TEST_CASE("moves and destructors run on the caller, in one order on any thread count") {
    const auto trace = [](int threads) {
        std::vector<int> events;
        const auto caller = std::this_thread::get_id();
        bool watching = false;
        const auto note = [&](int event) {
            if (watching) {
                events.push_back(std::this_thread::get_id() == caller ? event : -1);
            }
        };
        World world = builder(threads).build();
        populate(world, 30'000);
        world.iterate([&](const Number& n) {
            const int i = n.value;
            world.insert(n, Hooked([&, i] { note(2 * i); }, [&, i] { note(2 * i + 1); }));
        });
        watching = true;
        world.insert_all();
        world.remove(where(world, [](int n) { return n % 3 == 0; }));
        const IdSet some = where(world, [](int n) { return n % 3 == 1; });
        world.attach(some, Mortal{});
        world.detach<Hooked>(some);
        watching = false;
        world.iterate([&](Entity e, const Number& n, weft::Stage stage) {
            stage.attach(e, Hooked([&, i = n.value] { note(2 * i); }, {}));
        });
        watching = true;
        world.insert_all();
        world.trim();
        return std::vector(events);
    };
    const std::vector<int> serial = trace(1);
    CHECK(serial.size() > 40'000);
    CHECK(trace(thread_count()) == serial);
}

TEST_CASE("a destructor may stage, and call nothing else") {
    World world = make_world();
    std::vector<std::string> errors;
    world.remove(world.spawn(Hooked({}, [&] {
        world.insert(Number{7});
        errors = {error_from([&] { world.insert_all(); }),
                  error_from([&] { static_cast<void>(world.size()); }),
                  error_from([&] { world.iterate([] {}); })};
    })));
    REQUIRE(errors.size() == 3);
    for (const std::string& error : errors) {
        CHECK(error.find("may stage") != std::string::npos);
    }
    CHECK(numbers(world, world.insert_all()) == std::vector{7});
}

TEST_CASE("what a destructor stages while its world is destroyed is destroyed too") {
    {
        World world = make_world();
        const auto leave_one = [&] { world.insert(Counted{}); };
        world.spawn(Hooked({}, leave_one));
        world.insert(Hooked({}, [&world, leave_one] { world.insert(Hooked({}, leave_one)); }));
    }
    CHECK(Counted::living == 0);
}

} // namespace test
