#pragma once

#include <weft/detail/component_mask.hpp>

namespace weft::detail {

/// What a pass touches: `reads` and `writes`, on the entities with all of `with` and none of
/// `without`.
struct Access {
    ComponentMask reads;
    ComponentMask writes;
    ComponentMask with;
    ComponentMask without;

    [[nodiscard]] ComponentMask touches() const { return reads | writes; }
};

/// Whether two passes must not run at once.
inline bool conflict(const Access& a, const Access& b) {
    const bool clash = a.writes.intersects(b.touches()) || b.writes.intersects(a.reads);
    const bool can_meet = !(a.with | b.with).intersects(a.without | b.without);
    return clash && can_meet;
}

} // namespace weft::detail
