// Values whose bytes say more than they mean: padding, and what cereal keeps between values.

#include "io/support.hpp"

#include <weft/field.hpp>

#include <weft/sim/reorder.hpp>

#include <cstring>

namespace test {

namespace {

struct Shot {
    Entity target;
    int damage;
};
class Nested {
public:
    void set() {
        kind_ = 1;
        for (Shot& shot : shots_) {
            shot.target = {};
            shot.damage = 3;
        }
        mass_ = 2;
    }
    [[nodiscard]] bool is_set() const { return kind_ == 1 && shots_[1].damage == 3 && mass_ == 2; }

private:
    char kind_;
    std::array<Shot, 2> shots_;
    long double mass_;
};
struct Masses {
    std::vector<long double> values;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(values);
    }
};

template <class T>
void litter(T& value, int byte) {
    std::memset(static_cast<void*>(&value), byte, sizeof value);
}

/// Always the same values, with this byte in all their padding.
World padded_world(int byte) {
    World world = weft::Builder()
                      .with<Nested>("nested", weft::plain)
                      .with<Masses>("masses", weft::serialized)
                      .resource<Nested>("one", weft::plain)
                      .threads(thread_count())
                      .build();
    const auto set = [&](Nested& nested) { litter(nested, byte), nested.set(); };
    for (int i = 0; i < 3000; ++i) {
        world.insert(Nested{}, Masses{{0, 0}});
    }
    world.insert_all();
    world.iterate([&](Nested& nested, Masses& masses) {
        set(nested);
        litter(masses.values[1], byte);
        masses.values[1] = 5;
    });
    set(world.resource<Nested>());
    return world;
}

struct Roads {
    std::vector<int> towns;
    std::vector<int> links;
    bool flushes = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(flushes, cereal::defer(links), towns);
        if (flushes) {
            archive.serializeDeferments();
        }
    }
};

template <int N>
struct Versioned {
    int value = 0;

    template <class Archive>
    void serialize(Archive& archive, std::uint32_t version) {
        archive(value);
        seen_version = version;
    }
    static inline thread_local std::uint32_t seen_version = 99;
};

} // namespace

} // namespace test

CEREAL_CLASS_VERSION(test::Versioned<0>, 3)

namespace test {

TEST_CASE_METHOD(Folder, "padding reaches no hash, diff, file or pack") {
    World clean = padded_world(0);
    World dirty = padded_world(0x55);
    CHECK(weft::hash(clean) == weft::hash(dirty));
    CHECK(weft::component_hashes(clean) == weft::component_hashes(dirty));
    CHECK_FALSE(weft::diff(clean, dirty));
    CHECK((weft::pack(clean, everyone(clean)) == weft::pack(dirty, everyone(dirty))));
    weft::save(clean, file);
    const std::string saved = contents();
    weft::save(dirty, file);
    CHECK((contents() == saved));

    weft::load(clean, file);
    CHECK(clean
              .iterate(
                  [](const Nested& n, const Masses& m) { return n.is_set() && m.values[1] == 5; })
              .size() == 3000);
}

TEST_CASE("every bit of a padded value counts in its hash") {
    World world = weft::Builder().with<Shot>("shot", weft::plain).build();
    Shot& shot = world.get<Shot>(world.spawn(Shot{}));
    const std::uint64_t before = weft::hash(world);
    const auto bytes = std::as_writable_bytes(std::span(&shot, 1));
    for (std::size_t bit = 0; bit < 8 * sizeof shot; ++bit) {
        bytes[bit / 8] ^= std::byte{1} << bit % 8;
        CHECK((weft::hash(world) != before) == (bit < 96));
        bytes[bit / 8] ^= std::byte{1} << bit % 8;
    }
}

TEST_CASE_METHOD(Folder, "deferred members are kept, each once") {
    const bool flushes = GENERATE(false, true);
    World world = weft::Builder().with<Roads>("roads", weft::serialized).build();
    for (int i = 0; i < 500; ++i) {
        world.spawn(Roads{{i}, {i, -i}, flushes});
    }
    weft::restore(world, weft::snapshot(world));
    weft::save(world, file);
    CHECK(contents().size() < 500 * 100);
    weft::load(world, file);
    weft::merge(world, weft::pack(world, everyone(world)));
    const IdSet whole = world.iterate([](const Roads& r) {
        return r.links == std::vector{r.towns[0], -r.towns[0]};
    });
    CHECK(whole.size() == 1000);
}

TEST_CASE("diff finds the value of a versioned type that differs, and no other") {
    const auto build = [](int last) {
        World world =
            weft::Builder().with<Versioned<0>>("v", weft::serialized).with<Flag>().build();
        world.spawn(Versioned<0>{1});
        world.spawn(Versioned<0>{2});
        world.spawn(Versioned<0>{last});
        return world;
    };
    World first = build(3);
    CHECK_FALSE(weft::diff(first, build(3)));
    CHECK(Versioned<0>::seen_version == 3);
    const std::vector<Entity> entities = handles(everyone(first));
    CHECK(weft::diff(first, build(4)).value().entity == entities[2]);

    // The version goes with the first value of a column, which is now another one.
    World second = build(3);
    weft::reorder(second, [](const Versioned<0>& v) { return -v.value; });
    CHECK(weft::diff(first, second).value().component.empty());
}

TEST_CASE("worlds on different threads can hash versioned types at once") { // For ThreadSanitizer.
    std::array<std::uint64_t, 4> hashes{};
    on_threads(4, [&](int thread) {
        World world = weft::Builder()
                          .with<Versioned<1>>("one", weft::serialized)
                          .with<Versioned<2>>("two", weft::serialized)
                          .threads(1)
                          .build();
        world.spawn(Versioned<1>{1}, Versioned<2>{2});
        hashes[std::size_t(thread)] = weft::hash(world);
    });
    CHECK(std::ranges::count(hashes, hashes[0]) == 4);
}

TEST_CASE_METHOD(Folder, "a field is saved, hashed and compared with its extent and edges") {
    const auto holding = [](auto field) {
        return weft::Builder().resource(std::move(field), "heat", weft::serialized).build();
    };
    using Heat = weft::Field<2, float>;
    const Heat heat({3, 2}, weft::Edges::periodic, 7);
    const World saved = holding(heat);
    weft::save(saved, file);
    for (const Heat& other :
         {Heat(), Heat({2, 3}, weft::Edges::periodic, 7), Heat({3, 2}, weft::Edges::bounded, 7),
          Heat({3, 2}, weft::Edges::periodic)}) {
        World world = holding(other);
        const weft::Snapshot before = weft::snapshot(world);
        CHECK(weft::hash(world) != weft::hash(saved));
        CHECK(weft::diff(world, saved).value().message.find("heat") != std::string::npos);
        weft::load(world, file);
        CHECK((world.resource<Heat>() == heat && weft::hash(world) == weft::hash(saved)));
        weft::restore(world, before);
        CHECK(world.resource<Heat>() == other);
    }
    World deeper = holding(weft::Field<3, float>());
    check_error([&] { weft::load(deeper, file); }, {"heat", "dimensions"});
}

} // namespace test
