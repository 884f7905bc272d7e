#include "frames/clocks.hpp"

namespace weft::detail {

namespace {

template <class Map>
void add_keys(Map& to, const Map& from) {
    for (const auto& entry : from) {
        to.try_emplace(entry.first);
    }
}

template <class Map, class Assign>
void assign_values(Map& to, const Map& from, Assign assign) noexcept {
    for (auto& [key, value] : to) {
        const auto found = from.find(key);
        if (found != from.end()) {
            assign(value, found->second);
        } else {
            assign(value, {});
        }
    }
}

template <class T>
void copy_entry(T& to, const T& from) noexcept {
    to = from;
}

} // namespace

void Clock::reserve_like(const Clock& other) {
    add_keys(fixed, other.fixed);
    add_keys(last_runs, other.last_runs);
    add_keys(last_turns, other.last_turns);
}

void Clock::assign(const Clock& other) noexcept {
    started = other.started;
    assign_values(fixed, other.fixed, copy_entry<FixedClock>);
    assign_values(last_runs, other.last_runs, copy_entry<std::optional<double>>);
    assign_values(last_turns, other.last_turns, copy_entry<std::optional<double>>);
}

void Clock::forget_frame_rate() {
    for (auto& [name, clock] : fixed) {
        clock = {.elapsed = clock.elapsed, .steps = clock.steps};
    }
}

void StoredClocks::forget_frame_clock() {
    const auto keep_fixed_steps = [](Clock& clock) {
        clock.started = false;
        std::erase_if(clock.last_runs, [](const auto& entry) { return !entry.first.group; });
    };
    frame.forget_frame_rate();
    keep_fixed_steps(frame);
    for (auto& [key, own] : named) {
        own.clock.forget_frame_rate();
        own.time.fraction = 0;
        if (!is_named(key)) {
            own.time = {};
            keep_fixed_steps(own.clock);
        }
    }
}

void StoredClocks::forget_turns() {
    frame.last_turns.clear();
    for (auto& [key, own] : named) {
        own.clock.last_turns.clear();
    }
}

std::size_t Clocks::add_schedule(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return schedules_.take(name);
}

void Clocks::remove_schedule(const std::string& name, std::size_t number) noexcept {
    const std::lock_guard lock(mutex_);
    schedules_.release(name, number);
}

bool Clocks::has_schedules() {
    const std::lock_guard lock(mutex_);
    return !schedules_.empty();
}

void Clocks::enter(const std::string& key, NamedClock* local, Time& shown) {
    if (local != nullptr || !key.empty()) {
        running_ = local != nullptr ? local : &all_.named[key];
        is_running_local_ = local != nullptr;
        std::swap(running_->time, shown);
    }
}

void Clocks::leave(Time& shown) noexcept {
    if (running_ != nullptr) {
        std::swap(std::exchange(running_, nullptr)->time, shown);
    }
    is_running_local_ = false;
}

StoredClocks Clocks::store(const Time& shown) const {
    StoredClocks stored = all_;
    for (const auto& [key, own] : all_.named) {
        if (&own == running_) {
            stored.named[key].time = frame_time.value_or(shown);
        }
    }
    return stored;
}

void Clocks::reserve_like(const StoredClocks& stored) {
    all_.frame.reserve_like(stored.frame);
    for (const auto& [key, saved] : stored.named) {
        all_.named[key].clock.reserve_like(saved.clock);
    }
}

void Clocks::restore(const StoredClocks& stored, Time& shown, const Time& before) noexcept {
    all_.frame.assign(stored.frame);
    assign_values(all_.named, stored.named, [](NamedClock& own, const NamedClock& saved) {
        own.time = saved.time;
        own.clock.assign(saved.clock);
    });
    if (is_running_local_) {
        running_->time = before;
    } else {
        frame_time.reset();
    }
    if (running_ != nullptr) {
        std::swap(running_->time, shown);
    }
}

} // namespace weft::detail
