#pragma once

#include "exec/bound_kernel.hpp"
#include "world/bookmarks.hpp"

#include <deque>
#include <memory>
#include <vector>

namespace weft::detail {

/// The way to one `Removals`.
struct RemovalLog {
    ComponentId component;
    std::weak_ptr<Bookmark> place;
};

/// Who wants to know when entities gain or lose components.
struct Observers {
    struct BoundHook {
        BoundHook(const Scope& scope, const Hook& hook);

        ComponentId component;
        ComponentMask requires_all;
        std::shared_ptr<void> closure;
        BoundKernel kernel;
    };

    /// Throws Error if a hook names a type that is not registered.
    void bind_hooks(const Scope& scope, const Blueprint& blueprint);

    std::deque<BoundHook> on_add;
    std::deque<BoundHook> on_remove;
    std::vector<RemovalLog> logs;

    ComponentMask gains_watched;
    ComponentMask losses_watched;
};

} // namespace weft::detail
