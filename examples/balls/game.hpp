#pragma once

#include "balls/canvas.hpp"
#include "balls/options.hpp"
#include "balls/overlay.hpp"

namespace balls {

/// The demo's two states, playing and paused, on one world.
class Game {
public:
    Game(const Options& options, example::Window& window);

    [[nodiscard]] weft::World& world() { return world_; }
    [[nodiscard]] weft::Schedule& playing() { return playing_; }
    [[nodiscard]] bool is_over() const { return states_.empty(); }

    void run_frame(double dt);
    void save_screenshot(const std::string& path);

private:
    void add_input(weft::Schedule& state);
    void add_drawing(weft::Schedule& state);
    void handle_key(char key);
    void compose();

    example::Window* window_;
    Canvas canvas_;
    Overlay overlay_;
    bool draws_;
    bool shows_overlay_;
    bool wants_pause_ = false;
    Kind brush_ = Kind::plain;

    weft::World world_;
    weft::Schedule playing_{world_};
    weft::Schedule paused_{world_};
    weft::StateStack states_;
};

} // namespace balls
