// A frame has a position that moves through the phases, and goes back at the end of each fixed
// step. It is no nest of loops because a job can restore the world, and the position must then
// follow:
//
// - To a snapshot from between frames: the rest of this frame counts as the next one.
// - To one from a job of this schedule: the position goes to just after that job, and runs on, into
//   the next frame if need be, until it is back at the restoring job, which it skips.
// - To one from a job of a schedule with another clock: as to one from between frames.
// - To one from earlier in this very frame or step, which undoes the steps between, or from another
//   schedule: the position stays where it is.
//
// A local frame is in no snapshot, so a restore leaves its position alone.

#include "schedule/plan.hpp"

#include "commit/commit.hpp"

#include <algorithm>

namespace weft::detail {

/// One call of `run`, on its main thread. While it lasts, that thread's calls on the world need no
/// claim, and all that is staged on the frame's behalf is held back until a commit.
class Plan::Execution final : public RunningFrame, NonCopyable {
public:
    Execution(Plan& plan, const FrameContext& frame, PassCommands& held, double dt)
        : plan_(&plan), frame_(frame), core_(frame.core), thread_(&core_->threads.current()),
          in_frame_(thread_->frame_world, core_), held_(&held), staging_(*thread_, {&held}),
          dt_(dt) {
        core_->clocks.enter(plan.clock_->key, is_local() ? &*plan.clock_->local : nullptr,
                            *core_->time);
        core_->frame = this;
    }
    ~Execution() {
        core_->frame = nullptr;
        core_->clocks.leave(*core_->time);
    }

    bool run() {
        for (const StepRecord* group : plan_->fixed_groups_) {
            require_few_steps(*group, dt_);
        }
        if (core_->unfinished_frame && !has_position() && !is_local()) {
            require_nothing_staged(*core_->unfinished_frame);
        }
        follow_entries();
        if (has_position()) {
            if (const FramePosition position = take_position(); is_ours(position)) {
                seek(position);
                run_to_end();
                if (state_is_changing()) {
                    end_turn();
                    return false;
                }
            }
            frame_.read_switches();
        }
        if (!is_guest() && has_work_for_commit()) {
            commit_until_settled(*plan_->closing_);
        }
        begin_frame();
        run_to_end();
        end_turn();
        if (frame_.observation != nullptr) {
            frame_.observation->time = *core_->time;
        }
        return true;
    }

    void clean_up_after_failure() noexcept {
        if (loop_ != nullptr && !was_restored_) {
            clock_->due = 0; // Or a step that always throws would pile them up.
        }
        show_frame_time();
        core_->channels.abandon_steps();
        core_->channels.end_frame(!is_guest());
        release_captures();
        for (BoundStep& step : plan_->steps_) {
            step.abandon(thread_->thread_commands());
        }
    }

    [[nodiscard]] bool is_local() const override { return plan_->clock_->local.has_value(); }

    [[nodiscard]] bool was_restored() const override { return was_restored_; }

    [[nodiscard]] FramePosition position() const override {
        FramePosition position{plan_->fingerprint_,
                               steps_done(),
                               loop_ != nullptr,
                               loop_ != nullptr ? group().key.step : "",
                               {},
                               plan_->clock_->key};
        for (std::size_t number = 0; number < plan_->captures_.size(); ++number) {
            FramePosition::Capture capture = plan_->captures_[number]->save(number);
            if (!capture.latest.empty() || !capture.gathered.empty()) {
                position.captures.push_back(std::move(capture));
            }
        }
        return position;
    }

    /// The position moves once the job has returned, but the job sees at once the time that the
    /// steps after it will see.
    void on_restore() noexcept override {
        if (is_local()) {
            return;
        }
        was_restored_ = true;
        const std::optional<FramePosition>& saved = core_->unfinished_frame;
        const bool is_past_job =
            !has_position() || (is_ours(*saved) && saved->steps_done > steps_done());
        if (loop_ == nullptr) {
            show(is_past_job ? core_->clocks.current().next_frame(*core_->time, dt_)
                             : *core_->time);
        } else if (!is_past_job && is_in_loop(*saved)) {
            show(clock_->latest_step(group().fixed_dt));
        } else {
            show(clock_->next_step(group().fixed_dt));
        }
    }

    void commit_restored() override {
        if (!is_local() && !core_->unfinished_frame && core_->queue->has_any_staged()) {
            show_frame_time();
            detail::commit_until_settled(*core_, [] { return std::string("a restore"); });
            on_restore();
        }
    }

private:
    /// Whether this is a local frame in a world that has a simulation too. That must not depend on
    /// how often such a frame runs, so the frame leaves its staged work and its channels alone.
    [[nodiscard]] bool is_guest() const {
        return is_local() && (core_->unfinished_frame || core_->clocks.has_schedules());
    }

    void follow_entries() const {
        if (!plan_->follows_entries_) {
            const StructuralCall call(*core_, "Schedule::run");
            for (const BoundStep& step : plan_->steps_) {
                step.follow_entries(*core_);
            }
            plan_->follows_entries_ = true;
        }
    }

    /// For provisional handles.
    void end_turn() const {
        if (!is_local() && core_->provisional_map.is_recent()) {
            const StructuralCall call(*core_, "Schedule::run");
            core_->provisional_map.end_turn();
        }
    }

    // Moving through the phases.

    void run_to_end() {
        initialise_systems();
        follow_restore();
        for (;;) {
            while (next_ < plan_->phases_.size() || loop_ != nullptr) {
                advance();
            }
            release_captures();
            plan_->closing_->timed_runs += frame_.timed ? 1U : 0U;
            commit_until_settled(*plan_->closing_);
            end_channels_frame();
            if (!std::exchange(may_begin_frame_, false)) {
                break;
            }
            frame_.read_switches();
            begin_frame();
        }
        rejoin_.reset();
    }

    void advance() {
        if (loop_ != nullptr && next_ == end_of(*loop_)) {
            commit_until_settled(group());
            return repeat_or_leave_loop();
        }
        Phase& phase = plan_->phases_[next_++];
        if (rejoin_ == next_) {
            rejoin_.reset();
            may_begin_frame_ = false;
            release_last_uses(phase);
        } else if (phase.steps[0]->record().kind == StepKind::fixed_group) {
            run_loop_head(phase);
        } else {
            run_phase(phase);
            follow_restore();
        }
    }

    void begin_frame() {
        next_ = 0;
        advance_frame_clock();
        read_frame_clock();
    }

    void end_channels_frame() const {
        if (!core_->channels.empty()) {
            std::ranges::for_each(plan_->steps_, &BoundStep::renew_patience);
            core_->channels.end_frame(!is_guest());
        }
    }

    void advance_frame_clock() {
        if (!core_->channels.empty()) {
            core_->channels.begin_frame(!is_guest());
            tick_timers(nullptr);
        }
        *core_->time = core_->clocks.current().next_frame(*core_->time, dt_);
        core_->clocks.current().started = true;
        if (plan_->fixed_groups_.empty() && !is_named(plan_->clock_->key)) {
            // So that one schedule can draw between the fixed steps of another.
            core_->time->fraction = is_local()
                                        ? core_->clocks.latest_fraction
                                        : core_->clocks.time_of_frames(*core_->time).fraction;
        }
    }

    /// As a step of that fixed-step group begins, or with null a frame.
    void tick_timers(const StepRecord* loop) const {
        for (const auto& [channel, own_loop] : plan_->timers_) {
            if (own_loop == loop && (!is_local() || channel->resource().is_local())) {
                channel->type().tick(channel->value());
            }
        }
    }

    void read_frame_clock() {
        frame_began_ = *core_->time;
        for (BoundStep* step : plan_->outer_steps_) {
            step->read_clock(frame_began_, core_->clocks.current());
        }
    }

    [[nodiscard]] std::size_t steps_done() const {
        return next_ > 0 ? plan_->phases_[next_ - 1].steps_done : 0;
    }

    // Fixed steps.

    [[nodiscard]] StepRecord& group() const { return loop_->steps[0]->record(); }

    [[nodiscard]] std::size_t start_of(const Phase& head) const {
        return static_cast<std::size_t>(&head - plan_->phases_.data()) + 1;
    }
    [[nodiscard]] std::size_t end_of(const Phase& head) const {
        return start_of(head) + head.loop_length;
    }

    void enter_loop(Phase& head) {
        clock_ = &core_->clocks.current().fixed[head.steps[0]->record().key.step];
        loop_ = &head;
    }

    void run_loop_head(Phase& head) {
        const bool runs = head.steps[0]->should_run(frame_);
        post(head);
        enter_loop(head);
        if (runs) {
            let_time_pass();
            show_fraction();
            return repeat_or_leave_loop();
        }
        if (head.steps[0]->awaits_period()) {
            let_time_pass();
        } else {
            clock_->due = 0; // The group is paused.
        }
        leave_loop();
    }

    static double cap_of(const StepRecord& group) {
        return group.most_fixed_steps ? *group.most_fixed_steps
                                      : std::numeric_limits<double>::infinity();
    }

    void require_few_steps(const StepRecord& group, double dt) const {
        const FixedClock& clock = core_->clocks.current().fixed[group.key.step];
        const double steps = std::min(clock.steps_in(dt, group.fixed_dt), cap_of(group));
        if (steps + static_cast<double>(clock.due_for(group.fixed_dt)) > FixedClock::most_due) {
            throw Error("weft: a dt of " + std::to_string(dt) +
                        " would make more than a million steps of " + group.title() +
                        " due; give run less time, or give fixed_step a cap");
        }
    }

    void let_time_pass() {
        require_few_steps(group(), frame_began_.dt);
        const double dropped = clock_->let_pass(frame_began_.dt, group().fixed_dt, cap_of(group()));
        if (dropped > 0) {
            group().drop_time(dropped);
        }
        if (restores_ == 0) {
            most_restores_ = std::max(most_restores_, clock_->due);
        }
    }

    void show_fraction() {
        core_->time->fraction = clock_->remainder / group().fixed_dt;
        if (!is_local()) {
            core_->clocks.latest_fraction = core_->time->fraction;
        }
    }

    void repeat_or_leave_loop() {
        if (try_begin_step()) {
            next_ = start_of(*loop_);
        } else {
            leave_loop();
        }
    }

    bool try_begin_step() {
        // Each restore can bring back steps that are due, so a frame follows only so many.
        const std::optional<int> cap = group().most_fixed_steps;
        const std::uint64_t most = cap ? static_cast<std::uint64_t>(*cap) : most_restores_;
        if (clock_->due > 0 && !state_is_changing() && restores_ <= most) {
            tick_timers(&group());
            clock_->begin_step(group().fixed_dt);
            read_step_clock();
            return true;
        }
        if (cap && clock_->due > most) {
            group().drop_time(static_cast<double>(clock_->due - most) * group().fixed_dt);
            clock_->due = most;
        }
        return false;
    }

    void read_step_clock() {
        step_began_ = clock_->latest_step(group().fixed_dt);
        show(step_began_);
        for (BoundStep* step : loop_->loop_steps) {
            step->read_clock(step_began_, core_->clocks.current());
        }
    }

    void commit_until_settled(StepRecord& account) {
        const bool commits = should_commit();
        frame_.meter(account, [&] {
            if (commits) {
                detail::commit_until_settled(
                    *core_,
                    [&] {
                        return &account == plan_->closing_ ? "a frame of " + plan_->clock_->title()
                                                           : "a step of " + account.title();
                    },
                    is_guest() ? held_ : nullptr);
            }
        });
        if (commits) {
            tell_observer(account);
        }
    }

    void leave_loop() {
        show_frame_time();
        release_last_uses(*loop_);
        next_ = end_of(*loop_);
        loop_ = nullptr;
    }

    /// Puts the frame clock aside, and shows another in `Time`.
    void show(Time time) noexcept {
        core_->clocks.frame_time = core_->clocks.frame_time.value_or(*core_->time);
        *core_->time = time;
    }

    void show_frame_time() noexcept {
        *core_->time = core_->clocks.frame_time.value_or(*core_->time);
        core_->clocks.frame_time.reset();
    }

    [[nodiscard]] bool state_is_changing() const {
        return frame_.state_change != nullptr && *frame_.state_change;
    }

    // Restores.

    /// Whether the world is in the middle of a frame of this clock. One of another clock waits for
    /// a schedule of that name.
    [[nodiscard]] bool has_position() const {
        return core_->unfinished_frame && core_->unfinished_frame->clock == plan_->clock_->key;
    }

    void require_nothing_staged(const FramePosition& other) const {
        if (core_->queue->has_any_left_by_frames()) {
            const std::string name = other.clock.substr(0, other.clock.find('\0'));
            throw Error(
                "weft: the world was restored to the middle of a frame of " +
                (name.empty() ? "another schedule with no name" : "the schedule '" + name + "'") +
                ", and this one would commit too early what that has staged; run that first");
        }
    }

    FramePosition take_position() {
        FramePosition position = std::move(*core_->unfinished_frame);
        core_->unfinished_frame.reset();
        return position;
    }

    /// The phase that follows a position, if it is just after a job of this schedule.
    [[nodiscard]] std::optional<std::size_t> phase_after(const FramePosition& position) const {
        const std::vector<Phase>& phases = plan_->phases_;
        const auto job = std::ranges::find(phases, position.steps_done, &Phase::steps_done);
        if (position.schedule != plan_->fingerprint_ ||
            (job == phases.end() && position.steps_done > 0)) {
            return std::nullopt;
        }
        return job != phases.end() ? start_of(*job) : 0;
    }

    [[nodiscard]] bool is_ours(const FramePosition& position) const {
        return phase_after(position).has_value();
    }

    [[nodiscard]] bool is_in_loop(const FramePosition& position) const {
        return loop_ != nullptr && position.is_in_group && position.group == group().key.step;
    }

    [[nodiscard]] bool is_undo(const FramePosition& position) const {
        return position.steps_done < steps_done() && core_->time->tick == frame_began_.tick &&
               (!is_in_loop(position) || clock_->steps == step_began_.tick + 1);
    }

    /// After a job: moves the position if that has restored the world.
    void follow_restore() {
        if (!std::exchange(was_restored_, false)) {
            return;
        }
        ++restores_;
        show_frame_time();
        if (!has_position()) {
            advance_frame_clock();
            initialise_systems(); // The snapshot may be older than the first frame.
            return go_on_from_here(false);
        }
        const FramePosition position = take_position();
        if (!is_ours(position)) {
            go_on_from_here(is_in_loop(position));
        } else if (position.steps_done == steps_done()) {
            seek(position);
        } else if (rejoin_ || is_undo(position)) {
            // Two jobs must not send the position to and fro.
            restore_captures(position);
            go_on_from_here(is_in_loop(position));
        } else {
            rejoin_ = next_;
            may_begin_frame_ = true;
            seek(position);
        }
    }

    void go_on_from_here(bool step_has_begun) {
        read_frame_clock();
        if (loop_ == nullptr) {
            return;
        }
        if (step_has_begun) {
            return read_step_clock();
        }
        std::ranges::for_each(plan_->captures_, &CaptureSlot::release_gathered);
        let_time_pass();
        show_fraction();
        if (!try_begin_step()) {
            leave_loop();
        }
    }

    void seek(const FramePosition& position) {
        next_ = *phase_after(position);
        loop_ = nullptr;
        restore_captures(position);
        read_frame_clock();
        for (Phase& phase : std::span(plan_->phases_).first(next_)) {
            if (start_of(phase) < next_ && next_ <= end_of(phase)) {
                enter_loop(phase);
                read_step_clock();
            }
        }
        if (next_ > 0) {
            const Phase& job = plan_->phases_[next_ - 1];
            job.steps[0]->resume_groups();
            release_last_uses(job);
        }
    }

    void restore_captures(const FramePosition& position) const {
        release_captures();
        for (const FramePosition::Capture& capture : position.captures) {
            if (capture.number < plan_->captures_.size()) {
                plan_->captures_[capture.number]->restore(*core_, capture);
            }
        }
    }

    // Steps.

    [[nodiscard]] World& world() const { return *core_->owner; }

    void initialise_systems() {
        for (StepRecord* record : plan_->with_init_) {
            if (!record->is_initialised) {
                frame_.meter(*record, [&] { run_isolated(record->parts.init); });
                record->is_initialised = true;
                tell_observer(*record);
            }
        }
    }

    void run_phase(Phase& phase) {
        frame_.phase = ++core_->phases_begun;
        if (!phase.graphs.empty()) {
            run_together(phase);
            post(phase);
        } else {
            const bool runs = phase.steps[0]->should_run(frame_);
            post(phase);
            if (runs) {
                run_alone(phase);
                tell_observer(phase.steps[0]->record());
            }
        }
        release_last_uses(phase);
    }

    void run_together(Phase& phase) {
        if (!tells_each_step()) [[likely]] {
            for (PhaseGraph& graph : phase.graphs) {
                graph.run(frame_);
            }
            return;
        }
        for (BoundStep* step : phase.steps) {
            if (FusedGroup(*step).run(frame_) && !step->record().is_group()) {
                tell_observer(step->record());
            }
        }
    }

    [[nodiscard]] bool tells_each_step() const {
        return frame_.observation != nullptr && frame_.observation->wishes.each_step;
    }

    void tell_observer(const StepRecord& step) const {
        if (tells_each_step()) {
            const std::size_t place =
                &step == plan_->closing_ ? plan_->steps_.size() : step.position;
            frame_.observation->observer->after_step(*frame_.observation->schedule, place,
                                                     step.name);
        }
    }

    void run_alone(Phase& phase) {
        BoundStep& step = *phase.steps[0];
        StepRecord& record = step.record();
        if (record.kind == StepKind::commit) {
            return frame_.meter(record, [&] {
                if (should_commit()) {
                    is_guest() ? commit_local(*core_, *held_) : commit_staged(*core_);
                }
            });
        }
        frame_.meter(record, [&] {
            if (step.input().empty()) {
                return run_world_job(step);
            }
            const IdSet ids = step.input().evaluate();
            release_last_uses(phase, SetState::of(ids));
            if (record.set_edit) {
                record.set_edit(world(), ids);
            } else {
                step.with_input(ids, [&] { run_world_job(step); });
            }
        });
    }

    void run_isolated(const ExclusiveFn& exclusive) const {
        Workers::isolate([&] { run_exclusive(*core_, exclusive); });
    }

    void run_world_job(const BoundStep& step) {
        const Time before = *core_->time;
        if (step.scope().own_time) {
            show(*step.scope().own_time);
        }
        std::optional<Channels::Job> reader;
        if (!core_->channels.empty()) {
            core_->channels.begin_job(reader.emplace(Channels::Job{
                {plan_->clock_->key, step.record().key}, is_local(), step.patience()}));
        }
        try {
            const Draws::Job draws(core_->draws, step.draws(*core_));
            run_isolated(step.record().job.exclusive);
        } catch (const Error& error) {
            rethrow_in(error, &step.scope());
        }
        if (reader) {
            core_->channels.end_job();
            step.require_all_messages(*reader);
        }
        if (step.scope().own_time && !was_restored_) {
            core_->time->dt = before.dt;
            if (loop_ == nullptr) {
                show_frame_time();
            }
        }
    }

    /// With nothing staged, a commit would only look for provisional handles.
    [[nodiscard]] bool has_work_for_commit() const {
        return !core_->queue->empty() || core_->references.may_change();
    }

    [[nodiscard]] bool should_commit() const {
        return !held_->empty() || (!is_guest() && has_work_for_commit());
    }

    void post(const Phase& phase) const noexcept {
        for (BoundStep* step : phase.steps) {
            step->post_after(thread_->thread_commands());
        }
    }

    static void release_last_uses(const Phase& phase, const SetState* spared = nullptr) noexcept {
        for (CaptureSlot* slot : phase.last_uses) {
            if (SetState::of(slot->latest()) != spared) {
                slot->release_latest();
            }
        }
    }

    void release_captures() const noexcept {
        for (CaptureSlot* slot : plan_->captures_) {
            slot->release_all();
        }
    }

    Plan* plan_;
    FrameContext frame_;
    Core* core_;
    ThreadState* thread_;
    ScopedValue<const Core*> in_frame_;
    PassCommands* held_;
    StagingScope staging_;
    double dt_;

    std::size_t next_ = 0;        ///< The phase.
    Phase* loop_ = nullptr;       ///< The head of the fixed-step group that the position is in,
    FixedClock* clock_ = nullptr; ///< and that group's clock.
    Time frame_began_;            ///< These two are not changed by a job or its restore.
    Time step_began_;

    bool was_restored_ = false;
    std::uint64_t restores_ = 0;
    std::uint64_t most_restores_ = 8; ///< For a group with no cap: at least one for each step.
    /// The phase after a job that the position is returning to,
    std::optional<std::size_t> rejoin_;
    bool may_begin_frame_ = false; ///< and whether it may yet begin a frame on the way.
};

bool Plan::run(const FrameContext& frame, PassCommands& held, double dt) {
    const Instant start = frame.trace != nullptr ? now() : Instant{};
    Execution run(*this, frame, held, dt);
    bool ran_frame = false;
    try {
        ran_frame = run.run();
    } catch (...) {
        run.clean_up_after_failure();
        throw;
    }
    if (frame.trace != nullptr) {
        frame.trace->add(Slice::frame, StepId::none, start, now() - start);
    }
    return ran_frame;
}

} // namespace weft::detail
