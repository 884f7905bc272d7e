#pragma once

/// \file
/// The scheduler. Write the steps of a frame in the order you mean. Weft reads from their
/// signatures which may overlap or fuse, and the result is that of running them one by one.

#include <weft/published.hpp>
#include <weft/schedule/capture.hpp>
#include <weft/schedule/observer.hpp>
#include <weft/schedule/state_stack.hpp>
#include <weft/schedule/step.hpp>
#include <weft/schedule/step_list.hpp>
#include <weft/since_last_run.hpp>
#include <weft/time.hpp>
#include <weft/weft.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// What one step has cost, from `Schedule::timings`.
struct StepTiming {
    std::string name;       ///< As it was given.
    std::size_t depth = 0;  ///< How many groups it lies in.
    bool is_group = false;  ///< If so, its time includes that of its steps.
    std::uint64_t runs = 0; ///< How often it has run.
    double seconds = 0;     ///< In all those runs, and summed over the threads.
};

/// That one step waits for another, from `Schedule::edges`.
struct StepEdge {
    std::size_t earlier = 0; ///< Its place in `Schedule::timings`.
    std::size_t later = 0;   ///< The place of the step that waits.
    /// The types that both use, or the like, one to a line. Empty if either step runs alone.
    std::string reasons;
};

/// The steps of a frame, for one world, which it follows if that is moved. Any thread may call it
/// at any time, except to move or destroy it.
///
/// Each schedule has a clock of its own, which `Time` shows during its `run`. The world keeps the
/// clock under the schedule's name. Schedules that share a name, or have none, are numbered among
/// those that live, so one that is made anew goes on with the clock of its predecessor.
class Schedule : public StepList {
public:
    /// With no steps yet. Between frames, `Time` shows the clock of the first unnamed schedule.
    explicit Schedule(World& world);

    /// With a name. Throws Error if that is empty.
    Schedule(World& world, const std::string& name);

    /// A schedule that belongs to this process, such as one that draws. Its clock, its switches and
    /// what its steps remember are in no snapshot, hash or file, and no restore rewinds them.
    Schedule(World& world, LocalMode local);

    /// A local schedule with a name. Throws Error if that is empty.
    Schedule(World& world, const std::string& name, LocalMode local);
    /// Handles to its steps follow it.
    Schedule(Schedule&&) noexcept = default;
    /// Replaces this schedule. Handles to the steps of the other follow them here. If the other has
    /// the same name and has not run yet, it goes on with this one's clock.
    Schedule& operator=(Schedule&& other); // NOLINT(performance-noexcept-move-constructor)
    Schedule(const Schedule&) = delete;
    Schedule& operator=(const Schedule&) = delete;
    ~Schedule() = default;

    /// Structural: commits, advances `Time` by `dt`, runs the steps, and commits again. The caller
    /// is the frame's main thread. If the world was restored to a snapshot from one of this
    /// schedule's jobs, the rest of that frame runs first.
    ///
    /// Throws Error, before anything has run, if `dt` is negative or not finite, if it holds more
    /// than a million fixed steps, if a system would race, or if a capture leads into a fixed-step
    /// group. If a step throws, this rethrows, and an Error then names the step and the entity. Any
    /// step may have run in part, and what the steps staged since the last commit is dropped.
    void run(double dt);

    /// For a StateStack: `fn` is called when this schedule is pushed. It takes what a job takes.
    template <class Fn>
    Schedule& on_enter(Fn fn) {
        return on(detail::Transition::enter, detail::make_exclusive(std::move(fn)));
    }
    /// Adds a callback, like `on_enter`, for when the schedule is popped or replaced.
    template <class Fn>
    Schedule& on_exit(Fn fn) {
        return on(detail::Transition::exit, detail::make_exclusive(std::move(fn)));
    }
    /// Adds a callback, like `on_enter`, for when another schedule is pushed on top of this one.
    template <class Fn>
    Schedule& on_pause(Fn fn) {
        return on(detail::Transition::pause, detail::make_exclusive(std::move(fn)));
    }
    /// Adds a callback, like `on_enter`, for when the schedule is on top again.
    template <class Fn>
    Schedule& on_resume(Fn fn) {
        return on(detail::Transition::resume, detail::make_exclusive(std::move(fn)));
    }

    /// The steps and what orders them, in Graphviz's DOT language. Edges that others imply are
    /// left out. Throws Error if a system would race.
    [[nodiscard]] std::string graph() const;

    /// The edges of `graph`, for a program to read. Throws Error if a system would race.
    [[nodiscard]] std::vector<StepEdge> edges() const;

    /// As it was given; empty if none was.
    [[nodiscard]] const std::string& name() const;
    /// Its world, wherever that has been moved. Throws Error if that is gone.
    [[nodiscard]] World& world() const;

    /// From the next frame on, tells this observer of each frame, in the place of any other. Null
    /// stands for none. The schedule keeps each observer that it has had alive.
    void observe(std::shared_ptr<FrameObserver> observer);

    /// Starts or stops timing the steps, from the next frame on.
    void record_timings(bool on = true);
    /// For each step in order, and then for the commit at the "end of frame", the totals of all the
    /// frames that have been timed.
    [[nodiscard]] std::vector<StepTiming> timings() const;

    /// Starts a new trace, and times the steps while it lasts. It keeps the first `most_events`.
    /// Throws Error while the schedule is running.
    void start_trace(std::size_t most_events = 1'000'000);
    /// Ends the trace, and returns it in Chrome's JSON format, which Perfetto opens.
    /// Throws Error while the schedule is running, or if there is no trace.
    [[nodiscard]] std::string finish_trace();

private:
    friend StateStack;
    friend detail::ScheduleState;

    explicit Schedule(std::shared_ptr<detail::ScheduleState> schedule);
    [[nodiscard]] const std::shared_ptr<detail::ScheduleState>& state() const;
    Schedule& on(detail::Transition transition, detail::ExclusiveFn exclusive);

    std::shared_ptr<detail::ScheduleState> state_;
};

} // namespace weft
