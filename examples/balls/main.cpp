#include "balls/game.hpp"
#include "on_threads.hpp"
#include "text_file.hpp"

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <thread>

namespace balls {

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds frame_time{physics_step};
constexpr std::size_t headless_frames = 600;

void run(Options options) {
    const example::TextFile graph(options.graph);
    const example::TextFile trace(options.trace);
    example::Window window("Weft balls", width, height, !options.headless);
    if (!options.headless && !window.is_open()) {
        options.screenshot = options.screenshot.empty() ? "weft-balls.bmp" : options.screenshot;
        std::puts("There is no display, so this runs headless and saves a picture.");
    }
    if (!window.is_open() && !options.frames) {
        options.frames = headless_frames;
    }

    Game game(options, window);
    graph.write(game.playing().graph());
    if (trace) {
        game.playing().start_trace();
    }

    std::size_t frames = 0;
    Seconds busy{};
    for (Seconds dt = frame_time; frames != options.frames && !game.is_over(); ++frames) {
        const Clock::time_point start = Clock::now();
        game.run_frame(dt.count());
        busy += Clock::now() - start;
        if (window.is_open()) {
            std::this_thread::sleep_for(frame_time - (Clock::now() - start));
            dt = Clock::now() - start;
        }
    }

    if (trace) {
        trace.write(game.playing().finish_trace());
    }
    if (!options.screenshot.empty()) {
        game.save_screenshot(options.screenshot);
        std::printf("Saved %s\n", options.screenshot.c_str());
    }
    if (!window.is_open() && !options.draw) {
        std::puts("The time leaves out drawing; --draw includes it.");
    }
    std::printf("balls=%zu frames=%zu ms_per_frame=%.4f hash=%016" PRIx64 "\n", game.world().size(),
                frames, frames > 0 ? 1e3 * busy.count() / static_cast<double>(frames) : 0.0,
                hash(game.world()));
}

} // namespace

} // namespace balls

int main(int argc, char** argv) try {
    const std::variant<balls::Options, int> parsed = balls::parse_options(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) {
        return *status;
    }
    const auto& options = std::get<balls::Options>(parsed);
    example::on_threads(options.threads, [&] { balls::run(options); });
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "weft-balls: %s\n", error.what());
    return 1;
}
