#pragma once

#include <weft/detail/compiler.hpp>

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <typeindex> // The lightest header that declares std::hash.
#include <utility>

namespace weft {

/// A handle to an entity, meaningful only in the world that issued it. `Entity{}` is null.
/// Once its entity is removed, a handle is dead for good.
class Entity {
public:
    constexpr Entity() = default;

    /// The handle as a number, for a foreign library's user-data field. Null is 0.
    [[nodiscard]] constexpr std::uint64_t bits() const noexcept { return bits_; }

    /// The inverse of `bits`.
    [[nodiscard]] static constexpr Entity from_bits(std::uint64_t bits) noexcept {
        Entity entity;
        entity.bits_ = bits;
        return entity;
    }

    /// False for the null handle. It does not say whether the entity is alive.
    constexpr explicit operator bool() const noexcept { return bits_ != 0; }

    friend constexpr auto operator<=>(Entity, Entity) = default;

private:
    std::uint64_t bits_ = 0;
};

/// "7v2" for the second entity to use slot 7; or "null", or "provisional 12".
std::ostream& operator<<(std::ostream& out, Entity entity);

} // namespace weft

#if defined(WEFT_REFUSE_BINDING)
/// An Entity is no tuple. This only words the error for `for (auto [e, p] : query)`.
template <class Handle>
    requires std::same_as<const Handle, const weft::Entity>
struct std::tuple_size<Handle> {
    WEFT_REFUSE_BINDING(Handle, "weft: range-for over a query gives handles alone; for components, "
                                "write 'query.each([](weft::Entity e, Pos& p) { ... })'");
};
#endif

/// Lets an Entity be the key of an unordered container.
template <>
struct std::hash<weft::Entity> {
    std::size_t operator()(weft::Entity entity) const noexcept {
        const std::uint64_t mixed = entity.bits() * 0x9e37'79b9'7f4a'7c15;
        return mixed ^ (mixed >> 32);
    }
};
