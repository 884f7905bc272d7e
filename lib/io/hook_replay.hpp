#pragma once

#include "storage/storage_copy.hpp"
#include "world/core.hpp"

namespace weft::detail {

/// Runs the hooks that keep something outside the world in step, for the difference that a restore
/// or load makes. An entity that does not survive loses all its components, even if its handle
/// comes to mean another.
class HookReplay : NonCopyable {
public:
    /// Does all that can fail. `copy` is what the world will hold, or null if nothing survives.
    HookReplay(Core& core, const Survivors& survivors, const StorageCopy* copy);

    /// Before anything has changed. It also moves from the values that may be replaced.
    void run_on_remove() noexcept;

    /// Once all is in place. Rethrows the first exception from any of its hooks.
    void run_on_add();

private:
    struct OfComponent {
        const Component* component;
        std::vector<Entity> lost;
        std::vector<Entity> kept;
        std::vector<bool> is_kept;        ///< By slot.
        std::optional<Values> old_values; ///< Of those that are kept, if it has `on_replace`.
    };

    Core* core_;
    std::vector<OfComponent> components_; ///< Those that had holders before, in order of id.
    FirstError error_;
};

} // namespace weft::detail
