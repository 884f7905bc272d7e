#pragma once

/// \file
/// A web page that shows a running world, and goes back in time. Link `weft::inspector`.

#include <weft/schedule.hpp>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

namespace weft {

/// The choices of an Inspector.
struct InspectorOptions {
    int port = 0;           ///< On 127.0.0.1. With 0, any that is free.
    std::string title = {}; ///< For the top of the page.
    bool read_only = false; ///< If so, it refuses edits.
    /// The most memory that the snapshots of the history take.
    std::size_t history_bytes = std::size_t{256} << 20;
    /// Once no page has been heard from for this long, a pause ends, and history and watches too.
    std::chrono::milliseconds patience = std::chrono::seconds(90);
    double requests_per_second = 200; ///< On average. It refuses the rest.
};

/// Serves the page, from threads of its own. Those never touch the world: they leave each request
/// for the program's own thread, which answers between two frames. So nothing changes in a program
/// that is only looked at.
///
/// Any thread may call it, except to move or destroy it. It follows a world that is moved. It may
/// end before its schedules or after them, and also while one is running or paused.
class Inspector {
public:
    /// Starts serving. Throws Error if it cannot have the port, or an option is out of range.
    explicit Inspector(World& world, InspectorOptions options = {});
    /// The calls of the other then throw Error.
    Inspector(Inspector&& other) noexcept;
    /// Ends this inspector, and takes over the other.
    Inspector& operator=(Inspector&& other) noexcept;
    /// Ends any pause, and stops serving.
    ~Inspector();

    /// The address to open. It holds a random token, which is all that anyone needs to get in.
    [[nodiscard]] const std::string& url() const;

    /// From its next frame on, `run` answers the page first, and waits while that has asked for a
    /// pause. This takes the schedule's place for an observer. Throws Error for a schedule of
    /// another world.
    void watch(Schedule& schedule);

    /// Structural: for a loop that has no schedule, call it once in each turn. It counts as the end
    /// of one frame and the start of the next.
    void poll();

    /// Structural: answers the page for so long, in a program that runs no frames just now.
    void serve_for(std::chrono::milliseconds time);

    /// Pauses before the next frame, as the page's button does. So it serves as a breakpoint.
    void pause();

private:
    struct Parts;

    [[nodiscard]] Parts& parts() const;

    std::unique_ptr<Parts> parts_;
};

} // namespace weft
