#pragma once

// What the program notes for a page as its frames go by: the writers of a member, a count or a
// mean, and the times of the steps. Each ends unless the page keeps asking for it.
//
// Only a thread that holds the world calls these, so they need no mutex.

#include "inspector/views.hpp"

#include <weft/schedule.hpp>

namespace weft::inspection {

/// Who has had the world since the watches last looked at it.
struct Writer {
    enum class Is : std::uint8_t { step, program, inspector };

    Is is;
    std::optional<std::uint64_t> tick;
    std::string_view schedule = {};
    std::string_view step = {};
};

class Watches {
public:
    static constexpr std::size_t most_watches = 16;
    static constexpr std::size_t most_changes = 200;

    [[nodiscard]] bool empty() const { return all_.empty(); }

    /// Starts or renews a watch, and returns its changes, the newest first.
    Json follow(const World& world, const Place& place, Clock::time_point end);
    void stop(const Place& place);
    void stop_ended(Clock::time_point now);

    /// Lists each member that has changed since the last call as this writer's.
    void check(const World& world, const Writer& writer);

private:
    struct Watch {
        /// Reads the member again. Returns whether it has changed.
        bool refresh(const World& world);

        Place place;
        Clock::time_point end;
        std::string whole = {};  ///< The JSON of the component. Empty while it is absent.
        std::string member = {}; ///< The JSON of the member.
        std::deque<Json> changes = {};
        std::uint64_t total = 0;
    };

    [[nodiscard]] std::vector<Watch>::iterator find(const Place& place);

    std::vector<Watch> all_;
};

/// How many entities pass a filter, and the mean of one of their members.
struct Measure {
    Measure(const Catalogue& catalogue, const Request& request);

    [[nodiscard]] Json take(World& world) const;

    std::string key;
    Filter filter;
    std::vector<NumberMember> members; ///< One or none.
};

class Plots {
public:
    static constexpr std::size_t most_plots = 4;
    static constexpr std::size_t most_samples = 1000;

    /// Starts or renews a plot, and returns its samples, the oldest first.
    Json follow(World& world, const Measure& measure, std::optional<std::uint64_t> tick);
    void stop_ended(Clock::time_point now);

    /// After a frame. It leaves frames out if measuring would take too much of their time.
    void sample(World& world, std::uint64_t tick);

private:
    struct Plot {
        void add_sample(World& world, std::optional<std::uint64_t> tick);

        Measure measure;
        Clock::time_point end;
        std::deque<Json> samples = {};
    };

    std::deque<Plot> all_;
    TimeShare share_;
};

/// The steps of the watched schedules. Of those that share a name, it has the one that ran last.
class Timings {
public:
    [[nodiscard]] bool are_wanted(Clock::time_point now) const { return now < end_; }

    /// Has the next frames timed, and returns the totals. `current` may be null.
    Json follow(const Schedule* current);
    /// Before a frame: reads the schedule's totals, unless it has done so a moment ago.
    void refresh(const Schedule& schedule, Clock::time_point now);

private:
    struct Entry {
        Clock::time_point stale_at;
        Json steps;
    };

    std::map<std::string, Entry> by_name_;
    Clock::time_point end_;
};

} // namespace weft::inspection
