#include "schedule/standing_pass.hpp"

#include "world/running_pass.hpp"

namespace weft::detail {

StandingPass::StandingPass(Core& core, const Routine& routine, Threading allowed)
    : parallel_(allowed == Threading::parallel && routine.parallel != nullptr),
      kernel_(core.scope(),
              {parallel_ ? routine.parallel : routine.serial, serial_closure(routine).object}),
      sweep_(kernel_, itinerary_) {}

void StandingPass::begin(const Core& core, const Access& access, const RowSet* within) {
    itinerary_.assign(core.storage.tables, access.with, access.without, within);
    stamp_writes(core, kernel_, itinerary_);
    sweep_.restart();
}

void StandingPass::run(const Frame& frame, StepRecord& step) {
    const auto run_range = [&](Range range) {
        frame.meter(step, [&] {
            run_as_closure({frame.core, &kernel_.kernel(), nullptr},
                           {&outbox_, OrderTag{range.begin}}, [&] { sweep_.run(range); });
        });
    };
    if (parallel_) {
        frame.core->pacer.run(*frame.workers, &estimate_, itinerary_.size(), run_range);
    } else {
        run_range({0, itinerary_.size()});
    }
}

} // namespace weft::detail
