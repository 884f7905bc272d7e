#include "schedule/fused_group.hpp"

#include <algorithm>

namespace weft::detail {

/// One system's part in one range. It has a ThreadCommands of its own for the whole range, so that
/// what it stages stays together and in serial order.
class FusedGroup::MemberContext : NonCopyable {
public:
    MemberContext(const FrameContext& frame, Member member, OrderTag tag)
        : pass_(member.pass), runner_(member.runner),
          callback_{frame.core, &pass_->kernel().kernel(), nullptr},
          thread_commands_({&pass_->commands(), tag}) {
        pass_->kernel().start_columns(columns_);
    }
    ~MemberContext() { thread_commands_.close_all(); }

    /// Returns whether the system visits that table.
    bool enter(const Table& table) {
        chunks_ = pass_->matches().chunks_of(table);
        if (!chunks_.empty() && chunks_[0].members == nullptr) {
            pass_->kernel().find_columns(table, columns_);
        }
        return !chunks_.empty();
    }

    /// For rows of one block of that table, after all that it has run there.
    void run(ThreadState& thread, std::size_t first, std::size_t count) {
        if (chunks_.empty()) {
            return;
        }
        const CallbackScope callback(thread, callback_);
        const ScopedValue staging(thread.diverted_commands, &thread_commands_);
        if (chunks_[0].members == nullptr) {
            runner_->run({chunks_.data(), first, count}, columns_.data());
        } else {
            run_members(first, count);
        }
    }

    Nanoseconds spent{};

private:
    void run_members(std::size_t first, std::size_t count) {
        const Row block = Row{} + first / block_rows * block_rows;
        const auto start_of = [](const MatchList::Chunk& chunk) {
            return chunk.members->first.row;
        };
        if (start_of(chunks_[0]) < block) {
            chunks_ = {std::ranges::lower_bound(chunks_, block, {}, start_of), chunks_.end()};
        }
        if (chunks_.empty() || start_of(chunks_[0]) != block) {
            return;
        }
        const RowBlock& members = *chunks_[0].members;
        const std::size_t skip = members.rank(first % block_rows);
        const std::size_t end = members.rank(first % block_rows + count);
        if (skip < end) {
            runner_->run_members({chunks_.data(), skip, end - skip}, columns_);
        }
        chunks_ = chunks_.subspan(end == members.count ? 1 : 0);
    }

    Pass* pass_;
    ChunkRunner* runner_;
    CallbackContext callback_;
    ThreadCommands thread_commands_;
    std::span<const MatchList::Chunk> chunks_; ///< Those of the table that are still to come.
    BoundKernel::Columns columns_;
};

bool FusedGroup::try_fuse(BoundStep& next) {
    const auto reaches_across = [&](const BoundStep* step) {
        return conflict_beyond_rows(step->access(), next.access());
    };
    // Systems that can share no table gain nothing from it, and are left free to overlap.
    const auto meets = [&](const BoundStep* step) {
        return can_meet(step->access(), next.access());
    };
    const bool fuses = steps_.size() < most_steps && steps_[0]->can_fuse() && next.can_fuse() &&
                       next.record().after.empty() && std::ranges::any_of(steps_, meets) &&
                       std::ranges::none_of(steps_, reaches_across);
    if (fuses) {
        steps_.push_back(&next);
    }
    return fuses;
}

bool FusedGroup::run(const FrameContext& frame) {
    if (steps_.size() == 1) {
        const bool runs = steps_[0]->should_run(frame);
        if (runs) {
            steps_[0]->run(frame);
        }
        return runs;
    }

    InlineVector<const MatchList*, most_steps> match_lists;
    members_.resize(0);
    step_ = 1;
    for (BoundStep* step : steps_) {
        if (step->should_run(frame)) {
            Pass& pass = step->update();
            pass.match(nullptr);
            ChunkRunner& runner = pass.start_chunks();
            members_.push_back({step, &pass, &runner});
            match_lists.push_back(&pass.matches());
            step_ = std::max(step_, runner.step());
        }
    }
    matches_.assign_union({match_lists.begin(), match_lists.end()});
    streams_ = is_worth_streaming(frame);
    frame.core->partitioner.run(*frame.workers, &estimate_, matches_.size(), [&](Range range) {
        range = {matches_.round_down(range.begin, step_), matches_.round_down(range.end, step_)};
        MemberContexts contexts;
        Workers::isolate([&] { run_range(frame, range, contexts); });
    });
    for (const Member member : members_) {
        member.step->finish_update(frame);
    }
    return members_.size() > 0;
}

bool FusedGroup::is_worth_streaming(const FrameContext& frame) const {
    // The clock and a bitmap cost too much for a short turn, and no turn may cut a step.
    const auto has_bitmaps = [](Member member) {
        return member.pass->kernel().kernel().captures > 0 || member.pass->matches().is_of_blocks();
    };
    if (matches_.size() < 16 * block_rows || members_.size() < 2 || frame.timed ||
        step_ > tuning::streaming_turn || std::ranges::any_of(members_, has_bitmaps)) {
        return false;
    }
    ComponentMask used;
    for (const Member member : members_) {
        used = used | member.step->access().rows.touched();
    }
    std::size_t bytes = 0;
    matches_.walk({0, matches_.size()}, [&](const MatchList::ChunkSlice& slice) {
        bytes += slice.count * RowPrefetcher(*slice.chunk->table, used).row_bytes();
    });
    return bytes >= tuning::bytes_worth_streaming();
}

// NOLINTNEXTLINE(misc-no-recursion): each level holds one member's context, which cannot move.
void FusedGroup::run_range(const FrameContext& frame, Range range, MemberContexts& contexts) const {
    if (contexts.size() < members_.size()) {
        MemberContext context(frame, members_[contexts.size()], OrderTag{range.begin});
        contexts.push_back(&context);
        return run_range(frame, range, contexts);
    }
    ThreadState& thread = frame.core->threads.current();
    if (streams_) {
        return matches_.walk(
            range, [&](const MatchList::ChunkSlice& slice) { stream(thread, contexts, slice); });
    }

    const Instant start = frame.timed ? now() : Instant{};
    Instant latest = start;
    matches_.walk(range, [&](const MatchList::ChunkSlice& slice) {
        for (MemberContext* const context : contexts) {
            context->enter(*slice.chunk->table);
        }
        const std::size_t end = slice.skip + slice.count;
        for (std::size_t first = slice.skip; first < end;) {
            const std::size_t count = std::min(end - first, block_rows - first % block_rows);
            for (MemberContext* const context : contexts) {
                context->run(thread, first, count);
                if (frame.timed) {
                    const Instant before = std::exchange(latest, now());
                    context->spent += latest - before;
                }
            }
            first += count;
        }
    });

    // A trace shows each system's share of the range in one piece.
    latest = start;
    for (std::size_t i = 0; frame.timed && i < members_.size(); ++i) {
        charge(members_[i].step->record(), frame.trace, latest, contexts[i]->spent, Slice::fused);
        latest += contexts[i]->spent;
    }
}

/// Left alone, the first system to touch a column waits for memory, and memory idles while the
/// others compute. So turns are short, and before each system a few rows of the next are asked for:
/// more at once would fill the processor's queue of misses, and stall it.
void FusedGroup::stream(ThreadState& thread, const MemberContexts& contexts,
                        const MatchList::ChunkSlice& slice) const {
    const Table& table = *slice.chunk->table;
    MemberContexts visitors;
    ComponentMask used;
    for (std::size_t i = 0; i < members_.size(); ++i) {
        if (contexts[i]->enter(table)) {
            used = used | members_[i].step->access().rows.touched();
            visitors.push_back(contexts[i]);
        }
    }
    const RowPrefetcher lookahead(table, used);
    const std::size_t share = divide_up(tuning::streaming_turn, visitors.size());
    const std::size_t end = slice.skip + slice.count;
    for (std::size_t first = slice.skip; first < end;) {
        const std::size_t next = std::min(end, round_up(first + 1, tuning::streaming_turn));
        std::size_t asked = next;
        for (MemberContext* const context : visitors) {
            lookahead.ask(asked, std::min(asked + share, end));
            asked += share;
            context->run(thread, first, next - first);
        }
        first = next;
    }
}

} // namespace weft::detail
