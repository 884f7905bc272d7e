#include "pass/plain_pass.hpp"

#include "pass/pass.hpp"

#include <limits>

namespace weft::detail {

namespace {

using Estimate = AdaptivePartitioner::Estimate;

/// It stops counting once there are more than `most`.
std::size_t count_rows(std::span<const Table* const> tables, std::size_t most) {
    std::size_t rows = 0;
    for (const Table* table : tables) {
        rows += table->size();
        if (rows > most) [[unlikely]] {
            break;
        }
    }
    return rows;
}

WEFT_NOINLINE void record_writes(const PassPlan& plan) {
    for (const Table* table : plan.tables()) {
        plan.binding().record_writes(*table, Row{}, table->size());
    }
    for (ResourceWrites* const writes : plan.binding().written_resources) {
        writes->note();
    }
}

/// The whole of a short pass, as a body for `run_as_closure`.
struct TableLoop {
    void operator()() const {
        const Kernel::Loop loop = closure.kernel->dense;
        std::byte* const object = closure.object;
        const std::size_t width = plan->binding().columns.size();
        const std::size_t mask = group_mask;
        Rows rows;
        std::byte* const* columns = plan->columns();
        for (const Table* table : tables) {
            if (const std::size_t size = table->size(); size > 0) [[likely]] {
                rows.columns = columns;
                rows.count = size;
                rows.grouped = size & mask;
                loop(object, rows);
            }
            columns += width;
        }
    }

    const PassPlan* plan;
    std::span<const Table* const> tables;
    Closure closure;
    std::size_t group_mask;
};

/// Under the claim. If it throws, what the closure has staged and sent is left in `commands`.
WEFT_NOINLINE void run_long(Core& core, ThreadState& thread, Closure closure,
                            const QueryDescription* query, PassCommands& commands) {
    Pass pass(core, closure, Threading::parallel, query);
    try {
        pass.match(nullptr);
        pass.run({});
        pass.finish(thread);
    } catch (...) {
        pass.commands().swap(commands);
        throw;
    }
}

} // namespace

WEFT_FLATTEN bool try_plain_pass(Core& core, Closure closure, Threading threading,
                                 const QueryDescription* query) {
    ThreadState& thread = core.threads.current();
    if (thread.callback != nullptr || !closure.kernel->is_plain()) [[unlikely]] {
        return false;
    }
    const PlanCache::User plans(core.plans, thread.seat);
    const PassPlan* const plan = plans.find(closure, query);
    if (plan == nullptr || !plan->is_plain()) [[unlikely]] {
        return false;
    }
    // It outlasts the claim, since it may drop staged values, whose destructors may call the world.
    PassCommands commands;
    const WorldClaim claim(core, thread, {&plan->access()});

    Estimate* const estimate = threading == Threading::parallel ? &plan->estimate : nullptr;
    const std::size_t most = estimate != nullptr
                                 ? estimate->short_rows.load(std::memory_order_relaxed)
                                 : std::numeric_limits<std::size_t>::max();
    const std::span<const Table* const> tables = plan->tables();
    const std::size_t rows = count_rows(tables, most);
    if (rows > most) [[unlikely]] {
        run_long(core, thread, closure, query, commands);
    } else if (rows > 0) [[likely]] {
        if (plan->binding().has_writes_to_record()) [[unlikely]] {
            record_writes(*plan);
        }
        const TableLoop loop{plan, tables, closure, group_mask_for(*closure.kernel, rows)};
        const AdaptivePartitioner::ShortRun run(core.partitioner, estimate);
        run_as_closure(thread, {&core, closure.kernel, nullptr}, {&commands}, loop);
        run.finish(rows);
        if (!commands.empty() || commands.has_events()) [[unlikely]] {
            commands.deliver(core);
            commands.post_after(thread.thread_commands());
        }
    }
    return true;
}

} // namespace weft::detail
