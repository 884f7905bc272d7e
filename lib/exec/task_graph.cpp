#include "exec/task_graph.hpp"

#include "exec/isolated_group.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>
#include <thread>

namespace weft::detail {

std::vector<std::vector<std::size_t>>
direct_predecessors(std::size_t count, FunctionRef<bool(std::size_t, std::size_t)> depends) {
    std::vector<std::vector<std::size_t>> predecessors(count);
    for (std::size_t later = 0; later < count; ++later) {
        std::vector<bool> is_ancestor(later);
        for (std::size_t earlier = later; earlier-- > 0;) {
            if (!is_ancestor[earlier]) {
                if (!depends(later, earlier)) {
                    continue;
                }
                predecessors[later].push_back(earlier);
            }
            for (const std::size_t ancestor : predecessors[earlier]) {
                is_ancestor[ancestor] = true;
            }
        }
    }
    return predecessors;
}

struct TaskGraph::Task {
    std::vector<std::size_t> successors; ///< Apart from the caller's nodes.
    std::size_t lane = 0;
    std::atomic<std::size_t> unfinished_predecessors = 0;
};

struct TaskGraph::Lane {
    std::optional<std::size_t> callers_node;
    /// Made afresh for each run, for the reasons given in `Workers::run_tasks`.
    std::optional<IsolatedGroup> group;
};

class TaskGraph::Execution {
public:
    Execution(TaskGraph& graph, Workers::Job job) : graph_(&graph), job_(job) {}

    void run_all() {
        for (Lane& lane : graph_->lanes_) {
            lane.group.emplace();
        }
        for (std::size_t i = 0; i < graph_->nodes_.size(); ++i) {
            graph_->tasks_[i].unfinished_predecessors = graph_->nodes_[i].predecessors.size();
        }
        for (std::size_t i = 0; i < graph_->nodes_.size(); ++i) {
            if (graph_->nodes_[i].predecessors.empty() && !graph_->nodes_[i].on_caller) {
                spawn(i);
            }
        }
        for (Lane& lane : graph_->lanes_) {
            (*lane.group)->wait();
            lane.group.reset();
            if (lane.callers_node) {
                execute(*lane.callers_node);
            }
        }
    }

    void rethrow() const {
        if (error_) {
            std::rethrow_exception(error_);
        }
    }

private:
    // A group counts a task before it allocates it, so if that failed, a wait would never end.
    // NOLINTNEXTLINE(misc-no-recursion): the call is in a task.
    void spawn(std::size_t node) noexcept {
        IsolatedGroup& group = *graph_->lanes_[graph_->tasks_[node].lane].group;
        group->run([this, node] { execute(node); });
    }

    void execute(std::size_t node) noexcept { // NOLINT(misc-no-recursion)
        if (failed_) {
            return;
        }
        try {
            job_(node);
        } catch (...) {
            if (!failed_.exchange(true)) {
                error_ = std::current_exception();
            }
            return;
        }
        for (const std::size_t successor : graph_->tasks_[node].successors) {
            if (--graph_->tasks_[successor].unfinished_predecessors == 0) {
                spawn(successor);
            }
        }
    }

    TaskGraph* graph_;
    Workers::Job job_;
    std::atomic<bool> failed_ = false;
    std::exception_ptr error_;
};

TaskGraph::TaskGraph(std::vector<Node> nodes)
    : nodes_(std::move(nodes)), tasks_(nodes_.size()),
      lanes_(1 + static_cast<std::size_t>(std::ranges::count(nodes_, true, &Node::on_caller))) {
    std::size_t next_lane = lanes_.size() - 1;
    for (Task& task : tasks_) {
        task.lane = next_lane;
    }
    for (std::size_t i = nodes_.size(); i-- > 0;) {
        if (nodes_[i].on_caller) {
            tasks_[i].lane = --next_lane;
            lanes_[next_lane].callers_node = i;
        }
        for (const std::size_t predecessor : nodes_[i].predecessors) {
            tasks_[predecessor].lane = std::min(tasks_[predecessor].lane, tasks_[i].lane);
            if (!nodes_[i].on_caller) {
                tasks_[predecessor].successors.push_back(i);
            }
        }
    }
}

TaskGraph::~TaskGraph() = default;

bool TaskGraph::run(const Workers& workers, Workers::Job job) {
    Execution run(*this, job);
    bool entered = false;
    // Carries the caller's rounding mode into a private arena, which has one of its own.
    IsolatedGroup callers_mode;
    // The caller stays in one isolated region throughout: in another, it could not take up the
    // tasks that it has spawned, and TBB promises no other thread that would.
    workers.enter([&, caller = std::this_thread::get_id()] {
        entered = std::this_thread::get_id() == caller;
        if (entered) {
            callers_mode->run_and_wait([&] { run.run_all(); });
        }
    });
    run.rethrow();
    return entered;
}

} // namespace weft::detail
