#pragma once

// A step that is ready to run, with the sets that it captures and takes.

#include "pass/pass.hpp"
#include "schedule/step_record.hpp"

#include <deque>
#include <variant>
#include <vector>

namespace weft::detail {

// How a captured set gets from its system to the steps that use it. It is let go after its last
// use: a set that is held while rows move has to list the members that move.

/// One capture of one system. The user never gets hold of these sets, so they can be refilled.
class CaptureSlot {
public:
    explicit CaptureSlot(const Core& core) : latest_(SetState::make_empty(core)) {}

    /// From the system's latest run.
    [[nodiscard]] const IdSet& latest() const { return latest_; }
    /// From all its runs in this frame. Asking for it starts the gathering.
    [[nodiscard]] const IdSet& gathered() {
        gathers_ = true;
        return gathered_;
    }

    void fill(RowSet rows) {
        SetState::of(latest_)->replace(std::move(rows));
        if (gathers_) {
            gathered_ |= latest_;
        }
    }

    /// For a snapshot: its members, under its number in the schedule.
    [[nodiscard]] FramePosition::Capture save(std::size_t number) const;
    void restore(const Core& core, const FramePosition::Capture& saved);

    void release_latest() noexcept { SetState::of(latest_)->replace({}); }
    void release_gathered() noexcept { gathered_ = {}; }
    void release_all() noexcept {
        release_latest();
        release_gathered();
    }

private:
    IdSet latest_;
    IdSet gathered_;
    bool gathers_ = false;
};

/// A Capture whose sources have been found.
class CaptureExpression {
public:
    /// Terms come in postfix order. A null set is empty.
    using Term = std::variant<const IdSet*, SetOperation>;

    void add(Term term) {
        terms_.push_back(term);
        stack_.reserve(terms_.capacity());
    }
    [[nodiscard]] bool empty() const { return terms_.empty(); }
    [[nodiscard]] IdSet evaluate();

private:
    std::vector<Term> terms_;
    std::vector<IdSet> stack_; ///< Empty between evaluations.
};

/// Throws Error if a parameter's type is not registered.
void require_registered(Core& core, std::span<const Parameter> parameters);

/// All that a step and its conditions touch. Throws Error if a type is not registered.
Access access_of(Core& core, const StepRecord& step);

/// A step, looked up in its world and ready to run.
class BoundStep final : PassTimer {
public:
    /// `group` is null at the top level. Throws Error if the step would race.
    BoundStep(Core& core, const ScheduleClock& clock, StepRecord& record, BoundStep* group);

    // What it is.

    [[nodiscard]] StepRecord& record() const { return *record_; }
    [[nodiscard]] const Access& access() const { return access_; }
    [[nodiscard]] bool on_main_thread() const { return on_main_thread_; }
    /// Whether nothing may overlap it.
    [[nodiscard]] bool runs_alone() const {
        const StepKind kind = record_->kind;
        return kind != StepKind::system && kind != StepKind::job && kind != StepKind::group;
    }
    /// A group has a turn of its own only if there is something to ask or to wait for.
    [[nodiscard]] bool has_turn() const {
        return record_->kind != StepKind::group || !conditions_.empty() || !record_->after.empty();
    }
    /// Whether it is one parallel pass over all that its keys match, and nothing else.
    [[nodiscard]] bool can_fuse() const;

    [[nodiscard]] const StepScope& scope() const { return scope_; }

    /// After a job that takes the World: throws Error if it has read a channel too late.
    void require_all_messages(const Channels::Job& job) const;

    /// For its places in channels: how many frames may send while it waits for its turn.
    [[nodiscard]] std::uint64_t patience() const {
        return ChannelReader::most_turns * record_->full_period();
    }

    /// Whether it must wait for an earlier step, and some of the reasons.
    [[nodiscard]] bool depends_on(const BoundStep& earlier) const;
    [[nodiscard]] bool is_told_to_follow(const BoundStep& earlier) const;
    [[nodiscard]] bool uses_capture_of(const BoundStep& earlier) const;
    [[nodiscard]] bool may_share_state_with(const BoundStep& other) const {
        return holds_address_ && other.holds_address_;
    }

    [[nodiscard]] std::deque<CaptureSlot>& captures() { return captures_; }
    [[nodiscard]] CaptureExpression& input() { return input_; }

    // In a frame, in this order.

    /// In a structural call, once for the plan: has the world list the entities that begin to
    /// match.
    void follow_entries(Core& core) const;
    /// After its group's.
    void read_clock(const Time& time, Clock& clock);
    /// At its turn: asks its conditions, and returns whether it is to run.
    bool should_run(const FrameContext& frame);
    /// After a refusal: whether only `every`, its own or a group's, keeps it from running.
    [[nodiscard]] bool awaits_period() const;
    /// For a frame that is taken up just after this step: its groups have been admitted.
    void resume_groups();
    /// For a step that has been admitted, and does not run alone.
    void run(const FrameContext& frame);
    /// After it has run: it has seen its messages.
    void end_turn() const { close_channels(nullptr); }

    /// For a job that takes the World: where its passes get their random numbers in this turn.
    [[nodiscard]] RngSource draws(const Core& core) const {
        return core.draws.for_step(stream_, time_.tick).branch(0);
    }

    /// At the end of a frame: a step that only waits for its next turn keeps its messages.
    void renew_patience() const;

    /// For a job: runs `body` while the job can see its input.
    void with_input(const IdSet& ids, FunctionRef<void()> body) const;

    /// In place of `run`, for a fused group, which runs the pass's chunks in between.
    [[nodiscard]] Pass& update() { return *update_; }
    void finish_update(const FrameContext& frame);

    /// Passes on what it has staged.
    void post_after(ThreadCommands& frames) noexcept { commands_.post_after(frames); }
    /// After a failure: passes on what its unfinished parts have staged too, and drops what they
    /// sent.
    void abandon(ThreadCommands& frames) noexcept;

private:
    void add(Instant start, Nanoseconds spent) const override {
        charge(*record_, trace_, start, spent, Slice::step);
    }
    [[nodiscard]] PassContext context_for(const FrameContext& frame);

    void bind_system(Core& core);
    void start_cursor(Core& core, const ScheduleClock& clock) const;
    // Most steps need none of these three, which so stay out of their way.
    WEFT_NOINLINE void find_times(Clock& clock);
    WEFT_NOINLINE void start_turn(const FrameContext& frame);
    WEFT_NOINLINE void ask_conditions(const FrameContext& frame);
    /// `refusing` is the condition that has kept the step from running, or null if it runs.
    void close_channels(const OwnedClosure* refusing) const;
    void require_all_messages();

    /// The rows among `within` that a `changed` system has yet to see.
    [[nodiscard]] RowSet changed_rows(const FrameContext& frame, const RowSet* within) const;
    [[nodiscard]] std::size_t count_matches(const RowSet* within) const;
    Pass* bind(Core& core, const OwnedClosure& owned);

    /// The entities that `in` and `with_mail` leave, for a system that has either.
    [[nodiscard]] IdSet confinement(Core& core);
    void run_system(const FrameContext& frame);
    /// Takes so many off the end of a list, and calls `on_remove` for each.
    void remove_last(const FrameContext& frame, std::vector<Entity>& members, std::size_t count);
    void follow_members(const FrameContext& frame, const RowSet* within);
    void collect(const FrameContext& frame, Pass& pass);
    bool call(const FrameContext& frame, Pass& pass);

    StepRecord* record_;
    BoundStep* group_;
    Access access_;
    bool on_main_thread_;
    bool holds_address_ = false;
    StepScope scope_;
    std::uint64_t stream_;

    std::list<Pass> passes_; ///< All of those below.
    std::vector<Pass*> conditions_;
    Pass* job_ = nullptr;
    Pass* pre_update_ = nullptr;
    Pass* on_remove_ = nullptr;
    Pass* on_add_ = nullptr;
    Pass* update_ = nullptr;
    Pass* post_update_ = nullptr;
    Trace* trace_ = nullptr; ///< The running frame's.
    CaptureExpression input_;
    std::deque<CaptureSlot> captures_;
    PassCommands commands_; ///< Of all its passes, in the order that they ran.

    bool takes_last_run_ = false;
    bool draws_ = false;
    std::optional<double>* last_run_ = nullptr; ///< These two are in the world's clock.
    std::optional<double>* last_turn_ = nullptr;
    Time time_;
    bool is_turn_ = false; ///< By `every` alone.
    bool due_ = false;
    bool runs_ = false;
};

} // namespace weft::detail
