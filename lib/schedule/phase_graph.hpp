#pragma once

#include "exec/task_graph.hpp"
#include "schedule/fused_group.hpp"

#include <deque>
#include <optional>

namespace weft::detail {

/// The steps between two that run alone: strands, and the order among them.
///
/// Tasks cost tens of microseconds, so it measures its strands, and runs them one after another on
/// the caller unless overlapping would gain more than that.
class Weave {
public:
    explicit Weave(std::span<BoundStep* const> steps);

    [[nodiscard]] const std::deque<Strand>& strands() const { return strands_; }

    void run(const Frame& frame);

private:
    void run_timed(const Frame& frame, std::size_t strand);
    void judge();

    std::deque<Strand> strands_;
    std::optional<TaskGraph> graph_; ///< Unless each strand depends on the one before.
    std::vector<Nanoseconds> costs_; ///< Of each strand, when it last had something to do.
    std::vector<Nanoseconds> ends_;
    bool worth_tasks_ = true;
    int untimed_runs_left_ = 0;
};

} // namespace weft::detail
