#pragma once

#include <weft/time.hpp>

#include <atomic>
#include <cstddef>
#include <string>

namespace weft {

class Schedule;

/// Follows the frames of a schedule from outside, as a debugger or a profiler does. It is no step,
/// so it is in no snapshot, hash or graph. See `Schedule::observe`.
///
/// Its calls come on the thread that runs the frame, and may block it. If one throws, so does
/// `run`.
class FrameObserver {
public:
    /// What it asks of one frame.
    struct Wishes {
        /// Run the steps one at a time, with `after_step` after each. The result is the same.
        bool each_step = false;
        bool timings = false; ///< Time the steps, as `Schedule::record_timings` does.
    };

    FrameObserver() = default;
    FrameObserver(const FrameObserver&) = delete;
    FrameObserver& operator=(const FrameObserver&) = delete;
    virtual ~FrameObserver() = default;

    /// Before `run` has claimed the world.
    virtual Wishes before_frame(const Schedule& schedule) = 0;

    /// After a step has run, or a commit. It may call the world as a job does. `step` is the place
    /// of that step in `Schedule::timings`.
    virtual void after_step(const Schedule& schedule, std::size_t step,
                            const std::string& name) = 0;

    /// Once `run` has let go of the world, unless the frame has thrown. `time` is that frame's.
    virtual void after_frame(const Schedule& schedule, const Time& time) = 0;

    /// Any thread may change it. A frame that starts while it is false makes none of these calls.
    std::atomic<bool> is_awake = true;
};

} // namespace weft
