#pragma once

#include "exec/bound_kernel.hpp"
#include "exec/match_list.hpp"
#include "world/guards.hpp"

#include <optional>

namespace weft::detail {

/// What every kind of pass goes through: it looks up its closure, says what it will touch, claims
/// that, runs in ranges, and posts what it staged. If it is destroyed before then, that is dropped.
class RunningPass {
public:
    /// Throws Error if the thread may not start a pass, or a type is not registered.
    RunningPass(Core& core, Closure closure)
        : core_(&core), caller_(&check_caller(core, *closure.kernel)),
          kernel_(core.scope(), closure) {
        declare(closure.kernel->parameters, core.scope(), access_);
    }

    [[nodiscard]] const BoundKernel& kernel() const { return kernel_; }

    /// May be changed until `claim`.
    Access& access() { return access_; }

    void claim() { claim_.emplace(*core_, *caller_, &access_); }

    /// Runs `body` as the part of the pass that starts at its `first` entity, on any thread.
    void run_part(std::size_t first, FunctionRef<void()> body) {
        run_as_closure({core_, &kernel_.kernel(), nullptr}, {&pass_commands_, OrderTag{first}},
                       body);
    }

    /// Calls `body(Range)` for parts of `whole`, on the workers if that pays.
    template <class Body>
    void parallel_for(Range whole, Body body) {
        core_->partitioner.run(kernel_.kernel(), whole.size(), [&](Range part) {
            const Range range{whole.begin + part.begin, whole.begin + part.end};
            run_part(range.begin, [&] { body(range); });
        });
    }

    void finish() {
        pass_commands_.deliver(*core_);
        pass_commands_.post_after(caller_->thread_commands());
    }

private:
    static ThreadState& check_caller(const Core& core, const Kernel& kernel) {
        ThreadState& caller = core.threads.current();
        if (caller.callback != nullptr) {
            refuse("a pass over " + describe(kernel), *caller.callback);
        }
        return caller;
    }

    Core* core_;
    ThreadState* caller_;
    BoundKernel kernel_;
    Access access_;
    PassCommands pass_commands_; // Before the claim: if it drops values, their destructors may call
                                 // the world.
    std::optional<WorldClaim> claim_;
};

/// For a closure's thread: the match list's rows, in the sorter's order.
std::vector<Location> sorted_rows(Core& core, MatchList& matches, const Sorter& sorter);

/// Records, for change detection, that the closure may write every row of the match list.
void mark_written(const Core& core, const BoundKernel& kernel, const MatchList& matches);

} // namespace weft::detail
