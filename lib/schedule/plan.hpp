#pragma once

#include "exec/task_graph.hpp"
#include "schedule/fused_group.hpp"

#include <weft/time.hpp>

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace weft::detail {

/// The steps between two that run alone: fused groups, and the order among them.
///
/// Tasks cost tens of microseconds, so it measures its fused groups, and runs them one after
/// another on the caller unless overlapping would gain more than that.
class PhaseGraph {
public:
    /// Takes steps off the front, as many as may overlap.
    explicit PhaseGraph(std::span<BoundStep* const>& steps);

    [[nodiscard]] const std::deque<FusedGroup>& groups() const { return groups_; }

    void run(const FrameContext& frame);

private:
    void run_timed(const FrameContext& frame, std::size_t fused);
    void update_costs();

    std::deque<FusedGroup> groups_;
    std::optional<TaskGraph> graph_; ///< Unless each fused group depends on the one before.
    std::vector<Nanoseconds> costs_; ///< Of each fused group, when it last had something to do.
    std::vector<Nanoseconds> ends_;
    bool worth_tasks_ = true;
    int untimed_runs_left_ = 0;
};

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

    /// `closing` stands for the commit that ends a frame. It and the clock must outlive the plan.
    /// Throws Error if a system would race, or a capture leads into a fixed-step group.
    Plan(Core& core, std::span<const std::unique_ptr<StepRecord>> records, StepRecord& closing,
         ScheduleClock& clock);

    /// In serial order, without the closing commit.
    [[nodiscard]] const std::deque<BoundStep>& steps() const { return steps_; }
    [[nodiscard]] std::span<const Phase> phases() const { return phases_; }

    /// For a thread that has claimed the whole world. If it throws, `held` has what the steps
    /// staged since the last commit. Returns false if it only finished a restored frame, in which a
    /// change of state was asked for.
    bool run(const FrameContext& frame, PassCommands& held, double dt);

private:
    class Execution;

    void divide_into_phases();
    void connect_captures();
    void find_timers(Core& core);

    std::deque<BoundStep> steps_;
    std::vector<BoundStep*> outer_steps_; ///< Those in no fixed-step group.
    std::vector<CaptureSlot*> captures_;
    std::vector<Phase> phases_;
    std::vector<StepRecord*> with_init_;
    StepRecord* closing_;
    ScheduleClock* clock_;
    std::vector<const StepRecord*> fixed_groups_;
    /// The channels with ticks that its steps name, each with the first fixed-step group that does.
    std::vector<std::pair<const ChannelLog*, const StepRecord*>> timers_;
    bool follows_entries_ = false; ///< Whether its `changed` systems have their logs.
    std::uint64_t fingerprint_;    ///< Tells whether a FramePosition is of these steps.
};

/// Visits the pairs of steps of which the later waits for the earlier, and says why. Those that
/// other pairs imply are left out.
void for_each_edge(
    const Core& core, const Plan& plan,
    FunctionRef<void(const BoundStep& earlier, const BoundStep& later, const std::string& why)>
        visit);

/// For Graphviz.
std::string to_dot(const Core& core, const Plan& plan);

/// Any bytes as a quoted string. What is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);
/// A quoted label. What is not UTF-8, and control characters other than a line break, become
/// U+FFFD, and the text is cut after about 1,000 bytes.
std::string dot_string(std::string_view text);

} // namespace weft::detail
