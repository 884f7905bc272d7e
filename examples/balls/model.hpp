#pragma once

// The balls and the steps that move them. Nothing here knows of SDL.

#include <weft/weft.hpp>

#include <cstdint>
#include <random>

namespace balls {

inline constexpr int width = 800;
inline constexpr int height = 600;
inline constexpr float gravity = 200;
inline constexpr float ground_restitution = 0.98F;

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

Position to_world(Screen point);

class Model {
public:
    Model(std::uint64_t seed, int threads, float radius);

    [[nodiscard]] weft::World& world() { return world_; }

    /// Stages balls with random speeds and looks, at one place or anywhere.
    void add_at(Position place, std::size_t count);
    void scatter(std::size_t count);

    /// Removes the balls near a place, and returns how many.
    std::size_t erase_near(Position place);

    void physics(float dt);
    void project();

    /// Covers every ball's handle and values, in storage order.
    [[nodiscard]] std::uint64_t hash();

private:
    float uniform(float low, float high);

    weft::World world_;
    std::mt19937_64 random_;
    float radius_;
};

} // namespace balls
