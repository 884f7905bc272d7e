#include "schedule/phase_graph.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

bool depends(const FusedGroup& later, const FusedGroup& earlier) {
    return std::ranges::any_of(later.steps(), [&](const BoundStep* step) {
        return std::ranges::any_of(
            earlier.steps(), [&](const BoundStep* other) { return step->depends_on(*other); });
    });
}

} // namespace

PhaseGraph::PhaseGraph(std::span<BoundStep* const>& steps) {
    for (; !steps.empty(); steps = steps.subspan(1)) {
        if (!groups_.empty() && groups_.back().try_fuse(*steps[0])) {
            continue;
        }
        if (groups_.size() == tuning::most_overlapping) {
            break;
        }
        groups_.emplace_back(*steps[0]);
    }

    std::vector<TaskGraph::Node> nodes;
    bool is_chain = true;
    for (auto& predecessors : direct_predecessors(groups_.size(), [&](auto later, auto earlier) {
             return depends(groups_[later], groups_[earlier]);
         })) {
        const std::size_t i = nodes.size();
        is_chain &= i == 0 || std::ranges::count(predecessors, i - 1) > 0;
        nodes.push_back({std::move(predecessors), groups_[i].steps()[0]->on_main_thread()});
    }
    if (!is_chain) {
        graph_.emplace(std::move(nodes));
        costs_.resize(groups_.size());
        ends_.resize(groups_.size());
    }
}

void PhaseGraph::run(const FrameContext& frame) {
    const bool shakes = frame.core->workers.shakes();
    const bool has_choice =
        graph_ && (shakes || untimed_runs_left_-- <= 0) && frame.workers->concurrency() > 1;
    if (!has_choice) {
        untimed_runs_left_ = std::max(untimed_runs_left_, 0);
        for (FusedGroup& fused : groups_) {
            fused.run(frame);
        }
        return;
    }

    FrameContext in_task = frame;
    in_task.workers = &Workers::nested();
    const auto run_task = [&](std::size_t fused) { run_timed(in_task, fused); };
    if (!(worth_tasks_ || shakes) || !graph_->run(*frame.workers, run_task)) {
        for (std::size_t fused = 0; fused < groups_.size(); ++fused) {
            run_timed(frame, fused);
        }
    }
    update_costs();
}

void PhaseGraph::run_timed(const FrameContext& frame, std::size_t fused) {
    const Instant start = now();
    if (groups_[fused].run(frame)) {
        costs_[fused] = now() - start;
    }
}

/// Overlapping can gain at most the time that is not on the longest path.
void PhaseGraph::update_costs() {
    Nanoseconds total{};
    Nanoseconds longest{};
    for (std::size_t i = 0; i < groups_.size(); ++i) {
        Nanoseconds start{};
        for (const std::size_t predecessor : graph_->nodes()[i].predecessors) {
            start = std::max(start, ends_[predecessor]);
        }
        ends_[i] = start + costs_[i];
        longest = std::max(longest, ends_[i]);
        total += costs_[i];
    }
    worth_tasks_ = total - longest >= tuning::worth_overlapping;
    const bool cheap = static_cast<double>(total.count()) <
                       tuning::ns_worth_timing * static_cast<double>(groups_.size());
    untimed_runs_left_ = cheap && !worth_tasks_ ? tuning::untimed_runs : 0;
}

} // namespace weft::detail
