#pragma once

#include "lockstep/peer.hpp"

#include <span>
#include <vector>

namespace lockstep {

/// Draws what a peer has published. Its sparks are entities of a world of its own, so they take no
/// handle of the battle's, and no rollback touches them.
class Renderer {
public:
    static constexpr int size = 720;

    Renderer(const weft::Published<Sprite>& sprites, float side);

    /// `size` by `size`, from the top left, as 0x00RRGGBB. It never waits for the peer.
    std::span<const std::uint32_t> draw(double dt);

private:
    void plot(Pos at, std::uint32_t colour);

    weft::Published<Sprite> sprites_;
    float scale_;
    std::vector<std::uint32_t> pixels_;
    weft::World sparks_;
    weft::Schedule frame_{sparks_};
};

} // namespace lockstep
