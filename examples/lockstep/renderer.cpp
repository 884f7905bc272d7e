#include "lockstep/renderer.hpp"

#include <weft/sim/rng.hpp>

#include <algorithm>

namespace lockstep {

namespace {

struct Spark {
    float seconds_left;
};

} // namespace

Renderer::Renderer(const weft::Published<Sprite>& sprites, float side)
    : sprites_(sprites), scale_(size / side), pixels_(std::size_t{size} * size),
      sparks_(weft::Builder().with<Pos>().with<Spark>().threads(1).build()) {
    frame_.job("draw units", [this](weft::Stage stage, weft::Rng rng) {
        std::ranges::fill(pixels_, 0xf4'f0e6);
        const auto latest = sprites_.latest();
        for (const Sprite& sprite : latest.items()) {
            plot(sprite.at, sprite.colour);
            if (sprite.is_burning && rng.chance(0.3)) {
                stage.insert(sprite.at, Spark{rng.uniform(0.1F, 0.5F)});
            }
        }
    });
    const auto rise = [this](Pos& p, Spark& spark, weft::Res<const weft::Time> time) {
        const auto dt = static_cast<float>(time->dt);
        p.y -= 8 * dt;
        plot(p, 0xff'9010);
        return (spark.seconds_left -= dt) <= 0;
    };
    frame_.remove_entities(frame_.system("draw sparks", rise).on_main_thread().capture());
}

std::span<const std::uint32_t> Renderer::draw(double dt) {
    frame_.run(dt);
    return pixels_;
}

void Renderer::plot(Pos at, std::uint32_t colour) {
    const int x = std::clamp(static_cast<int>(at.x * scale_), 0, size - 3);
    const int y = std::clamp(static_cast<int>(at.y * scale_), 0, size - 3);
    for (int row = y; row < y + 3; ++row) {
        std::fill_n(pixels_.begin() + (row * size + x), 3, colour);
    }
}

} // namespace lockstep
