#pragma once

// What a schedule keeps of each step, and of the time that steps take.

#include "world/guards.hpp"

#include <weft/detail/schedule/system_parts.hpp>
#include <weft/schedule/capture.hpp>
#include <weft/schedule/observer.hpp>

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

/// A step's place in a channel that it reads.
struct Reading {
    ChannelLog* channel;
    std::shared_ptr<ChannelReader> reader;
    bool by_conditions_only;
};

/// Null unless the parameter is a Res or a Sender of a channel.
inline ChannelLog* channel_named_by(Core& core, const Parameter& parameter) {
    const bool is_resource = parameter.role == Role::resource || parameter.role == Role::sender;
    return is_resource ? core.channels.find(core.resources.id_of(*parameter.type)) : nullptr;
}

/// The clock of one schedule.
struct ScheduleClock {
    /// For messages.
    [[nodiscard]] std::string title() const {
        return name.empty() ? "a schedule with no name" : "the schedule '" + name + "'";
    }

    std::string name;
    std::size_t number = 0; ///< Among those of that name.
    std::string key;        ///< A local schedule's is its own, but is in no snapshot.
    std::optional<NamedClock> local;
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

    /// Calls `visit(const OwnedClosure&)` for all its closures but the conditions and the sorter.
    template <class Visit>
    void for_each_closure(Visit visit) const {
        for (const OwnedClosure* owned : {&parts.update, &parts.pre_update, &parts.post_update,
                                          &parts.on_add, &parts.on_remove, &job.owned}) {
            if (*owned) {
                visit(*owned);
            }
        }
        std::ranges::for_each(query.filters, visit);
    }

    /// The product of its own `every`, and those of its groups on the same clock.
    [[nodiscard]] std::uint64_t full_period() const {
        std::uint64_t product = 1;
        for (const StepRecord* step = this; step != nullptr && step != loop(); step = step->group) {
            product = std::min(product * std::min<std::uint64_t>(step->period, 1U << 31),
                               std::uint64_t{1} << 31);
        }
        return product;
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
    StepKey key;           ///< For what the world keeps of it.
    std::string path;      ///< Its groups' names and its own, for its random numbers.
    std::string key_scope; ///< What those two were numbered under, and their numbers.
    std::string path_scope;
    std::size_t key_number = 0;
    std::size_t path_number = 0;
    std::vector<Reading> readings;
    SystemParts parts;
    JobBody job;
    SetEdit set_edit; ///< For a removal, attachment or detachment.
    std::vector<OwnedClosure> conditions;
    QueryDescription query;
    ComponentMask watched;                    ///< By `changed`.
    std::vector<CaptureTerm> input;           ///< Empty if it has none.
    std::shared_ptr<IdSet> input_place;       ///< Where a job expects it.
    std::vector<const ChannelLog*> mailboxes; ///< By `with_mail`.
    std::vector<StepId> after;
    std::uint64_t period = 1;
    bool is_local = false; ///< Whether a restore leaves its cursor where it is.
    bool serial = false;
    bool independent = false;
    bool is_captured = false; ///< Whether `System::capture` has been called.
    bool on_main_thread = false;
    double fixed_dt = 0;
    std::optional<int> most_fixed_steps;

    // What may be asked for during a frame, under the schedule's mutex.
    bool enabled = true;
    bool leaving = false;

    // What frames remember.
    bool is_on = true; ///< In the running frame.
    bool is_initialised = false;
    std::shared_ptr<SystemCursor> cursor; ///< Null until it needs one.
    std::shared_ptr<const EntryLog> entry_log;
    std::atomic<std::uint64_t> timed_runs = 0;
    std::atomic<std::int64_t> timed_ns = 0;
    std::atomic<double> dropped_time = 0; ///< By a fixed-step group.

    /// For the thread that runs the frame.
    void drop_time(double seconds) { dropped_time = dropped_time + seconds; }
};

inline void run_exclusive(Core& core, const ExclusiveFn& exclusive) {
    const ScopedValue running(core.threads.current().running_object, exclusive.state.object);
    exclusive.call(exclusive.object.get(), *core.owner);
}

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

/// What passes between one frame and its observer.
struct Observation {
    FrameObserver* observer;
    const Schedule* schedule;
    FrameObserver::Wishes wishes;
    Time time = {}; ///< The frame sets it at its end.
};

/// What a step needs to know of the frame that it runs in.
struct FrameContext {
    Core* core;
    const Workers* workers; ///< The world's, or in a task the nested ones.
    bool timed;
    Trace* trace;                          ///< May be null.
    const std::atomic<bool>* state_change; ///< Whether its StateStack has one waiting. May be null.

    FunctionRef<void()> read_switches; ///< For a further frame in the same `run`.
    Observation* observation;          ///< May be null.
    std::uint64_t phase = 0;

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
