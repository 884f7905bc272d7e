#pragma once

// A system that touches only its own row cannot tell whether the system before it has finished the
// other rows. So consecutive ones run block by block, each on the same block while it is in cache,
// with no barrier between them.

#include "schedule/bound_step.hpp"
#include "schedule/loop_choice.hpp"

#include <span>
#include <vector>

namespace weft::detail {

/// Asks for rows of a table before they are needed.
class RowPrefetcher {
public:
    /// Leaves out components longer than a cache line, of which a closure may read only a part.
    RowPrefetcher(const Table& table, const ComponentMask& used) {
        for (const auto& [component, data] : table.columns()) {
            if (used.has(component->id) && component->size <= cache_line) {
                streams_.push_back({data, component->size});
            }
        }
    }

    /// Asks for the lines that begin in these rows, so that adjoining calls ask for each once.
    void ask(std::size_t first, std::size_t end) const {
        for (const auto [data, size] : streams_) {
            const std::size_t stop = end * size;
            for (std::size_t at = round_up(first * size, cache_line); at < stop; at += cache_line) {
                prefetch(data + at);
            }
        }
    }

private:
    struct Stream {
        const std::byte* data;
        std::size_t size;
    };

    InlineVector<Stream, 16> streams_;
};

/// What one task runs: a single step, or a run of fused systems.
class FusedGroup {
public:
    explicit FusedGroup(BoundStep& first) : steps_{&first} {}

    [[nodiscard]] std::span<BoundStep* const> steps() const { return steps_; }

    /// Adds the step that comes next, if it fuses with these.
    bool try_fuse(BoundStep& next);

    /// Returns whether any step was admitted.
    bool run(const FrameContext& frame);

private:
    static constexpr std::size_t most_steps = 16;
    class MemberContext;
    using MemberContexts = InlineVector<MemberContext*, most_steps>;

    struct Member {
        BoundStep* step;
        Pass* pass;
        ChunkRunner* runner;
    };

    [[nodiscard]] bool can_stream() const;
    void run_members(const FrameContext& frame, FusedLoop loop);
    void run_ranges(const FrameContext& frame, const RangeSequence& ranges, FusedLoop loop,
                    MemberContexts& contexts) const;
    static void run_blocks(ThreadState& thread, const MemberContexts& contexts,
                           const MatchList::ChunkSlice& slice, bool timed);
    void stream(ThreadState& thread, const MemberContexts& contexts,
                const MatchList::ChunkSlice& slice, bool timed) const;
    void charge_members(const FrameContext& frame, const MemberContexts& contexts,
                        Instant start) const;

    std::vector<BoundStep*> steps_;
    InlineVector<Member, most_steps> members_; ///< Those that run in this frame,
    MatchList matches_;                        ///< and the tables that any of them visits.
    std::size_t step_ = 1;
    LoopChoice choice_;
    AdaptivePartitioner::Estimate estimate_;
};

} // namespace weft::detail
