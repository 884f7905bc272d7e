#pragma once

#include "balls/model.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace balls {

/// Draws the balls into pixels, in parallel bands. SDL's software renderer takes a call for each
/// shape, which would limit the demo to a few thousand.
class Canvas {
public:
    explicit Canvas(float radius);

    void draw(weft::World& world);

    /// `width` by `height`, from the top left, as 0x00RRGGBB.
    [[nodiscard]] std::span<const std::uint32_t> pixels() const { return pixels_; }

private:
    struct Sprite {
        Screen centre;
        Look look;
    };

    void stamp(const Sprite& sprite, int top, int bottom);

    int reach_;                           ///< From a ball's centre to the edge of its square.
    std::vector<std::uint32_t> coverage_; ///< For each pixel of that square, from 0 to 256.
    std::vector<std::uint32_t> pixels_;
};

} // namespace balls
