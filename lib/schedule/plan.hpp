#pragma once

#include "schedule/phase_graph.hpp"

#include <weft/time.hpp>

#include <deque>
#include <memory>
#include <span>
#include <vector>

namespace weft::detail {

/// A schedule's steps, ready to run: a sequence of phases, each of which ends before the next.
class Plan {
public:
    /// Steps that may overlap, or else one that runs alone.
    struct Phase {
        std::vector<BoundStep*> steps;
        std::size_t steps_done = 0;   ///< By its end, in serial order.
        std::list<PhaseGraph> graphs; ///< One after another. None for a step that runs alone.
        std::vector<CaptureSlot*> last_uses;
        /// For a fixed-step group: how many of the following phases, and which steps, it repeats.
        std::size_t loop_length = 0;
        std::vector<BoundStep*> loop_steps;
    };

    /// `closing` stands for the commit that ends a frame. Throws Error if a system would race.
    Plan(Core& core, std::span<const std::unique_ptr<StepRecord>> records, StepRecord& closing);

    /// In serial order, without the closing commit.
    [[nodiscard]] const std::deque<BoundStep>& steps() const { return steps_; }
    [[nodiscard]] std::span<const Phase> phases() const { return phases_; }

    /// Under the schedule's mutex: fixes which steps are on for the next frame.
    void read_switches();

    /// For a thread that has claimed the whole world. If it throws, `held` has what the steps
    /// staged since the last commit. Returns false if it only finished a restored frame, in which a
    /// change of state was asked for.
    bool run(const FrameContext& frame, PassCommands& held, double dt);

private:
    class Execution;

    void divide_into_phases();
    void connect_captures();

    std::deque<BoundStep> steps_;
    std::vector<BoundStep*> outer_steps_; ///< Those in no fixed-step group.
    std::vector<CaptureSlot*> captures_;
    std::vector<Phase> phases_;
    std::vector<StepRecord*> to_initialise_;
    StepRecord* closing_;
    std::uint64_t fingerprint_; ///< Tells whether a FramePosition is of these steps.
};

} // namespace weft::detail
