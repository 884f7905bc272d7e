#include "balls/canvas.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

namespace balls {

namespace {

constexpr std::uint32_t white = 0xff'ffff;

/// `weight` is from 0 to 256. Red and blue are far enough apart to share one multiplication.
std::uint32_t blend(std::uint32_t under, std::uint32_t over, std::uint32_t weight) {
    const auto mix = [&](std::uint32_t mask) {
        return ((over & mask) * weight + (under & mask) * (256 - weight)) >> 8 & mask;
    };
    return mix(0xff'00ff) | mix(0x00'ff00);
}

} // namespace

Canvas::Canvas(float radius)
    : reach_(static_cast<int>(std::ceil(radius - 0.5F))),
      pixels_(std::size_t{width} * height, white) {
    for (int y = -reach_; y <= reach_; ++y) {
        for (int x = -reach_; x <= reach_; ++x) {
            const float inside = radius + 0.5F - std::sqrt(static_cast<float>(x * x + y * y));
            coverage_.push_back(static_cast<std::uint32_t>(256 * std::clamp(inside, 0.0F, 1.0F)));
        }
    }
}

void Canvas::draw(weft::World& world) {
    const std::vector<Sprite> sprites =
        world.query().collect([](const Screen& centre, const Look& look) {
            return Sprite{centre, look};
        });
    tbb::parallel_for(tbb::blocked_range<int>(0, height, 40), [&](const auto& band) {
        std::fill(pixels_.begin() + band.begin() * width, pixels_.begin() + band.end() * width,
                  white);
        for (const Sprite& sprite : sprites) {
            stamp(sprite, band.begin(), band.end());
        }
    });
}

/// Draws the part of a ball that lies between two rows of pixels.
void Canvas::stamp(const Sprite& sprite, int top, int bottom) {
    const auto [centre, look] = sprite;
    const auto colour = static_cast<std::uint32_t>(look.red << 16 | look.green << 8 | look.blue);
    const int left = std::max(centre.x - reach_, 0);
    const int count = std::min(centre.x + reach_ + 1, width) - left;
    const int last = std::min(centre.y + reach_, bottom - 1);
    for (int y = std::max(centre.y - reach_, top); y <= last; ++y) {
        const int in_square = (y - centre.y + reach_) * (2 * reach_ + 1) + left - centre.x + reach_;
        const auto coverage = coverage_.begin() + in_square;
        const auto row = pixels_.begin() + (y * width + left);
        for (int x = 0; x < count; ++x) {
            row[x] = blend(row[x], colour, coverage[x] * look.alpha >> 8);
        }
    }
}

} // namespace balls
