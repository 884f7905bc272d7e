#include "world/clocks.hpp"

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
}

void Clock::assign(const Clock& other) noexcept {
    started = other.started;
    assign_values(fixed, other.fixed, copy_entry<FixedClock>);
    assign_values(last_runs, other.last_runs, copy_entry<std::optional<double>>);
}

void Clock::forget_frame_rate() {
    for (auto& [name, clock] : fixed) {
        clock = {.elapsed = clock.elapsed, .steps = clock.steps};
    }
}

void StoredClocks::forget_frame_clock() {
    frame.started = false;
    frame.forget_frame_rate();
    std::erase_if(frame.last_runs, [](const auto& entry) { return !entry.first.group; });
    for (auto& [name, own] : named) {
        own.clock.forget_frame_rate();
        own.time.fraction = 0;
    }
}

void Clocks::enter(const std::string& name, Time& shown) {
    displaced_ = &all_.named[name];
    exchange(*displaced_, shown);
}

void Clocks::leave(Time& shown) noexcept {
    exchange(*displaced_, shown);
    displaced_ = nullptr;
}

/// The maps' entries stay where they are.
void Clocks::exchange(NamedClock& named, Time& shown) noexcept {
    std::swap(named.time, shown);
    std::swap(named.clock.started, all_.frame.started);
    named.clock.fixed.swap(all_.frame.fixed);
    named.clock.last_runs.swap(all_.frame.last_runs);
}

StoredClocks Clocks::store(const Time& shown) const {
    StoredClocks stored = all_;
    for (const auto& [name, own] : all_.named) {
        if (&own == displaced_) {
            stored.frame = own.clock;
            stored.named[name] = {frame_time.value_or(shown), all_.frame};
        }
    }
    return stored;
}

void Clocks::reserve_like(const StoredClocks& stored) {
    (displaced_ != nullptr ? displaced_->clock : all_.frame).reserve_like(stored.frame);
    for (const auto& [name, saved] : stored.named) {
        NamedClock& own = all_.named[name];
        (&own == displaced_ ? all_.frame : own.clock).reserve_like(saved.clock);
    }
}

void Clocks::restore(const StoredClocks& stored, Time& shown) noexcept {
    frame_time.reset();
    if (Time ignored; displaced_ != nullptr) {
        exchange(*displaced_, ignored);
    }
    all_.frame.assign(stored.frame);
    assign_values(all_.named, stored.named, [](NamedClock& own, const NamedClock& saved) {
        own.time = saved.time;
        own.clock.assign(saved.clock);
    });
    if (displaced_ != nullptr) {
        exchange(*displaced_, shown);
    }
}

} // namespace weft::detail
