#include "schedule/plan.hpp"

#include <algorithm>
#include <cmath>

namespace weft::detail {

/// One frame, on its main thread. While it lasts, that thread's calls on the world need no claim,
/// and all that is staged on the frame's behalf is held back until a commit.
class Plan::Run {
public:
    Run(Plan& plan, const Frame& frame, Outbox& held)
        : plan_(&plan), frame_(frame), thread_(&frame.core->threads.current()),
          staging_(*thread_, {&held}) {
        thread_->frame = frame.core;
    }
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run() { thread_->frame = nullptr; }

    void run(double dt) {
        Time& time = *plan_->time_;
        time.tick += std::exchange(frame_.core->clocks.started, true) ? 1U : 0U;
        time.dt = dt;
        time.elapsed += dt;
        for (BoundStep* step : plan_->outer_steps_) {
            step->read_clock(time.tick);
        }
        initialise_systems();

        for (std::span<Phase> rest = plan_->phases_; !rest.empty();) {
            const std::span<Phase> body = rest.subspan(1, rest[0].loop_length);
            if (rest[0].steps[0]->record().kind == StepKind::fixed_group) {
                run_loop(rest[0], body, dt);
            } else {
                run_phase(rest[0]);
            }
            rest = rest.subspan(1 + body.size());
        }

        release_captures();
        plan_->closing_->timed_runs += frame_.timed ? 1U : 0U;
        commit(*plan_->closing_);
    }

    void clean_up_after_failure() noexcept {
        release_captures();
        for (BoundStep& step : plan_->steps_) {
            step.abandon(thread_->stager());
        }
    }

private:
    [[nodiscard]] World& world() const { return *frame_.core->front; }

    void initialise_systems() {
        for (StepRecord* record : plan_->to_initialise_) {
            if (record->parts.init) {
                frame_.meter(*record, [&] { run_errand(record->parts.init); });
                record->parts.init = nullptr;
            }
        }
        plan_->to_initialise_.clear();
    }

    void run_phase(Phase& phase) {
        if (phase.weave != nullptr) {
            phase.weave->run(frame_);
            post(phase);
        } else {
            const bool admitted = phase.steps[0]->admit(frame_);
            post(phase);
            if (admitted) {
                run_alone(phase);
            }
        }
        release_last_uses(phase);
    }

    void run_alone(Phase& phase) {
        BoundStep& step = *phase.steps[0];
        StepRecord& record = step.record();
        if (record.kind == StepKind::commit) {
            return commit(record);
        }
        frame_.meter(record, [&] {
            if (step.input().empty()) {
                return run_errand(record.job.errand);
            }
            const IdSet ids = step.input().evaluate();
            release_last_uses(phase, SetState::of(ids).get());
            if (record.kind == StepKind::removal) {
                world().remove(ids);
            } else {
                step.with_input(ids, [&] { run_errand(record.job.errand); });
            }
        });
    }

    void run_loop(Phase& head, std::span<Phase> body, double dt) {
        StepRecord& group = head.steps[0]->record();
        const bool admitted = head.steps[0]->admit(frame_);
        post(head);
        if (admitted) {
            FixedClock& clock = frame_.core->clocks.fixed[group.name];
            const int steps = clock.take_steps(dt, group.fixed_dt, group.most_fixed_steps);
            struct Restore {
                Time& time;
                Time outside;
                ~Restore() { time = outside; }
            } restore{*plan_->time_, *plan_->time_};
            restore.outside.fraction = clock.remainder / group.fixed_dt;

            for (int i = 0; i < steps; ++i) {
                const Time time = restore.time = clock.advance(group.fixed_dt);
                for (BoundStep* step : head.loop_steps) {
                    step->read_clock(time.tick);
                }
                for (Phase& phase : body) {
                    run_phase(phase);
                }
                commit(group);
            }
        }
        release_last_uses(head);
    }

    void run_errand(const Errand& errand) const {
        Workers::isolate([&] { errand(world()); });
    }

    void commit(StepRecord& account) {
        frame_.meter(account, [&] { world().insert_all(); });
    }

    void post(const Phase& phase) const noexcept {
        for (BoundStep* step : phase.steps) {
            step->post_after(thread_->stager());
        }
    }

    static void release_last_uses(const Phase& phase, const SetState* spared = nullptr) noexcept {
        for (Yield* yield : phase.last_uses) {
            if (SetState::of(yield->latest()).get() != spared) {
                yield->release_latest();
            }
        }
    }

    void release_captures() const noexcept {
        for (Yield* yield : plan_->yields_) {
            yield->release_all();
        }
    }

    Plan* plan_;
    Frame frame_;
    ThreadState* thread_;
    StagingScope staging_;
};

void Plan::run(const Frame& frame, Outbox& held, double dt) {
    const Instant start = frame.trace != nullptr ? now() : Instant{};
    Run run(*this, frame, held);
    try {
        run.run(dt);
    } catch (...) {
        run.clean_up_after_failure();
        throw;
    }
    if (frame.trace != nullptr) {
        frame.trace->add(Slice::frame, StepId::none, start, now() - start);
    }
}

} // namespace weft::detail
