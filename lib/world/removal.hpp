#pragma once

#include <weft/entity.hpp>

#include <cstddef>

namespace weft::detail {

struct Core;
class SetState;

/// Removes the members of a set, and returns how many there were. For a structural call.
std::size_t remove_set(Core& core, SetState& set);

/// The same for one entity, with one result but without a plan to allocate.
std::size_t remove_entity(Core& core, Entity entity);

} // namespace weft::detail
