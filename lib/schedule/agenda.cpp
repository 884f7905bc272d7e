#include "schedule/agenda.hpp"

#include "schedule/plan.hpp"
#include "support/first_error.hpp"
#include "world/running_pass.hpp"

#include <algorithm>
#include <cmath>

namespace weft::detail {

/// Marks the agenda as running, and at the end takes out the steps that asked to leave meanwhile.
class Agenda::Running {
public:
    Running(Agenda& agenda, Steps& leavers) : agenda_(&agenda), leavers_(&leavers) {
        const std::lock_guard lock(agenda.mutex_);
        agenda.plan().read_switches();
        timed_ = agenda.timing_ || agenda.trace_ != nullptr;
        agenda.running_ = true;
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() {
        const std::lock_guard lock(agenda_->mutex_);
        agenda_->running_ = false;
        try {
            *leavers_ = agenda_->take_leavers();
        } catch (const std::bad_alloc&) { // They are switched off, and go after a later frame.
        }
    }

    [[nodiscard]] bool timed() const { return timed_; }

private:
    Agenda* agenda_;
    Steps* leavers_;
    bool timed_ = false;
};

Agenda::Agenda(const World& world) : world_(world) {}

Agenda::~Agenda() {
    plan_.reset();
    try {
        bid_farewell(steps_);
    } catch (...) { // A destructor has nobody to tell.
    }
}

Plan& Agenda::plan() {
    if (plan_ == nullptr) {
        plan_ = std::make_unique<Plan>(core(), steps_, closing_);
    }
    return *plan_;
}

bool Agenda::run(double dt, const std::atomic<bool>* state_change) {
    Core& world = core();
    ThreadState& thread = require_outside(world, "Schedule::run");
    if (thread.frame != nullptr) {
        throw Error("weft: Schedule::run was called by a job; put the steps in a group, or run the "
                    "schedules one after the other");
    }
    if (!std::isfinite(dt) || dt < 0) {
        throw Error("weft: Schedule::run takes a dt of 0 or more, not " + std::to_string(dt));
    }

    Steps leavers;
    FirstError error;
    bool ran_frame = true;
    error.attempt([&] {
        Outbox held; // Before the claim: if it drops values, their destructors may call the world.
        const Claim claim(world.claims, nullptr);
        const Running running(*this, leavers);
        ran_frame = plan_->run(
            {&world, &world.workers, running.timed(), trace_.get(), state_change}, held, dt);
    });
    if (!leavers.empty()) {
        error.attempt([&] { bid_farewell(leavers); });
    }
    error.rethrow();
    return ran_frame;
}

Agenda::Steps Agenda::take_leavers() {
    Steps leavers;
    if (!any_leaving_) {
        return leavers;
    }
    leavers.reserve(steps_.size());
    if (trace_ != nullptr) {
        trace_->learn_names(steps_);
    }
    plan_.reset();
    for (std::unique_ptr<StepRecord>& step : steps_) {
        if (step->leaving) {
            leavers.push_back(std::move(step));
        }
    }
    std::erase(steps_, nullptr);
    any_leaving_ = false;
    return leavers;
}

void Agenda::bid_farewell(const Steps& leavers) const {
    FirstError error;
    for (auto at = leavers.rbegin(); at != leavers.rend() && world_.find() != nullptr; ++at) {
        const StepRecord& step = **at;
        if (step.parts.on_remove && step.bookmark != nullptr) {
            error.attempt([&] {
                RunningPass pass(core(), serial_closure(step.parts.on_remove));
                pass.claim();
                pass.run_part(0, [&] {
                    for (const Entity member : step.bookmark->entities) {
                        pass.kernel().call_alone(member);
                    }
                });
                pass.finish();
            });
        }
        if (step.parts.on_detach) {
            error.attempt([&] { step.parts.on_detach(*core().front); });
        }
    }
    error.rethrow();
}

void Agenda::add_callback(Transition transition, Errand errand) {
    const std::lock_guard lock(mutex_);
    callbacks_[index(transition)].push_back(std::move(errand));
}

void Agenda::call_back(Transition transition) {
    std::unique_lock lock(mutex_);
    const std::vector<Errand> errands = callbacks_[index(transition)];
    lock.unlock();
    FirstError error;
    error.attempt([&] {
        for (const Errand& errand : errands) {
            errand(*core().front);
        }
    });
    if (!errands.empty()) {
        error.attempt([&] { core().front->insert_all(); });
    }
    error.rethrow();
}

} // namespace weft::detail
