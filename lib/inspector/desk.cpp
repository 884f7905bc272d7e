#include "inspector/desk.hpp"

namespace weft::inspection {

namespace {

constexpr std::chrono::seconds longest_wait{2};

} // namespace

void Desk::note_request() {
    const Lock lock(mutex_);
    last_request_ = Clock::now();
    if (!is_closed_ && !is_awake_->exchange(true)) {
        last_visit_ = last_request_; // It has had no reason to come by.
    }
}

Json Desk::ask(Errand errand) {
    const auto own = std::make_shared<Waiting>(Waiting{std::move(errand)});
    Lock lock(mutex_);
    errands_.push_back(own);
    changed_.notify_all();

    const auto is_over = [&] { return is_closed_ || own->result; };
    changed_.wait_for(lock, longest_wait, is_over);
    if (std::erase(errands_, own) > 0) {
        throw Refusal(Status::unavailable,
                      "the program has not come to the end of a frame that the inspector watches");
    }
    changed_.wait(lock, is_over);
    if (!own->result) {
        throw Refusal(Status::unavailable, "the inspector has ended");
    }
    if (own->refusal) {
        throw Refusal(*own->refusal, own->result->get<std::string>());
    }
    return std::move(*own->result);
}

void Desk::set_pace(Pace pace) {
    const Lock lock(mutex_);
    if (pace_ == Pace::in_step && (pace == Pace::paused || pace == Pace::one_step)) {
        return; // It is about to stop, and would otherwise do so only at the end of the frame.
    }
    const bool goes_on_a_little = pace == Pace::one_frame || pace == Pace::one_step;
    pace_ = goes_on_a_little && pace_ == Pace::running ? Pace::paused : pace;
    if (pace_ != Pace::paused) {
        stopped_at_.reset();
    }
    changed_.notify_all();
}

void Desk::await_stop() {
    Lock lock(mutex_);
    changed_.wait_for(lock, longest_wait,
                      [&] { return is_closed_ || pace_ == Pace::running || stopped_at_; });
}

Json Desk::status() {
    const Lock lock(mutex_);
    const bool is_away = Clock::now() - last_visit_ > longest_wait;
    Json status{{"state", stopped_at_              ? "paused"
                          : is_away                ? "away"
                          : pace_ == Pace::running ? "running"
                                                   : "pausing"},
                {"stopped_after", nullptr}};
    if (stopped_at_ && stopped_at_->step) {
        status["stopped_after"] = {{"schedule", stopped_at_->schedule},
                                   {"step", *stopped_at_->step},
                                   {"name", stopped_at_->step_name}};
    }
    return status;
}

void Desk::close() {
    const Lock lock(mutex_);
    is_closed_ = true;
    *is_awake_ = false;
    changed_.notify_all();
}

bool Desk::attend(const Stop& stop, const Runner& run) {
    Lock lock(mutex_);
    // A pause takes effect between frames, unless it comes of going on by one step.
    const bool may_stop = !stop.step || pace_ == Pace::in_step;
    if (!may_stop) {
        return false;
    }
    if (pace_ == Pace::in_step || pace_ == Pace::in_frame) {
        pace_ = Pace::paused;
    }
    if (!errands_.empty() && share_.is_due()) {
        const Clock::time_point start = Clock::now();
        for (std::size_t left = errands_.size(); left > 0 && !errands_.empty(); --left) {
            run_next(lock, run);
        }
        share_.note_work_since(start);
    }
    wait_while_paused(lock, stop, run);
    last_visit_ = Clock::now();
    if (pace_ == Pace::one_frame || pace_ == Pace::one_step) {
        pace_ = pace_ == Pace::one_step ? Pace::in_step : Pace::in_frame;
    }
    return pace_ == Pace::in_step;
}

void Desk::wait_while_paused(Lock& lock, const Stop& stop, const Runner& run) {
    while (pace_ == Pace::paused) {
        if (is_closed_ || Clock::now() >= last_request_ + patience_) {
            pace_ = Pace::running;
            stopped_at_.reset();
            return;
        }
        if (!stopped_at_) {
            stopped_at_ = stop;
            changed_.notify_all();
        }
        if (errands_.empty()) {
            changed_.wait_until(lock, last_request_ + patience_);
        } else {
            run_next(lock, run);
        }
    }
}

void Desk::serve_until(Clock::time_point end, const Runner& run) {
    Lock lock(mutex_);
    do {
        last_visit_ = Clock::now();
        if (errands_.empty()) {
            changed_.wait_until(lock, std::min(end, last_visit_ + longest_wait / 2));
        } else {
            run_next(lock, run);
        }
    } while (!is_closed_ && Clock::now() < end);
}

bool Desk::try_sleep() {
    const Lock lock(mutex_);
    if (last_visit_ < last_request_ + patience_ || !errands_.empty()) {
        return false;
    }
    pace_ = Pace::running;
    *is_awake_ = false;
    return true;
}

void Desk::run_next(Lock& lock, const Runner& run) {
    const std::shared_ptr<Waiting> next = std::move(errands_.front());
    errands_.pop_front();
    lock.unlock();
    Json result = "a hook has thrown something that is no std::exception";
    std::optional<Status> refusal = Status::failed;
    try {
        result = run(next->errand);
        refusal.reset();
    } catch (const std::exception& error) {
        result = cause_of(error);
        refusal = status_of(error);
    } catch (...) { // Nothing that a page asks for may end the program.
    }
    lock.lock();
    next->result = std::move(result);
    next->refusal = refusal;
    changed_.notify_all();
}

} // namespace weft::inspection
