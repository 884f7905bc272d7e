#include "support/fixtures.hpp"

#include <memory>
#include <memory_resource>

namespace test {

TEST_CASE("attach adds or replaces, detach takes off, and extract hands over") {
    World world = builder().with<std::unique_ptr<int>>().build();
    const std::vector<Entity> all = handles(populate(world, 3, Counted{}));
    const Entity e = all[0];
    world.attach(e, Health{1});
    world.attach(e, Health{2});
    world.attach(e, Counted{7});
    world.attach(e, Frozen{});
    world.attach(e, std::make_unique<int>(5));
    CHECK(world.get<Health>(e).now == 2);
    CHECK(world.get<Counted>(e).value == 7);
    CHECK(Counted::living == 3);

    CHECK(**world.extract<std::unique_ptr<int>>(e) == 5);
    CHECK(world.extract<Frozen>(e).has_value());
    CHECK_FALSE(world.extract<Frozen>(e).has_value());
    world.detach<Counted>(e);
    world.detach<Counted>(e);
    CHECK(Counted::living == 2);
    CHECK(sorted(numbers(world)) == sequence(3));
    validate(world);

    world.remove(e);
    check_error([&] { world.attach(e, Health{}); }, {"Health", "entity 0v1", "dead"});
    check_error([&] { world.attach(all[1], Stranger{}); }, {"Stranger"});
    check_error([&] { world.detach<Stranger>(IdSet{}); }, {"Stranger"});
    CHECK_NOTHROW(world.detach<Health>(e));
    CHECK_FALSE(world.extract<Health>(e).has_value());
}

TEST_CASE("attach takes a true copy of a value in the table that it changes") {
    World world = builder().with<std::string>().build();
    const std::string text(100, 'x');
    const Entity first = world.spawn(Number{}, text);
    world.attach(first, world.get<std::string>(first));
    world.attach(populate(world, 50), world.get<std::string>(first));
    CHECK(world.iterate([&](const std::string& s) { return s == text; }).size() == 51);
}

TEST_CASE("attach and detach move a whole set, and other sets follow") {
    const int count = GENERATE(10, 100'000);
    World world = make_world();
    populate(world, count, Health{1});
    populate(world, count, Speed{9});
    populate(world, 100, Counted{1});
    const auto chosen = [](int n) { return n % 3 == 0 || n / 3000 == 2; };
    const IdSet set = where(world, chosen);
    const IdSet even = where(world, [](int n) { return n % 2 == 0; });
    const std::vector<int> before = sorted(numbers(world));

    world.attach(set, Speed{2});
    world.attach(set, Counted{2});
    world.attach(set, Mortal{});
    validate(world);
    CHECK(set == where(world, chosen));
    CHECK(set == world.iterate([](const Speed& s, const Counted& c, const Mortal&) {
        return s.value == 2 && c.value == 2;
    }));
    CHECK(std::size_t(Counted::living) == world.query().with<Counted>().count());

    world.detach<Counted>(even);
    world.detach<Speed>(set);
    validate(world);
    CHECK(world.query().with<Counted>().in(even).count() == 0);
    CHECK(std::size_t(Counted::living) == world.query().with<Counted>().count());
    CHECK(world.query().with<Speed>().in(set).count() == 0);
    CHECK(even == where(world, [](int n) { return n % 2 == 0; }));
    CHECK((sorted(numbers(world)) == before));
}

namespace {

template <int N>
struct Bit {};

template <int... N>
void check_all_combinations(std::integer_sequence<int, N...> /*unused*/) {
    weft::Builder b = builder();
    World world = (b.with<Bit<N>>(), ...).build();
    constexpr std::size_t count = 1 << sizeof...(N);
    const IdSet all = populate(world, count);
    (world.attach(where(world, [](int n) { return (n >> N & 1) != 0; }), Bit<N>{}), ...);
    CHECK(world.stats().tables == count);
    CHECK(world.stats().bytes < count * 1000);
    CHECK(numbers(world, world.query().with<Bit<N>...>().ids()) == std::vector{int(count) - 1});

    const std::size_t full = world.stats().bytes;
    CHECK(world.remove(all) == count);
    world.trim();
    CHECK(world.stats().bytes <= full - count * (sizeof(Entity) + sizeof(Number)));
    CHECK(world.stats().tables == count); // Their order decides that of later entities.
}

class CountingResource final : public std::pmr::memory_resource {
public:
    std::size_t bytes = 0;

private:
    void* do_allocate(std::size_t size, std::size_t alignment) override {
        bytes += size;
        return std::pmr::new_delete_resource()->allocate(size, alignment);
    }
    void do_deallocate(void* memory, std::size_t size, std::size_t alignment) override {
        bytes -= size;
        std::pmr::new_delete_resource()->deallocate(memory, size, alignment);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }
};

} // namespace

TEST_CASE("a table for each combination of 14 tags takes memory in proportion") {
    check_all_combinations(std::make_integer_sequence<int, 14>{});
}

TEST_CASE("tables take their memory from the builder's resource") {
    CountingResource source;
    {
        World world = builder().memory(source).build();
        populate(world, 10'000, Health{});
        CHECK(source.bytes >= 10'000 * (sizeof(Number) + sizeof(Health)));
    }
    CHECK(source.bytes == 0);

    World starved = builder().memory(*std::pmr::null_memory_resource()).build();
    CHECK_THROWS_AS(starved.spawn(Number{}), std::bad_alloc);
    CHECK(starved.stats().tables == 0);
}

} // namespace test
