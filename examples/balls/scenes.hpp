#pragma once

#include "balls/model.hpp"

#include <optional>
#include <string>

namespace balls {

/// Adds the balls of a scene, each of which needs only a position, and returns the scene's Setup.
/// Throws if the file has a mistake, or a ball is beyond what the demo can draw.
std::optional<Setup> add_scene(weft::World& world, const std::string& path);

/// All the balls, with a Setup from the world's Rules.
std::string scene_of(weft::World& world);

} // namespace balls
