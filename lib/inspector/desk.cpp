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

Json Desk::ask(const Errand& errand) {
    Lock lock(mutex_);
    errands_.push_back({&errand, {}});
    std::future<Json> result = errands_.back().result.get_future();
    changed_.notify_all();

    const auto own = [&] { return std::ranges::find(errands_, &errand, &Waiting::errand); };
    changed_.wait_for(lock, longest_wait, [&] { return is_closed_ || own() == errands_.end(); });
    if (own() != errands_.end()) {
        errands_.erase(own());
        throw Refusal(Status::unavailable,
                      "the program has not come to the end of a frame that the inspector watches");
    }
    lock.unlock();
    Json answer = result.get();
    if (answer.contains("error")) {
        throw Refusal(answer["status"].get<Status>(), answer["error"].get<std::string>());
    }
    return answer;
}

void Desk::set_pace(Pace pace) {
    const Lock lock(mutex_);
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
    Waiting next = std::move(errands_.front());
    errands_.pop_front();
    changed_.notify_all();
    lock.unlock();
    // A failure crosses as text, since ThreadSanitizer cannot follow a shared exception.
    Json result;
    try {
        result = run(*next.errand);
    } catch (const Refusal& refusal) {
        result = {{"error", refusal.what()}, {"status", refusal.status}};
    } catch (const Error& error) {
        result = {{"error", cause_of(error)}, {"status", Status::bad_request}};
    } catch (const std::exception& error) {
        result = {{"error", error.what()}, {"status", Status::failed}};
    }
    next.result.set_value(std::move(result));
    lock.lock();
}

} // namespace weft::inspection
