#include "balls/canvas.hpp"
#include "balls/model.hpp"
#include "balls/options.hpp"
#include "balls/window.hpp"

#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <thread>

namespace balls {

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<float>;

constexpr Seconds frame_time{1.0F / 60};
constexpr Seconds longest_step{0.05F}; // After a stall the balls lose time; they do not leap.
constexpr std::size_t headless_frames = 600;

void apply(const Input& input, Model& model) {
    for (const auto [button, at] : input.clicks) {
        if (button == Button::middle) {
            model.erase_near(to_world(at));
        } else {
            model.add_at(to_world(at), button == Button::left ? 1 : 10);
            model.world().insert_all();
        }
    }
}

/// Opens the window if it is wanted, and changes the options if there is no display for it.
void choose_mode(Window& window, Options& options) {
    if (!options.headless && !window.open()) {
        options.headless = true;
        options.screenshot = options.screenshot.empty() ? "weft-balls.bmp" : options.screenshot;
        std::puts("There is no display, so this runs headless and saves a picture.");
    }
    if (options.headless && !options.frames) {
        options.frames = headless_frames;
    }
}

void run(Options options) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                    static_cast<std::size_t>(options.threads));
    Window window;
    choose_mode(window, options);
    Canvas canvas(options.radius);
    Model model(options.seed, options.threads, options.radius);
    model.scatter(options.balls);
    model.world().insert_all();

    std::size_t frames = 0;
    std::chrono::duration<double, std::milli> busy{};
    for (Seconds dt = frame_time; frames != options.frames; ++frames) {
        const Clock::time_point start = Clock::now();
        const Input input = Window::poll();
        if (input.quit) {
            break;
        }
        apply(input, model);
        model.physics(dt.count());
        model.project();
        if (!options.headless) {
            canvas.draw(model.world());
            window.show(canvas);
        }
        busy += Clock::now() - start;
        if (!options.headless) {
            std::this_thread::sleep_for(frame_time - (Clock::now() - start));
            dt = std::min<Seconds>(Clock::now() - start, longest_step);
        }
    }

    if (!options.screenshot.empty()) {
        model.project();
        canvas.draw(model.world());
        save_bmp(canvas, options.screenshot);
        std::printf("Saved %s\n", options.screenshot.c_str());
    }
    std::printf("balls=%zu frames=%zu ms_per_frame=%.4f hash=%016" PRIx64 "\n",
                model.world().size(), frames,
                frames > 0 ? busy.count() / static_cast<double>(frames) : 0.0, model.hash());
}

} // namespace

} // namespace balls

int main(int argc, char** argv) try {
    const std::variant<balls::Options, int> parsed = balls::parse_options(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) {
        return *status;
    }
    balls::run(std::get<balls::Options>(parsed));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "weft-balls: %s\n", error.what());
    return 1;
}
