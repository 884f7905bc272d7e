#pragma once

// The balls and the steps that move them. Nothing here knows of SDL.

#include <weft/schedule.hpp>

#include <cstdint>
#include <vector>

namespace balls {

inline constexpr int width = 800;
inline constexpr int height = 600;
inline constexpr float gravity = 200;
inline constexpr float ground_restitution = 0.98F;
inline constexpr double physics_step = 1.0 / 60;

/// In world units, from the bottom left.
struct Position {
    float x, y;
};
struct Speed {
    float x, y;
};
/// In pixels, from the top left.
struct Screen {
    int x, y;
};
struct Look {
    std::uint8_t red, green, blue, alpha;
};

/// It stays where it is.
struct Fixed {};
/// It adds another such ball at each bounce.
struct Dividing {};
/// It fades, and is removed when no seconds are left.
struct Transient {
    float left;
};

/// In a scene, an entity with this gives the Rules that its balls were placed for.
struct Setup {
    float radius = 20;
    bool collide = false;
};

enum class Kind : std::uint8_t { plain, fixed, dividing, transient };

// Resources.

struct Rules {
    std::uint64_t seed = 1;
    float radius = 20;
    std::size_t cap = 1000; ///< No ball divides while there are this many.
    bool collide = false;   ///< Whether balls push each other.
};
/// How many balls have been added by hand. It numbers their random draws.
struct Added {
    std::uint64_t count = 0;
};
/// Of the balls that have just bounced, those with lower handles may divide; all, if it is null.
struct Quota {
    weft::Entity first_refused;
};
/// Where the balls are to be removed in this frame.
struct Erasers {
    std::vector<Position> places;
};

Position to_world(Screen point);
Screen to_screen(Position p);

weft::World build_world(weft::Builder builder, const Rules& rules);

/// Stages a ball with a random speed and look: at a place, or anywhere if that is null.
void add_ball(weft::Stage stage, const Rules& rules, Added& added, Kind kind,
              const Position* place);

/// The place of the `i`-th of ten balls that are added around a point, without overlap.
Position place_in_ring(Position centre, int i, float radius);

void add_eraser(const weft::StepList& steps);
void add_physics(const weft::StepList& steps, weft::World& world, double step = physics_step);
void add_projection(const weft::StepList& steps);

/// Covers every ball's handle and values, in storage order.
std::string hash(weft::World& world);

} // namespace balls
