#pragma once

#include "pass/kernel_call.hpp"
#include "pass/match_list.hpp"

namespace weft::detail {

/// Runs a closure along a match list, range by range, and gathers what it captures.
class ChunkRunner {
public:
    /// The closure and the list must outlive the runner.
    ChunkRunner(const BoundClosure& bound, MatchList& matches, MemoryPool& pool)
        : bound_(&bound), matches_(&matches), captures_(pool) {}

    /// Before each run, once the match list has been assigned.
    void restart();

    /// Each chunk is cut only at multiples of this, which is a power of two. With
    /// `SplitPolicy::few_pieces`, it is the length of a piece.
    [[nodiscard]] std::size_t step() const { return step_; }

    // Several threads may call these three at once, for rows that do not overlap.

    void run(Range range);
    /// For rows of a whole table, cut at steps. The call must have entered that table.
    void run(const MatchList::ChunkSlice& slice, const KernelCall& call) {
        if (kernel().prepare != nullptr) {
            run_pieces(slice, {.first = slice.skip}, call);
        } else if (captures_.empty()) {
            call.run(dense_rows(slice.skip, slice.count));
        } else {
            run_capturing(slice, call);
        }
    }
    /// For members of a block, cut at steps.
    void run_members(const MatchList::ChunkSlice& slice, KernelCall& call);

    /// In place of all the above: runs these rows one at a time, in this order, on this thread.
    void run_in_order(std::span<const Location> rows);

    /// Once every range has run: the rows for which the closure's `n`-th bool was true.
    RowSet take_capture(std::size_t n) { return RowSet(std::move(captures_[n])); }

private:
    [[nodiscard]] const Kernel& kernel() const { return bound_->kernel(); }
    [[nodiscard]] MemoryPool& pool() const { return *captures_.get_allocator().pool(); }
    [[nodiscard]] Rows dense_rows(std::size_t first, std::size_t count) const {
        return {.first = first, .count = count, .grouped = count & group_mask_};
    }
    [[nodiscard]] bool pieces_span_chunks() const {
        return kernel().cuts == SplitPolicy::few_pieces;
    }
    [[nodiscard]] std::size_t cut_before(std::size_t number) const;
    void run_capturing(const MatchList::ChunkSlice& slice, const KernelCall& call);
    void run_pieces(const MatchList::ChunkSlice& slice, Rows rows, const KernelCall& call) const;
    void run_blocks(Range range, KernelCall& call);
    void run_members(const MatchList::ChunkSlice& slice, const std::uint16_t* indices,
                     KernelCall& call);
    void run_block(Rows rows, std::size_t block, bool is_shared, const KernelCall& call);

    const BoundClosure* bound_;
    MatchList* matches_;
    PoolVector<RowBlocks> captures_;
    std::size_t group_mask_ = 0; ///< Rounds a count down to what the vector loop takes.
    std::size_t step_ = 1;
};

} // namespace weft::detail
