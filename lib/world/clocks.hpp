#pragma once

// A job that takes the World can take a snapshot in the middle of a frame. The snapshot then says
// how far that frame had come, so that a schedule can finish it after a restore.

#include "support/utility.hpp"

#include <weft/entity.hpp>
#include <weft/time.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

/// How far a fixed-step group has come.
struct FixedClock {
    /// Lets `dt` pass, which makes at most `most` more steps due. Returns the time that is dropped.
    double let_pass(double dt, double step, int most) {
        // Groups of one name share a clock. What one with another step left is not owed to this.
        remainder = remainder < step ? remainder : 0;
        due = due_length == step ? due : 0;
        due_length = step;

        constexpr double slack = 1e-9; // Or 0.03 would not hold three steps of 0.01.
        const double passed = std::floor((remainder + dt) / step + slack);
        const double left = remainder + dt - passed * step;
        remainder = left > 0 && left < step ? left : 0;
        const double taken = std::min<double>(passed, most);
        due += static_cast<std::uint64_t>(taken);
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

/// A step that takes SinceLastRun.
struct StepKey {
    std::optional<std::string> group; ///< The fixed-step group that it lies in.
    std::string step;

    friend bool operator==(const StepKey&, const StepKey&) = default;
    friend bool operator<(const StepKey& a, const StepKey& b) { // libc++ 16 lacks optional's <=>.
        return a.group != b.group ? a.group < b.group : a.step < b.step;
    }
};

/// What the schedules of one name, or those with none, keep in the world besides a `Time`. A frame
/// may hold on to an entry, so none is ever erased.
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
    std::map<StepKey, std::optional<double>> last_runs; ///< `Time::elapsed` at each.
};

struct NamedClock {
    Time time;
    Clock clock;
};

/// All clocks, as snapshots and files keep them. The frame clock's `Time` is the resource.
struct StoredClocks {
    /// For a copy: leaves out what depends on the frame rate.
    void forget_frame_clock();

    Clock frame;
    std::map<std::string, NamedClock, std::less<>> named;
};

/// A world's clocks. While a named schedule runs, its clock and the frame clock change places, so
/// that the frame need not know which it has. In each call, `shown` is the resource `Time`.
class Clocks : NonCopyable {
public:
    /// That of the schedule which is running, or else the frame clock.
    [[nodiscard]] Clock& current() { return all_.frame; }

    void enter(const std::string& name, Time& shown);
    void leave(Time& shown) noexcept;

    /// Where the frame clock's time is.
    [[nodiscard]] const Time& time_of_frames(const Time& shown) const {
        if (displaced_ != nullptr) {
            return displaced_->time;
        }
        return frame_time ? *frame_time : shown;
    }

    [[nodiscard]] StoredClocks store(const Time& shown) const;
    void reserve_like(const StoredClocks& stored);
    /// Once the resource has been restored too.
    void restore(const StoredClocks& stored, Time& shown) noexcept;

    /// The current clock's time, for as long as the resource shows that of a step.
    std::optional<Time> frame_time;

private:
    void exchange(NamedClock& named, Time& shown) noexcept;

    StoredClocks all_;
    NamedClock* displaced_ = nullptr; ///< The running schedule's, which has the frame clock.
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
    std::string clock = {}; ///< The schedule's name.
};

/// A frame that is under way, as the structural calls of its jobs see it.
class RunningFrame {
public:
    /// Whether the running job has restored the world. Its state is then the snapshot's, and no
    /// longer this frame's.
    [[nodiscard]] virtual bool was_restored() const = 0;
    [[nodiscard]] virtual FramePosition position() const = 0;

    /// At the end of a restore or load.
    virtual void on_restore() noexcept = 0;

protected:
    ~RunningFrame() = default;
};

} // namespace weft::detail
