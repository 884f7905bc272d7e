#pragma once

#include <weft/detail/component_mask.hpp>

#include <cstdint>
#include <iosfwd>
#include <string>

namespace weft {

class World;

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

    /// Whether it has no types.
    [[nodiscard]] constexpr bool empty() const noexcept { return world_ == detail::WorldId::none; }

    /// The types in either key. Throws Error if the keys are of different worlds.
    friend Key operator+(const Key& a, const Key& b);
    /// The types of `a` that are not in `b`. Throws Error if the keys are of different worlds.
    friend Key operator-(const Key& a, const Key& b);
    /// Adds the types of the other.
    Key& operator+=(const Key& other) { return *this = *this + other; }
    /// Takes out the types of the other key.
    Key& operator-=(const Key& other) { return *this = *this - other; }

    friend constexpr bool operator==(const Key&, const Key&) = default;

private:
    friend detail::Core;

    Key(detail::WorldId world, const detail::ComponentMask& mask)
        : world_(mask.empty() ? detail::WorldId::none : world), mask_(mask) {}

    detail::WorldId world_ = detail::WorldId::none;
    detail::ComponentMask mask_;
};

/// "Key{0, 2}": its types, numbered in the order of registration.
std::ostream& operator<<(std::ostream& out, const Key& key);

/// "Health, Regen". Never waits. Throws Error for a key of another world.
[[nodiscard]] std::string type_names(const World& world, const Key& key);

} // namespace weft
