#pragma once

#include "balls/canvas.hpp"
#include "balls/options.hpp"
#include "balls/overlay.hpp"

#include <weft/io/snapshot.hpp>

namespace balls {

/// The demo's states, on one world: playing, paused, and rewinding.
class Game {
public:
    Game(const Options& options, example::Window& window);

    [[nodiscard]] weft::World& world() { return world_; }
    [[nodiscard]] weft::Schedule& playing() { return playing_; }
    [[nodiscard]] auto schedules() { return std::array{&playing_, &paused_, &rewinding_}; }
    [[nodiscard]] bool is_over() const { return states_.empty(); }

    void run_frame(double dt);
    void save_screenshot(const std::string& path);

private:
    void add_input(weft::Schedule& state);
    void add_drawing(weft::Schedule& state);
    void handle_keys(const example::Input& input, Rules& rules);
    void record();
    void rewind();
    void compose(const Rules& rules);

    weft::World world_;
    example::Window* window_;
    Canvas canvas_;
    Overlay overlay_;
    bool draws_;
    bool shows_overlay_;
    bool wants_pause_ = false;
    bool wants_rewind_ = false;
    bool wants_save_ = false;
    Kind brush_ = Kind::plain;

    weft::Schedule playing_{world_};
    weft::Schedule paused_{world_};
    weft::Schedule rewinding_{world_};
    weft::StateStack states_{weft::local}; ///< Or rewinding would take itself off the stack.
    weft::RollbackRing history_{600};
};

} // namespace balls
