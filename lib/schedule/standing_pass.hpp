#pragma once

#include "exec/sweep.hpp"
#include "schedule/frame.hpp"

namespace weft::detail {

inline Closure serial_closure(const Routine& routine) {
    return {routine.serial, static_cast<std::byte*>(routine.closure.get())};
}

/// A pass that is looked up once and run in every frame, under the frame's claim. It keeps its
/// memory from one run to the next.
class StandingPass {
public:
    /// It runs in parallel if that is allowed, and if the routine would not race.
    StandingPass(Core& core, const Routine& routine, Threading allowed);

    [[nodiscard]] bool is_parallel() const { return parallel_; }
    [[nodiscard]] const BoundKernel& kernel() const { return kernel_; }
    [[nodiscard]] Itinerary& itinerary() { return itinerary_; }
    [[nodiscard]] Sweep& sweep() { return sweep_; }
    /// Holds what the ranges stage, under their tags.
    [[nodiscard]] Outbox& outbox() { return outbox_; }

    /// Finds the rows for the next run. `within` may be null.
    void begin(const Core& core, const Access& access, const RowSet* within);

    /// Runs the closure over them, on the step's account.
    void run(const Frame& frame, StepRecord& step);

private:
    bool parallel_;
    BoundKernel kernel_;
    Itinerary itinerary_;
    Sweep sweep_;
    Pacer::Estimate estimate_;
    Outbox outbox_;
};

} // namespace weft::detail
