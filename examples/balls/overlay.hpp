#pragma once

#include "balls/model.hpp"
#include "window.hpp"

#include <chrono>
#include <vector>

namespace balls {

/// The keys, the counts, and a bar for each step's time, drawn with Dear ImGui.
class Overlay {
public:
    struct Status {
        std::size_t balls;
        Kind brush;
        const char* state;
    };

    explicit Overlay(SDL_Renderer* renderer);
    Overlay(const Overlay&) = delete;
    Overlay& operator=(const Overlay&) = delete;
    ~Overlay();

    /// Once a frame. The figures change only twice a second, so that they can be read.
    void measure(const weft::Schedule& schedule);
    void draw(const Status& status) const;

private:
    using Clock = std::chrono::steady_clock;

    void lay_out(const Status& status) const;

    SDL_Renderer* renderer_;
    example::Owned<SDL_Texture> font_;
    const weft::Schedule* measured_ = nullptr;
    Clock::time_point since_ = Clock::now();
    int frames_since_ = 0;
    double frames_per_second_ = 0;
    std::vector<weft::StepTiming> totals_;
    std::vector<weft::StepTiming> per_frame_;
};

} // namespace balls
