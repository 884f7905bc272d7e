#pragma once

#include "change/lineage.hpp"
#include "change/toggle_plan.hpp"
#include "observe/hook_queue.hpp"

namespace weft::detail {

/// Takes the local components across a restore or load, which replaces all rows. Those of the
/// entities that stay wait outside the tables meanwhile. The others go with their rows.
class LocalValues : NonCopyable {
public:
    /// `tables` are those that the world will have, with room for their rows.
    LocalValues(const Storage& storage, std::span<Table* const> tables, const Survivors& survivors,
                TogglePlan& toggles, HookQueue& hooks);

    /// After the hooks, and before the rows go. The TogglePlan then moves them back in.
    void set_aside() noexcept;

private:
    struct Kept {
        Entity entity;
        Location to;
        std::byte* value;
    };
    struct OfComponent {
        const Component* component;
        std::vector<Kept> kept;
        Allocation memory;
    };

    const Storage* storage_;
    std::vector<OfComponent> components_;
};

} // namespace weft::detail
