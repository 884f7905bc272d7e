#include "world/structure/commit.hpp"

#include "world/core.hpp"
#include "world/structure/edits.hpp"

#include <algorithm>

namespace weft::detail {

IdSet commit(Core& core) {
    std::vector<Segment*> segments = core.inbox->cut();
    if (segments.empty()) {
        core.inbox->sweep();
        core.references.settle_written(core);
        return SetState::make(core, RowSet{});
    }
    if (std::ranges::any_of(segments, [](const Segment* s) { return s->batch.has_value(); })) {
        std::ranges::stable_sort(segments, {}, &Segment::batch);
    }

    Growth growth(core.storage.tables);
    Notices notices(core);
    Arrivals arrivals(core, segments, growth, notices);
    Edits edits(core, segments, arrivals, growth, notices);
    growth.reserve(core.parallel_copy());
    notices.reserve();
    IdSet born;
    if (edits.leavers().empty()) {
        born = SetState::make(core, arrivals.rows());
    } else {
        core.sets->prepare_for_moves(edits.leavers(), nullptr);
        born = SetState::make(core, arrivals.handles());
    }

    // Nothing fails from here on.
    growth.keep();
    notices.tell_losses(nullptr);
    arrivals.apply();
    edits.apply();
    core.inbox->sweep();
    core.references.settle_written(core);
    notices.tell_gains();
    return born;
}

} // namespace weft::detail
