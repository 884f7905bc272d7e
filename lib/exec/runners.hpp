#pragma once

#include "exec/bound_kernel.hpp"
#include "exec/match_list.hpp"
#include "exec/partitioner.hpp"
#include "storage/storage.hpp"

#include <span>
#include <vector>

namespace weft::detail {

/// Runs a closure along a match list, range by range, and gathers what it captures.
class ChunkRunner {
public:
    ChunkRunner(const BoundKernel& kernel, MatchList& matches)
        : kernel_(&kernel), matches_(&matches), captures_(kernel.kernel().captures) {}

    /// Before each run, once the match list has been assigned.
    void restart();

    /// Each chunk is cut only at multiples of this, which is a power of two.
    [[nodiscard]] std::size_t step() const { return step_; }

    /// Several threads may call these at once, for rows that do not overlap.
    void run(Range range);
    /// The slice must be cut at steps, and the columns be those of its table. Unless the kernel
    /// runs in pieces, it must not be of a set.
    void run(const MatchList::ChunkSlice& slice, std::byte* const* columns) {
        if (kernel_->kernel().prepare != nullptr) {
            run_pieces(slice, columns);
        } else if (captures_.empty()) {
            kernel_->kernel().dense(kernel_->object(),
                                    dense_rows(columns, slice.skip, slice.count));
        } else {
            run_rows(slice, columns);
        }
    }

    /// Once every range has run: the rows for which the closure's `n`-th bool was true.
    RowSet take_capture(std::size_t n) { return RowSet(std::move(captures_[n])); }
    void set_capture(std::size_t n, RowSet rows) { captures_[n] = rows.release(); }

    /// Offers memory for that capture in the next run.
    void recycle(std::size_t n, std::vector<RowBlock> blocks) noexcept {
        if (blocks.capacity() > captures_[n].capacity()) {
            captures_[n] = std::move(blocks);
        }
    }

private:
    [[nodiscard]] Rows dense_rows(std::byte* const* columns, std::size_t first,
                                  std::size_t count) const {
        return {columns, first, count, count & group_mask_};
    }
    void run_rows(const MatchList::ChunkSlice& slice, std::byte* const* columns);
    void run_pieces(const MatchList::ChunkSlice& slice, std::byte* const* columns) const;
    void run_members(Range range, BoundKernel::Columns& columns);
    void run_block(Rows rows, std::size_t block, bool shared);

    const BoundKernel* kernel_;
    MatchList* matches_;
    std::vector<std::vector<RowBlock>> captures_;
    std::size_t group_mask_ = 0; ///< Rounds a count down to what the vector loop takes.
    std::size_t step_ = 1;
};

/// Runs a closure for one row at a time, in an order of the caller's choosing.
class OrderedRunner {
public:
    OrderedRunner(const BoundKernel& kernel, const Storage& storage,
                  std::span<const Location> rows);

    /// Unless the closure captures, several threads may call this at once.
    void run(Range range);

    RowSet take_capture(std::size_t n) { return std::move(captures_[n]).finish(); }

private:
    const BoundKernel* kernel_;
    const Storage* storage_;
    std::span<const Location> rows_;
    bool wants_parent_;
    std::vector<RowSetBuilder> captures_;
};

} // namespace weft::detail
