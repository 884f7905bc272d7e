#include "schedule/fused_group.hpp"

#include <algorithm>

namespace weft::detail {

/// One system's part in one RangeSequence. It has a ThreadCommands of its own throughout, so that
/// what it stages stays together and in serial order.
class FusedGroup::MemberContext : NonCopyable {
public:
    MemberContext(const FrameContext& frame, Member member, OrderTag tag)
        : pass_(member.pass), runner_(member.runner),
          callback_{frame.core, &pass_->kernel(), nullptr, pass_->bound().step},
          thread_commands_({&pass_->commands(), tag}), call_(pass_->bound()) {}
    ~MemberContext() { thread_commands_.close_all(); }

    /// Returns whether the system visits that table.
    bool enter(const Table& table) {
        chunks_ = pass_->matches().chunks_of(table);
        if (!chunks_.empty() && chunks_[0].members == nullptr) {
            call_.enter(table);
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
        try {
            if (chunks_[0].members == nullptr) {
                runner_->run({chunks_.data(), first, count}, call_);
            } else {
                run_members(first, count);
            }
        } catch (const Error& error) {
            rethrow_in(error, callback_.step);
        }
    }

    /// Charges it with the time since `latest`, which then becomes the present.
    void add_time(Instant& latest) {
        const Instant present = now();
        spent += present - latest;
        latest = present;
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
            runner_->run_members({chunks_.data(), skip, end - skip}, call_);
        }
        chunks_ = chunks_.subspan(end == members.count ? 1 : 0);
    }

    Pass* pass_;
    ChunkRunner* runner_;
    CallbackContext callback_;
    ThreadCommands thread_commands_;
    std::span<const MatchList::Chunk> chunks_; ///< Those of the table that are still to come.
    KernelCall call_;
};

bool FusedGroup::try_fuse(BoundStep& next) {
    const auto reaches_across = [&](const BoundStep* step) {
        return conflict_beyond_rows(step->access(), next.access()) ||
               next.may_share_state_with(*step);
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
            steps_[0]->end_turn();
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
    if (can_stream()) {
        const auto clock = frame.core->partitioner.clock;
        const FusedLoop loop = choice_.next();
        const Instant start = clock();
        run_members(frame, loop);
        choice_.record(loop, clock() - start, matches_.size());
    } else {
        run_members(frame, FusedLoop::blocks);
    }
    for (const Member member : members_) {
        member.step->finish_update(frame);
        member.step->end_turn();
    }
    return members_.size() > 0;
}

bool FusedGroup::can_stream() const {
    // A bitmap costs too much for a short turn, and no turn may cut a step.
    const auto has_bitmaps = [](Member member) {
        return member.pass->kernel().captures > 0 || member.pass->matches().is_of_blocks();
    };
    return matches_.size() >= 16 * block_rows && members_.size() > 1 &&
           step_ <= tuning::streaming_turn && std::ranges::none_of(members_, has_bitmaps);
}

void FusedGroup::run_members(const FrameContext& frame, FusedLoop loop) {
    const auto run_sequence = [&](const RangeSequence& ranges) {
        MemberContexts contexts;
        Workers::isolate([&] { run_ranges(frame, ranges, loop, contexts); });
    };
    frame.core->partitioner.run_sequences(*frame.workers, &estimate_, matches_.size(),
                                          run_sequence);
}

// NOLINTNEXTLINE(misc-no-recursion): each level holds one member's context, which cannot move.
void FusedGroup::run_ranges(const FrameContext& frame, const RangeSequence& ranges, FusedLoop loop,
                            MemberContexts& contexts) const {
    if (contexts.size() < members_.size()) {
        MemberContext context(frame, members_[contexts.size()], OrderTag{ranges.begin()});
        contexts.push_back(&context);
        return run_ranges(frame, ranges, loop, contexts);
    }
    ThreadState& thread = frame.core->threads.current();
    const Instant start = frame.timed ? now() : Instant{};
    ranges.for_each([&](Range range) {
        range = {matches_.round_down(range.begin, step_), matches_.round_down(range.end, step_)};
        matches_.walk(range, [&](const MatchList::ChunkSlice& slice) {
            if (loop == FusedLoop::streaming) {
                stream(thread, contexts, slice, frame.timed);
            } else {
                run_blocks(thread, contexts, slice, frame.timed);
            }
        });
    });
    if (frame.timed) {
        charge_members(frame, contexts, start);
    }
}

/// Shares out the time since `start` by what was measured of each system, which when streaming is
/// only a sample. A trace shows each share in one piece.
void FusedGroup::charge_members(const FrameContext& frame, const MemberContexts& contexts,
                                Instant start) const {
    Nanoseconds measured{1};
    for (const MemberContext* const context : contexts) {
        measured += context->spent;
    }
    const double scale = std::chrono::duration<double, std::nano>(now() - start) / measured;
    for (std::size_t i = 0; i < members_.size(); ++i) {
        const auto spent = std::chrono::duration_cast<Nanoseconds>(contexts[i]->spent * scale);
        charge(members_[i].step->record(), frame.trace, start, spent, Slice::fused);
        start += spent;
    }
}

void FusedGroup::run_blocks(ThreadState& thread, const MemberContexts& contexts,
                            const MatchList::ChunkSlice& slice, bool timed) {
    for (MemberContext* const context : contexts) {
        context->enter(*slice.chunk->table);
    }
    Instant latest = timed ? now() : Instant{};
    const std::size_t end = slice.skip + slice.count;
    for (std::size_t first = slice.skip; first < end;) {
        const std::size_t count = std::min(end - first, block_rows - first % block_rows);
        for (MemberContext* const context : contexts) {
            context->run(thread, first, count);
            if (timed) {
                context->add_time(latest);
            }
        }
        first += count;
    }
}

/// Left alone, the first system to touch a column waits for memory, and memory idles while the
/// others compute. So turns are short, and before each system a few rows of the next are asked for:
/// more at once would fill the processor's queue of misses, and stall it.
void FusedGroup::stream(ThreadState& thread, const MemberContexts& contexts,
                        const MatchList::ChunkSlice& slice, bool timed) const {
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
        // The clock is read as often as in the other loop, so that it slows both alike.
        const bool is_sample = timed && (first == slice.skip || first % block_rows == 0);
        Instant latest = is_sample ? now() : Instant{};
        std::size_t asked = next;
        for (MemberContext* const context : visitors) {
            lookahead.ask(asked, std::min(asked + share, end));
            asked += share;
            context->run(thread, first, next - first);
            if (is_sample) {
                context->add_time(latest);
            }
        }
        first = next;
    }
}

} // namespace weft::detail
