#include "balls/game.hpp"
#include "balls/scenes.hpp"

#include <chrono>
#include <cstdio>
#include <thread>

namespace balls {

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds frame_time{physics_step};

void run(Options options, bool frames_were_given) {
    example::write_file(options.trace, ""); // So that a bad path is found before the game.
    example::Window window("Weft balls", width, height, !options.headless);
    if (!options.headless && !window.is_open()) {
        options.screenshot = options.screenshot.empty() ? "weft-balls.bmp" : options.screenshot;
        std::puts("There is no display, so this runs headless and saves a picture.");
    }
    const bool endless = window.is_open() && !frames_were_given;

    Game game(options, window);
    example::Inspection inspection(options.inspect, game.world());
    for (weft::Schedule* state : game.schedules()) {
        inspection.watch(*state);
    }
    example::write_file(options.graph, game.playing().graph());
    if (!options.trace.empty()) {
        game.playing().start_trace();
    }

    std::size_t frames = 0;
    Seconds busy{};
    for (Seconds dt = frame_time; (endless || frames < options.frames) && !game.is_over();
         ++frames) {
        const Clock::time_point start = Clock::now();
        game.run_frame(dt.count());
        busy += Clock::now() - start;
        if (window.is_open()) {
            std::this_thread::sleep_for(frame_time - (Clock::now() - start));
            dt = Clock::now() - start;
        }
    }

    if (!options.trace.empty()) {
        example::write_file(options.trace, game.playing().finish_trace());
    }
    if (!options.save_scene.empty()) {
        example::write_file(options.save_scene, scene_of(game.world()));
    }
    if (!options.screenshot.empty()) {
        game.save_screenshot(options.screenshot);
        std::printf("Saved %s\n", options.screenshot.c_str());
    }
    if (!window.is_open() && !options.draw) {
        std::puts("The time leaves out drawing; --draw includes it.");
    }
    std::printf("balls=%zu frames=%zu ms_per_frame=%.4f hash=%s\n", game.world().size(), frames,
                frames > 0 ? 1e3 * busy.count() / static_cast<double>(frames) : 0.0,
                hash(game.world()).c_str());
}

} // namespace

} // namespace balls

int main(int argc, char** argv) {
    example::Program program(
        "weft-balls", "Bouncing balls. A left click adds one and a right click ten, of the kind "
                      "chosen with 1 to 4; the middle button removes those near the pointer. C "
                      "makes them collide, Space pauses, holding R rewinds, S saves a scene, H "
                      "hides the overlay, "
                      "and Escape quits.");
    balls::Options options;
    options.offer_to(program);
    return program.run(argc, argv, [&] {
        options.settle(program);
        balls::run(options, program.was_given("--frames"));
    });
}
