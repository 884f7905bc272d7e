#pragma once

#include "exec/task_graph.hpp"
#include "schedule/fused_group.hpp"

#include <deque>
#include <optional>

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

} // namespace weft::detail
