#pragma once

// The data and the arithmetic that every contender shares.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace bench {

struct Pos {
    float x, y, z;
};
struct Vel {
    float x, y, z;
};
struct Health {
    float now, max;
};
struct Life {
    float left;
};
struct Burn {
    float left;
};
struct Acc {
    float x, y, z;
};
struct Screen {
    float x, y;
};
struct Name {
    std::string text;
};

template <std::size_t N>
struct Tag {};

/// Calls `visit(Tag<N>{}, N)` for each of the ten tags that split entities among 1,024 tables.
template <class Visit>
void for_each_tag(Visit visit) {
    [&]<std::size_t... N>(std::index_sequence<N...>) {
        (visit(Tag<N>{}, N), ...);
    }(std::make_index_sequence<10>{});
}

/// The number of an entity that has not moved yet.
inline std::size_t number_of(const Pos& p) {
    return static_cast<std::size_t>(p.x);
}

/// Adds to a sum in a loop that stays scalar. On some processors g++ would turn a peer's loop of
/// lookups into gather instructions, which are several times as slow.
inline void add_number(std::size_t& sum, const Pos& p) {
    sum += number_of(p);
    asm("" : "+r"(sum));
}

inline bool has_tag(const Pos& p, std::size_t tables, std::size_t tag) {
    return (number_of(p) % tables >> tag & 1) != 0;
}

inline constexpr float lifetime = 50; // So 2% expire in each frame.

// What the hooks of `churn_hooks` add to a tally, for each entity.
inline constexpr std::size_t tally_of_birth = 1;
inline constexpr std::size_t tally_of_death = 1U << 20;

inline constexpr float dt = 1.0F / 60;

inline void move(Pos& p, const Vel& v) {
    p.x += v.x * dt;
    p.y += v.y * dt;
    p.z += v.z * dt;
}

inline bool age(Life& life) {
    life.left -= 1;
    return life.left <= 0;
}

inline bool doomed(const Health& h) {
    return h.now < 0.1F;
}
inline bool kindled(const Health& h) {
    return h.now >= 0.9F;
}
inline bool wounded(const Health& h) {
    return h.now < 0.3F;
}
inline bool frail(const Health& h) {
    return h.max < 0.3F;
}
inline void nudge(Pos& p) {
    p.x += 1;
}

/// Calls `visit(name, closure)` for each of the seven systems, in order.
template <class Visit>
void for_seven_systems(Visit visit) {
    visit("pull", [](Acc& a, const Pos& p) { a = {-0.1F * p.x, -0.1F * p.y, -0.1F * p.z}; });
    visit("accelerate", [](Vel& v, const Acc& a) {
        v = {v.x + a.x * dt, v.y + a.y * dt, v.z + a.z * dt};
    });
    visit("drag", [](Vel& v) { v = {v.x * 0.9999F, v.y * 0.9999F, v.z * 0.9999F}; });
    visit("move", [](Pos& p, const Vel& v) { move(p, v); });
    visit("age", [](Life& life) { life.left += dt; });
    visit("heal", [](Health& h, const Life& life) {
        const float healed = h.now + 0.001F * life.left;
        h.now = healed < h.max ? healed : h.max;
    });
    visit("project", [](Screen& s, const Pos& p) { s = {400 + 2 * p.x, 300 - 2 * p.y}; });
}

/// Calls `use.operator()<Ts...>()` with the components that a closure takes, const if it reads.
template <class Fn, class... Ts, class Use>
auto with_components(void (Fn::* /*call*/)(Ts&...) const, Use use) {
    return use.template operator()<Ts...>();
}

/// The fastest loop that a peer with columns can have.
template <class Fn, class... Ts>
[[gnu::noinline]] void run_rows(Fn fn, std::size_t count, Ts* __restrict... columns) {
    for (std::size_t i = 0; i < count; ++i) {
        fn(columns[i]...);
    }
}

/// A chain of dependent steps, which no compiler can shorten.
[[gnu::noinline]] inline void toil(Pos& p, std::size_t steps) {
    for (std::size_t i = 0; i < steps; ++i) {
        p.x = p.x * 0.999F + p.y;
    }
}

inline std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 31)) * 0x9e37'79b9'7f4a'7c15;
    x = (x ^ (x >> 29)) * 0xd6e8'feb8'6659'fd93;
    return x ^ (x >> 32);
}

/// From 0 up to 1, and independent for each entity and stream.
inline float uniform(std::size_t entity, std::uint64_t stream) {
    return static_cast<float>(mix(entity * 8 + stream + 1) >> 40) * 0x1p-24F;
}

// The values of entity number `i`. Those of Pos and Vel are cheap, and `flat_health` is for the
// cases that time their inserts.
inline Pos pos_of(std::size_t i) {
    return {static_cast<float>(static_cast<int>(i)), 1, 2};
}
inline Vel vel_of(std::size_t i) {
    return {static_cast<float>(static_cast<int>(i % 64)), 2, 3};
}
inline Health health_of(std::size_t i) {
    return {uniform(i, 0), uniform(i, 1)};
}
inline constexpr Health flat_health{1, 1};
inline Life life_of(std::size_t i) {
    return {uniform(i, 2) * lifetime};
}

inline Name name_of(std::size_t i) {
    return {"unit " + std::to_string(i)};
}

/// Calls `use` with the third component of entity number `i` in `insert_alternating`.
template <class Use>
void with_alternating_component(std::size_t i, Use use) {
    if (i % 2 == 0) {
        use(flat_health);
    } else {
        use(Life{lifetime});
    }
}

/// Calls `use` with all that entity number `i` has in the `seven` cases.
template <class Use>
void with_seven_components(std::size_t i, Use use) {
    use(pos_of(i), vel_of(i), Acc{}, health_of(i), life_of(i), Screen{});
}

/// The same shuffle for every contender.
template <class Handle>
std::vector<Handle> shuffled(std::vector<Handle> handles) {
    std::shuffle(handles.begin(), handles.end(), std::mt19937(1));
    return handles;
}

/// Sums a hash of each entity, so that contenders may store theirs in any order.
class Checksum {
public:
    template <class... Components>
    void add(const Components&... components) {
        std::uint64_t hash = 1;
        const auto absorb = [&]<class T>(const T& component) {
            for (auto word : std::bit_cast<std::array<std::uint32_t, sizeof(T) / 4>>(component)) {
                hash = mix(hash + word);
            }
        };
        (absorb(components), ...);
        sum_ += hash;
    }

    void add(const Pos& p, const Name& name) { add(p, std::hash<std::string>{}(name.text)); }

    friend bool operator==(const Checksum&, const Checksum&) = default;

private:
    std::uint64_t sum_ = 0;
};

} // namespace bench
