#include "inspector/history.hpp"

namespace weft::inspection {

void History::keep_until(Clock::time_point end) {
    const std::lock_guard lock(mutex_);
    end_ = end;
    is_wanted_ = true;
}

void History::stop() {
    // These two are destroyed after the lock has gone.
    std::deque<std::shared_ptr<Frame>> frames;
    std::shared_ptr<Viewer> viewer;
    const std::lock_guard lock(mutex_);
    is_wanted_ = is_too_large_ = false;
    frames.swap(frames_);
    viewer.swap(viewer_);
    bytes_ = 0;
    problem_.clear();
}

Json History::status() {
    const std::lock_guard lock(mutex_);
    return {{"frames", frames_.size()},
            {"first", frames_.empty() ? Json() : Json(frames_.front()->number)},
            {"last", frames_.empty() ? Json() : Json(frames_.back()->number)},
            {"bytes", bytes_},
            {"budget", budget_},
            {"problem", problem_}};
}

std::shared_ptr<History::Frame> History::make_room(std::size_t bytes) {
    std::shared_ptr<Frame> spare;
    while (!frames_.empty() && (frames_.size() >= most_frames || bytes_ + bytes > budget_)) {
        spare = std::move(frames_.front());
        frames_.pop_front();
        bytes_ -= spare->snapshot.bytes();
    }
    return spare.use_count() == 1 ? spare : nullptr;
}

void History::begin(const World& world, std::optional<std::uint64_t> tick) {
    if (is_wanted_) {
        std::unique_lock lock(mutex_);
        const bool is_first = frames_.empty() && problem_.empty();
        lock.unlock();
        if (is_first) {
            record(world, tick);
        }
    }
}

void History::record(const World& world, std::optional<std::uint64_t> tick) {
    if (!is_wanted_) {
        return;
    }
    std::unique_lock lock(mutex_);
    if (Clock::now() > end_) {
        lock.unlock();
        return stop();
    }
    if (is_too_large_) {
        return;
    }
    std::shared_ptr<Frame> frame =
        make_room(frames_.empty() ? 0 : frames_.back()->snapshot.bytes());
    std::shared_ptr<Viewer> viewer = viewer_;
    lock.unlock();

    std::string problem;
    try {
        frame = frame != nullptr ? frame : std::make_shared<Frame>();
        snapshot(world, frame->snapshot);
        viewer = viewer != nullptr ? viewer : std::make_shared<Viewer>(world);
    } catch (const std::exception& error) {
        problem = cause_of(error);
    }

    lock.lock();
    if (!is_wanted_) {
        return;
    }
    problem_ = problem;
    if (!problem.empty()) {
        return;
    }
    const std::size_t bytes = frame->snapshot.bytes();
    if (bytes > budget_) {
        is_too_large_ = true;
        problem_ = "one frame takes " + std::to_string(bytes) + " bytes, and history_bytes is " +
                   std::to_string(budget_);
        return;
    }
    make_room(bytes);
    frame->number = next_number_++;
    frame->tick = tick;
    frames_.push_back(std::move(frame));
    bytes_ += bytes;
    viewer_ = std::move(viewer);
}

void History::show(Viewer& viewer, std::uint64_t number) {
    std::unique_lock lock(mutex_);
    if (frames_.empty() || number < frames_.front()->number || number > frames_.back()->number) {
        throw Refusal(Status::gone, "history does not hold that frame");
    }
    const std::shared_ptr<const Frame> frame = frames_[number - frames_.front()->number];
    lock.unlock();
    try {
        restore(viewer.world, frame->snapshot);
    } catch (...) {
        lock.lock();
        throw;
    }
    viewer.number = number;
    viewer.tick = frame->tick;
    lock.lock();
}

Json History::look(std::uint64_t number, const Errand& errand) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Viewer> viewer = viewer_;
    lock.unlock();
    if (viewer == nullptr) {
        throw Refusal(Status::gone, "history holds no frames");
    }
    const std::lock_guard own_turn(viewer->mutex);
    if (viewer->number != number) {
        show(*viewer, number);
    }
    Json answer = errand({.world = viewer->world, .is_past = true});
    answer["tick"] = viewer->tick ? Json(*viewer->tick) : Json();
    return answer;
}

} // namespace weft::inspection
