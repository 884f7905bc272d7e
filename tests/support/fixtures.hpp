#pragma once

#include "support/catch.hpp"
#include "support/threads.hpp"
#include "world/validate.hpp"

#include <weft/weft.hpp>

#include <atomic>
#include <functional>
#include <string>
#include <vector>

namespace test {

using weft::Entity;
using weft::IdSet;
using weft::World;
using weft::detail::validate;

struct Number {
    int value;
};
struct Health {
    int now = 0;
};
struct Speed {
    float value = 0;
};
struct Frozen {};
struct Mortal {};
struct Stranger {
    int value;
};

/// Counts its objects.
struct Counted {
    static inline std::atomic<int> living = 0;

    explicit Counted(int v = 0) : value(v) { ++living; }
    Counted(const Counted& other) : value(other.value) { ++living; }
    Counted& operator=(const Counted&) = default;
    ~Counted() { --living; }

    int value;
};

/// Runs a function when it is moved, and another when the value is finally destroyed.
struct Hooked {
    Hooked(std::function<void()> moved, std::function<void()> destroyed)
        : on_move(std::move(moved)), on_destroy(std::move(destroyed)) {}

    // NOLINTNEXTLINE(performance-noexcept-move-constructor)
    Hooked(Hooked&& other)
        : on_move(std::exchange(other.on_move, {})),
          on_destroy(std::exchange(other.on_destroy, {})) {
        if (on_move) {
            on_move();
        }
    }

    ~Hooked() {
        if (on_destroy) {
            on_destroy();
        }
    }

    std::function<void()> on_move;
    std::function<void()> on_destroy;
};

/// Has every type above but Stranger.
weft::Builder builder(int threads = thread_count());

inline World make_world() {
    return builder().build();
}

/// Commits entities with a Number from 0 to `count` - 1, and copies of `others`.
template <class... Others>
IdSet populate(World& world, int count, const Others&... others) {
    for (int i = 0; i < count; ++i) {
        world.insert(Number{i}, others...);
    }
    return world.insert_all();
}

IdSet everyone(World& world);
IdSet where(World& world, const std::function<bool(int)>& number_passes);

/// In storage order.
std::vector<Entity> handles(const IdSet& set);
std::vector<int> numbers(const World& world, const IdSet& set);
std::vector<int> numbers(World& world);

std::vector<int> sorted(std::vector<int> values);

/// From 0 to `count` - 1: those that pass.
std::vector<int> sequence(int count, const std::function<bool(int)>& passes = {});

/// The message of the weft::Error that `action` throws; empty if it throws none.
std::string error_from(const std::function<void()>& action);

/// Checks that `action` throws a weft::Error whose message has each of the parts.
void check_error(const std::function<void()>& action, std::initializer_list<const char*> parts);

} // namespace test
