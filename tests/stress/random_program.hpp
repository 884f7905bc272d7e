#pragma once

#include <weft/schedule.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace stress {

struct Recipe {
    std::uint64_t seed = 0;
    /// Puts every step into one fixed-step group, whose step is `RandomProgram::step_length`.
    bool is_all_fixed = false;
    /// Lets readers of changes count their visits. Otherwise a visit too many changes nothing, as
    /// it must not where a reader starts afresh: after a restore into another world.
    bool counts_changes = false;
    /// Adds systems with members, `mutable` closures and switches, which a file brings back, and a
    /// snapshot of the same schedule.
    bool has_own_state = false;
    /// Adds closures that own memory, which only such a snapshot brings back.
    bool has_opaque_state = false;
    /// Adds timers, live spaces, a closed field and a weighted sample.
    bool has_agents = false;
};

/// A world and a schedule, made up from a seed, that use all of Weft's features together.
class RandomProgram {
public:
    static constexpr double step_length = 1.0 / 16;

    /// The world starts empty.
    RandomProgram(weft::Builder builder, Recipe how);
    RandomProgram(const RandomProgram&) = delete;
    RandomProgram& operator=(const RandomProgram&) = delete;
    ~RandomProgram() = default;

    void populate();

    /// Runs the schedule, and then draws so many times, which must change nothing.
    void run_frame(double dt, std::size_t draws);

    /// Between frames: stages and sends for the next one.
    void stage_from_outside();

    /// Commits until nothing is staged, not even by hooks.
    void settle();

    /// All handles, values, links and resources but `Time`, in storage order. It does not rely on
    /// `weft::hash`.
    [[nodiscard]] std::uint64_t digest();

    Recipe recipe;
    weft::World world;
    weft::Schedule schedule;        ///< For some seeds it has a clock of its own.
    weft::Schedule drawing;         ///< Local.
    std::function<void()> at_start; ///< Called by a job that is the first step of the frame.
    std::function<void()> at_point; ///< Called by jobs all over the frame.
};

} // namespace stress
