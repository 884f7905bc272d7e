#pragma once

// Attaching and detaching at once. For structural calls.

#include "storage/registry.hpp"

#include <weft/detail/shape.hpp>

namespace weft::detail {

struct Core;
class SetState;

/// Moves the value in. Throws Error if the entity is dead.
void attach_to_entity(Core& core, Entity entity, const Component& component, Value value);
void detach_from_entity(Core& core, Entity entity, const Component& component, Receiver receiver);

/// Copies the value for each member.
void attach_to_set(Core& core, SetState& set, const Component& component, Value value);
void detach_from_set(Core& core, SetState& set, const Component& component);

} // namespace weft::detail
