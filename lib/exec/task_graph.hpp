#pragma once

// Runs nodes as TBB tasks, each as soon as its predecessors have ended, so that none ever waits.
// TBB does not replace a blocked worker, and never promises a second one; hence also no `enqueue`.
//
// Some nodes must run on the caller, which can wait only for a whole task group. So each of those
// has a lane: a group of the nodes that it depends on, and that no earlier one does. The caller
// waits for the lanes in turn, helping with any task meanwhile.

#include "exec/workers.hpp"

#include <cstddef>
#include <vector>

namespace weft::detail {

/// For each of `count` things in serial order: the earlier ones that it depends on, without those
/// that it also depends on through another.
std::vector<std::vector<std::size_t>>
direct_predecessors(std::size_t count,
                    FunctionRef<bool(std::size_t later, std::size_t earlier)> depends);

class TaskGraph : NonCopyable {
public:
    struct Node {
        std::vector<std::size_t> predecessors; ///< Places of earlier nodes.
        bool on_caller = false;                ///< Such nodes run in their order.
    };

    explicit TaskGraph(std::vector<Node> nodes);
    ~TaskGraph();

    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

    /// Calls `job` for each node. A job that spreads work must use `Workers::nested`. If one
    /// throws, those that have not begun are skipped, and this rethrows.
    ///
    /// Returns false, with nothing done, if the arena has no room for the caller.
    [[nodiscard]] bool run(const Workers& workers, Workers::Job job);

private:
    struct Task;
    struct Lane;
    class Execution;

    std::vector<Node> nodes_;
    std::vector<Task> tasks_;
    std::vector<Lane> lanes_; ///< The last is for the nodes that the caller's do not depend on.
};

} // namespace weft::detail
