#pragma once

#include "balls/model.hpp"
#include "window.hpp"

#include <array>
#include <chrono>
#include <vector>

namespace balls {

/// The keys, the counts, and a bar for the time of each outermost step, drawn with Dear ImGui.
class Overlay {
public:
    struct Status {
        std::size_t balls;
        Kind brush;
        const char* state;
        bool collides;
        bool can_rewind;
    };

    explicit Overlay(SDL_Renderer* renderer);
    Overlay(const Overlay&) = delete;
    Overlay& operator=(const Overlay&) = delete;
    ~Overlay();

    /// Once a frame. The figures change only twice a second, so that they can be read.
    void measure(const weft::Schedule& schedule);
    void draw(const Status& status);

    /// Returns whether the click is on the overlay. One on its first line folds or unfolds it, and
    /// one on a kind of ball chooses that.
    bool take_click(Screen point, Kind& brush);

private:
    using Clock = std::chrono::steady_clock;

    /// Where something was last drawn.
    struct Area {
        [[nodiscard]] bool has(Screen p) const {
            return low.x <= p.x && p.x < high.x && low.y <= p.y && p.y < high.y;
        }

        Screen low, high;
    };

    static Area area_of_last_item();
    void lay_out(const Status& status);
    void lay_out_keys(const Status& status);
    void lay_out_timings() const;

    SDL_Renderer* renderer_;
    example::Owned<SDL_Texture> font_;
    const weft::Schedule* measured_ = nullptr;
    Clock::time_point since_ = Clock::now();
    int frames_since_ = 0;
    double frames_per_second_ = 0;
    std::vector<weft::StepTiming> totals_;
    std::vector<weft::StepTiming> per_frame_;
    bool is_folded_ = false;
    Area whole_{};
    Area first_line_{};
    std::array<Area, 4> kinds_{};
};

} // namespace balls
