#pragma once

// For structural calls. Each returns how many it removed.

#include <weft/entity.hpp>

#include <cstddef>

namespace weft::detail {

struct Core;
class SetState;

std::size_t remove_set(Core& core, SetState& set);

/// The same result as for a set of one, but with no plan to allocate.
std::size_t remove_entity(Core& core, Entity entity);

} // namespace weft::detail
