#pragma once

// All that an inspector knows and does, apart from HTTP. The schedules that it watches share it, so
// it can outlive the Inspector; it is then closed, and asleep for good.

#include "inspector/desk.hpp"
#include "inspector/history.hpp"
#include "inspector/recorders.hpp"

#include <weft/inspector.hpp>

namespace weft::inspection {

class Session final : public FrameObserver {
public:
    Session(const World& world, InspectorOptions options);

    /// For a server thread. Throws Error, or Refusal.
    Json answer(const Request& request);

    void watch(Schedule& schedule, std::shared_ptr<Session> self);
    void poll();
    void serve_for(Clock::duration time);
    void pause();
    void close();

    Wishes before_frame(const Schedule& schedule) override;
    void after_step(const Schedule& schedule, std::size_t step, const std::string& name) override;
    void after_frame(const Schedule& schedule, const Time& time) override;

private:
    [[nodiscard]] World& world() const { return world_.world("Inspector"); }
    [[nodiscard]] std::optional<std::uint64_t> tick() const;

    Json answer_get(const Request& request);
    Json answer_post(const Request& request);
    Json status();
    /// A plain `ask`, or with the parameter `frame` a look at the past.
    Json look(const Request& request, const Errand& errand);

    /// `schedule` is null for a program that polls.
    Wishes start_frame(const Schedule* schedule);
    void end_frame(std::uint64_t ended);
    [[nodiscard]] Desk::Runner runner_between_frames(const Schedule* schedule);

    const detail::WorldLink world_;
    const InspectorOptions options_;
    const Catalogue catalogue_;
    Desk desk_;
    History history_;
    std::atomic<bool> has_frames_ = false;
    std::atomic<std::uint64_t> polls_ = 0;
    static constexpr std::uint64_t no_tick = std::numeric_limits<std::uint64_t>::max();
    std::atomic<std::uint64_t> tick_ = no_tick; ///< Of the latest frame that it has seen.

    // For the thread that holds the world.
    const Schedule* current_ = nullptr; ///< During an errand: the one that has come by, if any.
    Watches watches_;
    Plots plots_;
    Timings timings_;
};

} // namespace weft::inspection
