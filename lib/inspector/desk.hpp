#pragma once

// Where the server's threads meet the program's. The former leave errands, and ask for a pace. The
// latter come by between frames, and between steps if they were asked to, run the errands, and wait
// while the pace is a pause.
//
// The program never waits for a server thread: the mutex is held only for moments, and all that
// takes a socket's time comes before an errand is left, or after it has been run.

#include "inspector/views.hpp"

#include <condition_variable>
#include <mutex>

namespace weft::inspection {

class Desk {
public:
    enum class Pace : std::uint8_t {
        running,
        paused,
        // Until a thread has left the desk to run that frame or step,
        one_frame,
        one_step,
        // and from then on, until it is back.
        in_frame,
        in_step
    };

    /// A point at which the program comes by.
    struct Stop {
        std::string schedule;
        std::optional<std::size_t> step = std::nullopt; ///< That has just run; none between frames.
        std::string step_name = {};
    };

    /// Takes an errand, and gives it the world.
    using Runner = std::function<Json(const Errand&)>;

    /// It keeps `is_awake` true from a request until its patience has run out.
    Desk(std::atomic<bool>& is_awake, Clock::duration patience)
        : is_awake_(&is_awake), patience_(patience) {}

    // For the server's threads.

    void note_request();
    /// Waits for the errand's result. Throws Refusal if no thread takes it in time.
    Json ask(Errand errand);
    /// Returns at once. A frame or a step counts as a pause while the program is running.
    void set_pace(Pace pace);
    /// Waits a while, until the program has stopped or is not to.
    void await_stop();
    [[nodiscard]] Json status();

    /// From now on nothing waits, and nothing wakes it.
    void close();

    // For the program's threads.

    /// Returns whether the program is to come by again after the next step.
    bool attend(const Stop& stop, const Runner& run);
    void serve_until(Clock::time_point end, const Runner& run);
    /// Returns whether it has fallen asleep, since no page has been heard from.
    bool try_sleep();

private:
    using Lock = std::unique_lock<std::mutex>;

    struct Waiting {
        Errand errand;
        std::optional<Json> result = std::nullopt;
        std::optional<Status> refusal = std::nullopt; ///< If so, the result is its message.
    };

    /// Lets go of the lock while it runs the oldest errand.
    void run_next(Lock& lock, const Runner& run);
    void wait_while_paused(Lock& lock, const Stop& stop, const Runner& run);

    std::atomic<bool>* is_awake_;
    const Clock::duration patience_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::shared_ptr<Waiting>> errands_; ///< Those that no thread has taken yet.
    TimeShare share_;
    Pace pace_ = Pace::running;
    std::optional<Stop> stopped_at_;
    Clock::time_point last_request_;
    Clock::time_point last_visit_ = Clock::now();
    bool is_closed_ = false;
};

} // namespace weft::inspection
