#pragma once

#include "schedule/trace.hpp"
#include "world/guards.hpp"

namespace weft::detail {

/// What a step needs to know of the frame that it runs in.
struct Frame {
    Core* core;
    const Workers* workers; ///< The world's, or in a task the nested ones.
    bool timed;
    Trace* trace;                          ///< May be null.
    const std::atomic<bool>* state_change; ///< Whether its StateStack has one waiting. May be null.

    /// Any thread may call it, for time that it has spent on a step.
    void charge(StepRecord& step, Instant start, Nanoseconds spent, Slice slice) const {
        step.timed_ns += spent.count();
        if (trace != nullptr) {
            trace->add(slice, step.id, start, spent);
        }
    }

    /// Runs `body`, and charges the step for it if the frame is timed.
    template <class Body>
    void meter(StepRecord& step, Body body) const {
        if (!timed) {
            return body();
        }
        const Instant start = now();
        body();
        charge(step, start, now() - start, Slice::step);
    }
};

} // namespace weft::detail
