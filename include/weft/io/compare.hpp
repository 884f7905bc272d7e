#pragma once

/// \file
/// Telling worlds apart. Each function waits for passes that write, and throws Error, naming the
/// type, if it cannot store one. Types count by their names, not by the
/// order of registration, and transient values and local types do not count.

#include <weft/world.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace weft {

namespace detail {
struct WithoutFrameClock {};
std::uint64_t hash_component(const World& world, const ComponentType& type);
} // namespace detail

/// For `hash` and `diff`: leaves out what depends on the frame rate. That is the unnamed clocks,
/// and of each fixed-step group the time left over and the steps that are due. Named clocks count.
inline constexpr detail::WithoutFrameClock without_frame_clock;

/// Of all that `save` would write, so also of storage order, free slots and time; but not of what
/// is staged, of how far a frame or a reader has come, or of the state of schedules and stacks.
[[nodiscard]] std::uint64_t hash(const World& world);
/// `hash(world, without_frame_clock)` leaves out what depends on the frame rate.
[[nodiscard]] std::uint64_t hash(const World& world, detail::WithoutFrameClock how);

/// Of the handles and values of one component, in storage order. Throws Error if it is local.
template <class T>
[[nodiscard]] std::uint64_t hash(const World& world) {
    return detail::hash_component(world, detail::component_type<T>);
}

/// Each component's `hash<T>`, by its name.
[[nodiscard]] std::map<std::string, std::uint64_t> component_hashes(const World& world);

/// Where two worlds differ.
struct Difference {
    Entity entity;           ///< Null if it is no entity's.
    std::string component;   ///< Or relation, or resource. Empty if it is none's.
    std::string message;     ///< All of it, in words.
    std::string member = {}; ///< Within the component, such as "at.x". Empty if it is no member's.
};

/// The first difference, or nothing if the hashes would agree. It looks at the entities in the
/// storage order of `first`, then at the hierarchy, the relations, the resources, and the rest.
[[nodiscard]] std::optional<Difference> diff(const World& first, const World& second);
/// `diff(a, b, without_frame_clock)` leaves out what depends on the frame rate.
[[nodiscard]] std::optional<Difference> diff(const World& first, const World& second,
                                             detail::WithoutFrameClock how);

} // namespace weft
