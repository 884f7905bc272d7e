#pragma once

#include <weft/detail/component_mask.hpp>

#include <optional>

namespace weft::detail {

struct Usage {
    ComponentMask reads;
    ComponentMask writes;

    void add(ComponentId id, bool write) { (write ? writes : reads).add(id); }
    [[nodiscard]] ComponentMask touched() const { return reads | writes; }

    /// What one of the two writes, and the other touches.
    [[nodiscard]] ComponentMask contested(const Usage& other) const {
        return (writes & other.touched()) | (other.writes & reads);
    }
    [[nodiscard]] bool clashes_with(const Usage& other) const { return !contested(other).empty(); }
};

/// What a pass can reach whatever its keys.
struct WideAccess {
    Usage components;
    Usage resources;
    Usage relations; ///< The values of their links.
    /// A ReadingCall copies the cursors and the clock, and tidies the queue as it looks at it.
    bool copies_history = false;
    bool moves_cursor = false; ///< And with it the clock.

    [[nodiscard]] bool clashes_with(const WideAccess& other) const {
        return components.clashes_with(other.components) ||
               resources.clashes_with(other.resources) || relations.clashes_with(other.relations) ||
               (copies_history && (other.copies_history || other.moves_cursor)) ||
               (other.copies_history && moves_cursor);
    }
};

/// What a pass touches.
struct Access {
    Usage rows; ///< On the entities with all of `with` and none of `without`.
    ComponentMask with;
    ComponentMask without;
    /// All of the world's toggled components, if it names any of them in its rows or keys.
    const ComponentMask* toggled = nullptr;
    std::optional<WideAccess> wide;

    WideAccess& widen() { return wide ? *wide : wide.emplace(); }
};

/// Whether one table can match both. Passes that only a toggled component keeps apart would share
/// blocks, and with them change ticks.
inline bool can_meet(const Access& a, const Access& b) {
    const ComponentMask apart = (a.with | b.with) & (a.without | b.without);
    const ComponentMask* const toggled = a.toggled != nullptr ? a.toggled : b.toggled;
    return toggled != nullptr ? (apart - *toggled).empty() : apart.empty();
}

/// Whether one writes what the other reaches from any row.
inline bool conflict_beyond_rows(const Access& a, const Access& b) {
    return (a.wide && a.wide->components.clashes_with(b.rows)) ||
           (b.wide && b.wide->components.clashes_with(a.rows)) ||
           (a.wide && b.wide && a.wide->clashes_with(*b.wide));
}

/// Whether two passes must not run at once.
inline bool conflict(const Access& a, const Access& b) {
    return (can_meet(a, b) && a.rows.clashes_with(b.rows)) || conflict_beyond_rows(a, b);
}

/// What a conflict between two steps of a schedule is about. No such step writes to links.
struct Clash {
    ComponentMask components;
    ComponentMask resources;
};

inline Clash clash_between(const Access& a, const Access& b) {
    const WideAccess wide_a = a.wide.value_or(WideAccess{});
    const WideAccess wide_b = b.wide.value_or(WideAccess{});
    return {(can_meet(a, b) ? a.rows.contested(b.rows) : ComponentMask{}) |
                wide_a.components.contested(b.rows) | wide_b.components.contested(a.rows) |
                wide_a.components.contested(wide_b.components),
            wide_a.resources.contested(wide_b.resources)};
}

} // namespace weft::detail
