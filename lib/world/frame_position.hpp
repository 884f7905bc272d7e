#pragma once

// A job that takes the World can take a snapshot in the middle of a frame. The snapshot then says
// how far that frame had come, so that a schedule can finish it after a restore.

#include <weft/entity.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace weft::detail {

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
