#pragma once

// Two armies, and the steps of one tick. Nothing here knows of peers or of rollback.

#include "lockstep/routes.hpp"

#include <weft/schedule.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace lockstep {

inline constexpr double tick_length = 1.0 / 60;

struct Pos {
    float x, y;
};
struct Army {
    std::uint32_t number;
};
struct Health {
    int left;
};

// These two come and go, so they are toggled.
struct Burning {
    int ticks;
};
struct Stunned {
    int ticks;
};

/// An item. It is linked to its unit by OwnedBy, and goes with it.
struct Weapon {
    int damage;
    std::uint32_t period; ///< In ticks.
    bool stuns;
};
struct OwnedBy {};

// These two belong to one peer, so they are local.
struct Selected {};
struct Mesh {
    std::uint32_t colour;
};

/// What one player does in one tick.
struct Input {
    Cell goal;  ///< Where the army is to go.
    Cell spell; ///< Enemies there catch fire.

    friend bool operator==(const Input&, const Input&) = default;
};

/// A resource: both players' inputs for the tick that is about to run.
using Inputs = std::array<Input, 2>;

struct Settings {
    /// The length of the field's side.
    [[nodiscard]] float side() const;

    std::size_t units = 2000;
    std::uint64_t seed = 1;
};

/// With no entities yet.
weft::World build_world(const Settings& settings, int threads);

/// The units are the prefabs "archer" and "brute" of a scene; with no path, those of armies.json.
void add_steps(weft::Schedule& tick, weft::World& world, const std::string& armies_path);

} // namespace lockstep
