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

    using Balls =
        weft::View<const Screen, const Look, const Fixed, const Dividing, const Transient>;

    /// A plain ball is a disc, a fixed one a square, a dividing one two halves, and a transient one
    /// a ring.
    void draw(Balls balls);

    /// `width` by `height`, from the top left, as 0x00RRGGBB.
    [[nodiscard]] std::span<const std::uint32_t> pixels() const { return pixels_; }

private:
    static constexpr int band_height = 20;

    struct Sprite {
        std::int16_t left, top;
        Look look;
        Kind kind;
    };

    template <class Side>
    void draw_band(int band, Side side);

    int side_; ///< Of the square that a ball is drawn in.
    std::vector<std::uint16_t>
        coverage_; ///< By kind, for each pixel of that square, from 0 to 256.
    std::vector<std::vector<Sprite>> bands_;
    std::vector<std::uint32_t> pixels_;
};

} // namespace balls
