#pragma once

#include <weft/world.hpp>

namespace weft {

namespace detail {
std::byte* get_or_attach(World& world, Entity entity, const Shape& shape, Value value);
} // namespace detail

/// Structural: attaches `initial` unless the entity has a `T`, and returns its `T`. As with
/// `World::get`, the reference is unclaimed, and good until the next structural call.
/// Throws Error if the entity is dead.
template <class T>
T& get_or_create(World& world, Entity entity, T initial = {}) {
    return *detail::typed<T>(detail::get_or_attach(world, entity, detail::shape_of<T>,
                                                   detail::value_of(std::move(initial))));
}

} // namespace weft
