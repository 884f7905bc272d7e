#pragma once

#include "world/core.hpp"

namespace test {

/// For tests that lower a world's limits or corrupt it. Others can only read it.
inline weft::detail::EntityIndex& index_of(weft::World& world) {
    return const_cast<weft::detail::EntityIndex&>(weft::detail::Core::of(world).storage().entities);
}

} // namespace test
