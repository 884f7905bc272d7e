#pragma once

#include "balls/model.hpp"

namespace balls {

/// Moves the balls through one step of `dt` while `Rules::collide` is set, in the place of falling
/// and bouncing.
void add_collisions(const weft::StepList& steps, const Rules& rules, float dt);

} // namespace balls
