#include "world/structure/commit.hpp"

#include "world/core.hpp"
#include "world/structure/edits.hpp"

#include <algorithm>

namespace weft::detail {

IdSet commit(Core& core) {
    std::vector<CommandBuffer*> buffers = core.queue->cut();
    if (buffers.empty()) {
        core.queue->free_spent();
        core.references.settle_written(core);
        return SetState::make(core, RowSet{});
    }
    if (std::ranges::any_of(buffers, [](const CommandBuffer* s) { return s->batch.has_value(); })) {
        std::ranges::stable_sort(buffers, {}, &CommandBuffer::batch);
    }

    Growth growth(core.storage.tables);
    HookQueue hooks(core);
    Arrivals arrivals(core, buffers, growth, hooks);
    Edits edits(core, buffers, arrivals, growth, hooks);
    growth.reserve(core.parallel_copy());
    hooks.reserve();
    IdSet born;
    if (edits.leavers().empty()) {
        born = SetState::make(core, arrivals.rows());
    } else {
        core.sets->prepare_for_moves(edits.leavers(), nullptr);
        born = SetState::make(core, arrivals.handles());
    }

    // Nothing fails from here on.
    growth.keep();
    hooks.run_on_remove(nullptr);
    arrivals.apply();
    edits.apply();
    core.queue->free_spent();
    core.references.settle_written(core);
    hooks.run_on_add();
    return born;
}

} // namespace weft::detail
