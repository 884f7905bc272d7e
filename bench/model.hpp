#pragma once

// The data and the arithmetic that every contender shares.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <random>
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

inline bool has_tag(const Pos& p, std::size_t tables, std::size_t tag) {
    return (number_of(p) % tables >> tag & 1) != 0;
}

inline constexpr float lifetime = 50; // So 2% expire in each frame.

inline void move(Pos& p, const Vel& v) {
    constexpr float dt = 1.0F / 60;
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

    friend bool operator==(const Checksum&, const Checksum&) = default;

private:
    std::uint64_t sum_ = 0;
};

} // namespace bench
