#pragma once

#include <weft/detail/component_mask.hpp>

#include <cstdint>

namespace weft {

namespace detail {
struct Core;

/// Tells worlds apart, also from those that are gone.
enum class WorldId : std::uint64_t { none };
} // namespace detail

/// A set of component types of one world, from `World::get_key_for`. An empty key, such as
/// `Key{}`, fits any world.
class Key {
public:
    constexpr Key() = default;

    [[nodiscard]] constexpr bool empty() const noexcept { return world_ == detail::WorldId::none; }

    /// The types in either key. Throws Error if the keys are of different worlds.
    friend Key operator+(const Key& a, const Key& b);
    /// The types of `a` that are not in `b`. Throws Error if the keys are of different worlds.
    friend Key operator-(const Key& a, const Key& b);
    Key& operator+=(const Key& other) { return *this = *this + other; }
    Key& operator-=(const Key& other) { return *this = *this - other; }

    friend constexpr bool operator==(const Key&, const Key&) = default;

private:
    friend detail::Core;

    Key(detail::WorldId world, const detail::ComponentMask& mask)
        : world_(mask.empty() ? detail::WorldId::none : world), mask_(mask) {}

    detail::WorldId world_ = detail::WorldId::none;
    detail::ComponentMask mask_;
};

} // namespace weft
