#pragma once

#include <weft/detail/component_mask.hpp>

#include <optional>

namespace weft::detail {

struct Usage {
    ComponentMask reads;
    ComponentMask writes;

    void add(ComponentId id, bool write) { (write ? writes : reads).add(id); }

    [[nodiscard]] bool clashes_with(const Usage& other) const {
        return writes.intersects(other.reads | other.writes) || other.writes.intersects(reads);
    }
};

/// What a pass touches.
struct Access {
    /// What it can reach whatever its keys.
    struct Wide {
        Usage components;
        Usage resources;
    };

    Usage rows; ///< On the entities with all of `with` and none of `without`.
    ComponentMask with;
    ComponentMask without;
    std::optional<Wide> wide;

    Wide& widen() { return wide ? *wide : wide.emplace(); }
};

/// Whether two passes must not run at once.
inline bool conflict(const Access& a, const Access& b) {
    const bool can_meet = !(a.with | b.with).intersects(a.without | b.without);
    return (can_meet && a.rows.clashes_with(b.rows)) ||
           (a.wide && a.wide->components.clashes_with(b.rows)) ||
           (b.wide && b.wide->components.clashes_with(a.rows)) ||
           (a.wide && b.wide &&
            (a.wide->components.clashes_with(b.wide->components) ||
             a.wide->resources.clashes_with(b.wide->resources)));
}

} // namespace weft::detail
