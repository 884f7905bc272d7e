#include "balls/canvas.hpp"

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

/// How far a point lies inside the shape of a ball at the origin, in pixels.
float depth_in(Kind kind, float x, float y, float radius) {
    const float in_disc = radius - std::hypot(x, y);
    if (radius < 3) { // Too small to show a shape.
        return in_disc;
    }
    switch (kind) {
    case Kind::plain: break;
    case Kind::fixed: return 0.85F * radius - std::max(std::abs(x), std::abs(y));
    case Kind::dividing: return std::min(in_disc, std::abs(x) - radius / 8);
    case Kind::transient: return std::min(in_disc, radius / 3 - in_disc);
    }
    return in_disc;
}

} // namespace

Canvas::Canvas(float radius)
    : side_(2 * static_cast<int>(std::ceil(radius))), bands_(height / band_height),
      pixels_(std::size_t{width} * height, white) {
    const float centre = static_cast<float>(side_ - 1) / 2;
    for (const Kind kind : {Kind::plain, Kind::fixed, Kind::dividing, Kind::transient}) {
        for (int y = 0; y < side_; ++y) {
            for (int x = 0; x < side_; ++x) {
                const float depth =
                    depth_in(kind, static_cast<float>(x) - centre, static_cast<float>(y) - centre,
                             std::max(radius, 0.5F));
                coverage_.push_back(
                    static_cast<std::uint16_t>(256 * std::clamp(depth + 0.5F, 0.0F, 1.0F)));
            }
        }
    }
}

void Canvas::draw(Balls balls) {
    balls.each([bands = bands_.data(), side = side_](const Screen& centre, const Look& look,
                                                     const Fixed* fixed, const Dividing* dividing,
                                                     const Transient* transient) {
        const Kind kind = fixed != nullptr       ? Kind::fixed
                          : dividing != nullptr  ? Kind::dividing
                          : transient != nullptr ? Kind::transient
                                                 : Kind::plain;
        const int left = std::clamp(centre.x - side / 2, 0, width - side);
        const int top = centre.y - side / 2;
        const int bottom = std::min(top + side, height);
        for (int band = std::max(top, 0) / band_height; band * band_height < bottom; ++band) {
            bands[band].push_back(
                {static_cast<std::int16_t>(left), static_cast<std::int16_t>(top), look, kind});
        }
    });
    tbb::parallel_for(0, height / band_height, [this](int band) {
        // For a swarm it pays to let the compiler know how short the loops are.
        side_ == 2 ? draw_band(band, std::integral_constant<int, 2>()) : draw_band(band, side_);
    });
}

template <class Side>
void Canvas::draw_band(int band, Side side) {
    const int band_top = band * band_height;
    std::fill_n(pixels_.begin() + band_top * width, band_height * width, white);

    std::vector<Sprite>& sprites = bands_[static_cast<std::size_t>(band)];
    for (const auto [left, top, look, kind] : sprites) {
        const auto colour =
            static_cast<std::uint32_t>(look.red << 16 | look.green << 8 | look.blue);
        for (int y = 0; y < side; ++y) {
            if (top + y < band_top || top + y >= band_top + band_height) {
                continue;
            }
            const auto coverage = coverage_.begin() + (static_cast<int>(kind) * side + y) * side;
            const auto row = pixels_.begin() + ((top + y) * width + left);
            for (int x = 0; x < side; ++x) {
                row[x] = blend(row[x], colour, std::uint32_t{coverage[x]} * look.alpha >> 8);
            }
        }
    }
    sprites.clear();
}

} // namespace balls
