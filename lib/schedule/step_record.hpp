#pragma once

// What a schedule keeps of each step, and of the time that steps take.

#include "world/guards.hpp"

#include <weft/detail/schedule/system_parts.hpp>
#include <weft/schedule/capture.hpp>

#include <atomic>
#include <map>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace weft::detail {

/// The numbers go into the fingerprint that files hold.
enum class StepKind : std::uint8_t {
    system,
    job,
    world_job,
    commit,
    removal,
    group,
    fixed_group,
    attachment,
    detachment,
    subtree_removal
};

/// What a schedule knows of one step. It outlasts the plans that are made from it.
struct StepRecord {
    StepRecord(StepKind step_kind, std::string step_name)
        : kind(step_kind), name(std::move(step_name)) {}

    [[nodiscard]] bool is_group() const {
        return kind == StepKind::group || kind == StepKind::fixed_group;
    }

    /// The nearest of this step and its groups that passes `test`, or null.
    template <class Test>
    [[nodiscard]] const StepRecord* find_upwards(Test test) const {
        const StepRecord* step = this;
        while (step != nullptr && !std::invoke(test, *step)) {
            step = step->group;
        }
        return step;
    }
    [[nodiscard]] bool is_or_lies_in(StepId other) const {
        return find_upwards([&](const StepRecord& step) { return step.id == other; }) != nullptr;
    }
    /// The fixed-step group that it lies in, or null.
    [[nodiscard]] const StepRecord* loop() const {
        const auto is_fixed = [](const StepRecord& s) { return s.kind == StepKind::fixed_group; };
        return group != nullptr ? group->find_upwards(is_fixed) : nullptr;
    }

    /// For messages: "the system 'gravity'".
    [[nodiscard]] std::string title() const {
        const char* const noun = kind == StepKind::system ? "system"
                                 : is_group()             ? "group"
                                                          : "step";
        return std::string("the ") + noun + " '" + name + "'";
    }

    // What it has been told. This changes only between frames.
    const StepKind kind;
    const std::string name;
    StepId id = StepId::none;
    std::size_t position = 0; ///< In serial order.
    const StepRecord* group = nullptr;
    SystemParts parts;
    JobBody job;
    SetEdit set_edit; ///< For a removal, attachment or detachment.
    std::vector<OwnedClosure> conditions;
    QueryDescription query;
    ComponentMask watched;              ///< By `changed`.
    std::vector<CaptureTerm> input;     ///< Empty if it has none.
    std::shared_ptr<IdSet> input_place; ///< Where a job expects it.
    std::vector<StepId> after;
    std::uint64_t period = 1;
    bool is_local = false; ///< Whether a restore leaves its cursor where it is.
    bool serial = false;
    bool on_main_thread = false;
    double fixed_dt = 0;
    int most_fixed_steps = 0;

    // What may be asked for during a frame, under the schedule's mutex.
    bool enabled = true;
    bool leaving = false;

    // What frames remember.
    std::shared_ptr<Cursor> cursor; ///< Null until it needs one.
    std::atomic<std::uint64_t> timed_runs = 0;
    std::atomic<std::int64_t> timed_ns = 0;
    std::atomic<double> dropped_time = 0; ///< By a fixed-step group.

    /// For the thread that runs the frame.
    void drop_time(double seconds) { dropped_time = dropped_time + seconds; }
};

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
