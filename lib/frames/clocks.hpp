#pragma once

// This room owns what a world keeps from one frame to the next: the clocks of its schedules, the
// places of steps in channels, and the counts of random draws.

// A job that takes the World can take a snapshot in the middle of a frame. The snapshot then says
// how far that frame had come, so that a schedule can finish it after a restore.

#include "support/numbered_names.hpp"
#include "support/utility.hpp"

#include <weft/entity.hpp>
#include <weft/time.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

/// How far a fixed-step group has come.
struct FixedClock {
    /// More steps than this are never due at once.
    static constexpr std::uint64_t most_due = 1'000'000;

    /// How many steps `let_pass` would find in `dt`.
    [[nodiscard]] double steps_in(double dt, double step) const {
        constexpr double slack = 1e-9; // Or 0.03 would not hold three steps of 0.01.
        return std::floor((remainder_for(step) + dt) / step + slack);
    }

    /// A group that is made anew goes on with its clock, but is not owed what a longer step left.
    [[nodiscard]] double remainder_for(double step) const {
        return remainder < step ? remainder : 0;
    }
    [[nodiscard]] std::uint64_t due_for(double step) const { return due_length == step ? due : 0; }

    /// Lets `dt` pass, which makes at most `most` more steps due. Returns the time that is dropped.
    double let_pass(double dt, double step, double most) {
        const double passed = steps_in(dt, step);
        const double left = remainder_for(step) + dt - passed * step;
        const double taken = std::min(passed, most);
        remainder = left > 0 && left < step ? left : 0;
        due = due_for(step) + static_cast<std::uint64_t>(taken);
        due_length = step;
        return (passed - taken) * step;
    }

    [[nodiscard]] Time latest_step(double step) const { return {step, elapsed, steps - 1}; }
    [[nodiscard]] Time next_step(double step) const { return {step, elapsed + step, steps}; }

    /// For a step that is due.
    void begin_step(double step) {
        elapsed += step;
        ++steps;
        --due;
    }

    double remainder = 0; ///< Time that has passed, and is too short for a step.
    double elapsed = 0;
    std::uint64_t steps = 0; ///< That have begun.
    std::uint64_t due = 0;   ///< Steps whose time has passed, and that have not begun,
    double due_length = 0;   ///< and how long each is.
};

/// Names a step among those of its schedule. Both names are keys of NumberedNames.
struct StepKey {
    std::optional<std::string> group; ///< The fixed-step group that it lies in.
    std::string step;

    friend bool operator==(const StepKey&, const StepKey&) = default;
    friend bool operator<(const StepKey& a, const StepKey& b) { // libc++ 16 lacks optional's <=>.
        return a.group != b.group ? a.group < b.group : a.step < b.step;
    }
};

/// Whether a clock's key is that of a schedule with a name.
inline bool is_named(const std::string& clock) {
    return !clock.empty() && clock[0] != '\0';
}

/// What a schedule keeps in the world besides a `Time`. A frame may hold on to an entry, so none is
/// ever erased.
struct Clock {
    /// The time of the frame that follows one.
    [[nodiscard]] Time next_frame(Time time, double dt) const {
        return {dt, time.elapsed + dt, time.tick + (started ? 1U : 0U), time.fraction};
    }

    /// Adds the entries that `assign` will need.
    void reserve_like(const Clock& other);
    void assign(const Clock& other) noexcept;

    /// Of each fixed-step group, only the steps that it has taken stay.
    void forget_frame_rate();

    bool started = false; ///< Whether `Time::tick` is that of a frame.
    std::map<std::string, FixedClock, std::less<>> fixed;
    std::map<StepKey, std::optional<double>> last_runs; ///< `Time::elapsed`, for SinceLastRun.
    std::map<StepKey, std::optional<double>>
        last_turns; ///< `Time::elapsed`, for `dt` under `every`.
};

struct NamedClock {
    Time time;
    Clock clock;
};

/// All clocks, as snapshots and files keep them. The frame clock is that of the first unnamed
/// schedule, and its `Time` is the resource.
struct StoredClocks {
    /// For a copy: leaves out what depends on the frame rate.
    void forget_frame_clock();

    /// For a hash: leaves out what only follows from the rest.
    void forget_turns();

    Clock frame;
    std::map<std::string, NamedClock, std::less<>> named;
};

/// A world's clocks. While any schedule but that of the frame clock runs, its `Time` and the
/// resource change places. In each call, `shown` is the resource.
class Clocks : NonCopyable {
public:
    /// For any thread: the number of a schedule that is not local, among those of its name.
    [[nodiscard]] std::size_t add_schedule(const std::string& name);
    void remove_schedule(const std::string& name, std::size_t number) noexcept;
    [[nodiscard]] bool has_schedules();

    /// That of the schedule which is running, or else the frame clock.
    [[nodiscard]] Clock& current() { return running_ != nullptr ? running_->clock : all_.frame; }

    /// `local` is the clock of a local schedule, and otherwise null.
    void enter(const std::string& key, NamedClock* local, Time& shown);
    void leave(Time& shown) noexcept;

    /// Where the frame clock's time is.
    [[nodiscard]] const Time& time_of_frames(const Time& shown) const {
        if (running_ != nullptr) {
            return running_->time;
        }
        return frame_time ? *frame_time : shown;
    }

    [[nodiscard]] StoredClocks store(const Time& shown) const;

    void reserve_like(const StoredClocks& stored);

    /// Once the resource has been restored too. Until then it was `before`.
    void restore(const StoredClocks& stored, Time& shown, const Time& before) noexcept;

    /// The current clock's time, for as long as the resource shows that of a step.
    std::optional<Time> frame_time;
    /// What the latest fixed-step group of the simulation left over, for local schedules.
    double latest_fraction = 0;

private:
    StoredClocks all_;
    NamedClock* running_ = nullptr; ///< Its `time` is the frame clock's meanwhile.
    bool is_running_local_ = false;
    std::mutex mutex_;
    NumberedNames schedules_;
};

struct FramePosition {
    /// A capture that later steps may still use.
    struct Capture {
        std::uint64_t number = 0; ///< Among all of the schedule's, in serial order.
        std::vector<Entity> latest;
        std::vector<Entity> gathered;
    };

    std::uint64_t schedule = 0;   ///< A hash of its steps' names and kinds.
    std::uint64_t steps_done = 0; ///< In serial order, the job included. 0 in a system's `init`.
    bool is_in_group = false;     ///< Whether the job lies in a fixed-step group,
    std::string group;            ///< and that group's name.
    std::vector<Capture> captures;
    std::string clock = {}; ///< The key of the schedule's clock.
};

/// A frame that is under way, as the structural calls of its jobs see it.
class RunningFrame {
public:
    [[nodiscard]] virtual bool is_local() const = 0;

    /// Whether the running job has restored the world. Its state is then the snapshot's, and no
    /// longer this frame's.
    [[nodiscard]] virtual bool was_restored() const = 0;
    [[nodiscard]] virtual FramePosition position() const = 0;

    /// At the end of a restore or load.
    virtual void on_restore() noexcept = 0;
    /// After that call's claim. Work that was staged between frames is committed as `run` would.
    virtual void commit_restored() = 0;

protected:
    ~RunningFrame() = default;
};

} // namespace weft::detail
