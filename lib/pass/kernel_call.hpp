#pragma once

#include "pass/pass_plan.hpp"

#include <weft/sim/rng.hpp>
#include <weft/time.hpp>

namespace weft::detail {

/// What the closures of a schedule's step know of that step.
struct StepScope {
    std::string title;        ///< For messages.
    std::size_t position = 0; ///< In serial order.
    std::uint64_t phase = 0;  ///< Steps that may overlap have the same phase.
    double since_last_run = 0;
    std::optional<Time> own_time;   ///< Under `every`, what `Res<const Time>` shows.
    mutable std::uint64_t part = 0; ///< Counts its passes, each of which numbers its rows from 0.
};

/// For an Error that is being handled: throws it again, and names the step unless that is null.
[[noreturn]] void rethrow_in(const Error& error, const StepScope* step);

/// A closure with its plan, and with what may differ from one run of that plan to the next.
struct BoundClosure {
    [[nodiscard]] const Kernel& kernel() const { return *closure.kernel; }

    const PassPlan* plan;
    Closure closure;
    Threading threading;
    const StepScope* step = nullptr; ///< Null outside a schedule.
    RngSource draws = {};
};

/// Rounds a count of rows down to what the vector loop takes, in a pass over so many. A few costly
/// entities must still spread, so a short pass has no groups if it may be cut only between them.
inline std::size_t group_mask_for(const Kernel& kernel, std::size_t rows) {
    return kernel.cuts == SplitPolicy::between_groups && rows < 4 * kernel.group_rows
               ? 0
               : ~(std::min(kernel.group_rows, small_group_rows) - 1);
}

/// One thread's way to call a closure: it holds the columns, and points them at one table or block
/// after another. Every kind of pass calls its closure through this.
class KernelCall : NonCopyable {
public:
    /// The bound closure must outlive this.
    explicit KernelCall(const BoundClosure& bound);

    /// For the column of a Parent, a link or a replaced value, which no table has.
    void set_column(std::size_t parameter, std::byte* column) { columns_[parameter] = column; }

    /// Rows are then counted from the start of the table. The closure must take no toggled
    /// component.
    void enter(const Table& table) {
        std::byte** const to = columns_.data();
        for (const Binding::TableSource& source : sources_) {
            to[source.column] = source.start_in(table);
        }
    }
    /// Rows are then counted from `first`, which starts a block.
    void enter(const Table& table, Row first);

    /// Calls the closure for some rows of what has been entered. It fills in their columns.
    void run(Rows rows) const {
        rows.columns = columns_.begin();
        rows.presence = presence_.size() > 0 ? presence_.begin() : nullptr;
        closure_(rows);
    }
    /// Enters a table, and calls a plain kernel for all its rows. A pass may be over many short
    /// tables, so this does the least it can.
    void run_whole(const Table& table, std::size_t group_mask) {
        enter(table);
        closure_.kernel->dense(closure_.object, {.columns = columns_.begin(),
                                                 .count = table.size(),
                                                 .grouped = table.size() & group_mask});
    }
    /// Calls the closure for one row of any table. `rows` has its flags, number and piece.
    void run_row(const Table& table, Row row, Rows rows = {});
    /// Calls a closure that takes no component, and returns its bool if it has one.
    bool run_alone(Entity entity = {});

    /// Asks for scattered rows all at once, so that the closure does not wait for each in turn.
    void prefetch(const Table& table, Row first, std::span<const std::uint16_t> indices) const;

private:
    Closure closure_;
    std::span<const Binding::TableSource> sources_;
    InlineVector<std::byte*, 16> columns_;
    InlineVector<const std::uint64_t*, 16> presence_; ///< Empty unless `Rows::presence` is needed.
};

} // namespace weft::detail
