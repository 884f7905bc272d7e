#pragma once

// A job that takes the World can take a snapshot in the middle of a frame. The snapshot then says
// how far that frame had come, so that a schedule can finish it after a restore.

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

/// What schedules keep in the world besides `Time`, since it decides what happens next.
struct Clocks {
    /// The time of the frame that follows one.
    [[nodiscard]] Time next_frame(Time time, double dt) const {
        return {dt, time.elapsed + dt, time.tick + (started ? 1U : 0U), time.fraction};
    }

    bool started = false; ///< Whether `Time::tick` is that of a frame.
    std::map<std::string, FixedClock, std::less<>> fixed;
    /// The frame clock, for as long as the resource `Time` shows another.
    std::optional<Time> frame_time;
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
