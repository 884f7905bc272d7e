#pragma once

#include "schedule/step_record.hpp"
#include "support/containers.hpp"
#include "support/utility.hpp"
#include "world/guards.hpp"

#include <atomic>
#include <map>
#include <span>
#include <string>
#include <thread>

namespace weft::detail {

enum class Slice : std::uint8_t { frame, step, fused };

/// Which thread worked on which step, and when.
class Trace {
public:
    explicit Trace(std::size_t most_events) : events_(most_events) {}

    /// For any thread. Lock-free.
    void add(Slice slice, StepId step, Instant start, Nanoseconds length) {
        if (const std::size_t place = count_++; place < events_.size()) {
            events_[place] = {start - origin_, length, std::this_thread::get_id(), step, slice};
        }
    }

    /// Steps can be removed before the trace ends.
    void learn_names(std::span<const std::unique_ptr<StepRecord>> steps);

    /// `closing` is the name of the step that has no id.
    [[nodiscard]] std::string to_json(const std::string& closing) const;

private:
    struct Event {
        Nanoseconds start;
        Nanoseconds length;
        std::thread::id thread;
        StepId step;
        Slice slice;
    };

    Instant origin_ = now();
    Buffer<Event> events_;
    std::atomic<std::size_t> count_ = 0;
    std::map<StepId, std::string> names_;
};

/// Any thread may call it, for time that it has spent on a step.
inline void charge(StepRecord& step, Trace* trace, Instant start, Nanoseconds spent, Slice slice) {
    step.timed_ns += spent.count();
    if (trace != nullptr) {
        trace->add(slice, step.id, start, spent);
    }
}

/// What a step needs to know of the frame that it runs in.
struct FrameContext {
    Core* core;
    const Workers* workers; ///< The world's, or in a task the nested ones.
    bool timed;
    Trace* trace;                          ///< May be null.
    const std::atomic<bool>* state_change; ///< Whether its StateStack has one waiting. May be null.

    /// Runs `body`, and charges the step for it if the frame is timed.
    template <class Body>
    void meter(StepRecord& step, Body body) const {
        if (!timed) {
            return body();
        }
        const Instant start = now();
        body();
        charge(step, trace, start, now() - start, Slice::step);
    }
};

} // namespace weft::detail
