#include "flock/model.hpp"
#include "inspection.hpp"
#include "program.hpp"
#include "progress.hpp"
#include "state_hash.hpp"
#include "window.hpp"

#include <chrono>
#include <cstdio>
#include <thread>

namespace {

constexpr int width = 800;
constexpr int height = 600;

struct Options {
    std::size_t birds = 5000;
    std::size_t steps = 300;
    std::uint64_t seed = 1;
    bool headless = false;
    std::string csv;
    std::string screenshot;
    example::Inspection::Options inspect;
};

/// Each bird is a short streak, coloured by its heading.
void draw(weft::World& world, example::Window& window) {
    std::vector<std::uint32_t> pixels(std::size_t{width} * height, 0x10'1820);
    const float scale = width / world.resource<flock::Sky>().box().high[0];
    const int streak = std::clamp(static_cast<int>(scale / 3), 1, 8);
    world.query().serial().each([&](const flock::Position& p, const flock::Velocity& velocity) {
        const float unit = 1 / std::hypot(velocity.v[0], velocity.v[1]);
        const float dx = velocity.v[0] * unit;
        const float dy = velocity.v[1] * unit;
        const auto channel = [](float share) {
            return static_cast<std::uint32_t>(165 + 90 * share);
        };
        const std::uint32_t colour = channel(dx) << 16 | channel(dy) << 8 | channel(-dx);
        for (int i = 0; i < streak; ++i) {
            const int x = static_cast<int>(p.at[0] * scale - float(i) * dx + width) % width;
            const int y = static_cast<int>(p.at[1] * scale - float(i) * dy + height) % height;
            pixels[std::size_t(y) * width + std::size_t(x)] = colour;
        }
    });
    window.draw(pixels);
}

void run(const Options& options, bool steps_were_given) {
    example::Window window("Weft flock", width, height, !options.headless);
    if (!options.headless && !window.is_open()) {
        std::puts("There is no display, so this runs headless.");
    }
    const bool endless = window.is_open() && !steps_were_given;
    weft::World world = flock::build_world(options.birds, options.seed);
    weft::Schedule rules(world);
    flock::add_rules(rules);
    const example::Inspection inspection(options.inspect, rules);

    std::size_t step = 0;
    double seconds = 0;
    for (example::Progress progress(options.csv, {"step", "mean_neighbours", "alignment"},
                                    endless ? 0 : options.steps);
         (endless || step < options.steps) && !example::Window::poll().quit;) {
        const auto next = std::chrono::steady_clock::now() + std::chrono::microseconds(16'667);
        rules.run(1);
        progress.add(++step, {flock::mean_neighbours(world), flock::alignment(world)});
        if (window.is_open()) {
            draw(world, window);
            window.present();
            std::this_thread::sleep_until(next);
        }
        seconds = progress.seconds();
    }
    if (!options.screenshot.empty()) {
        draw(world, window);
        window.save_bmp(options.screenshot);
    }

    example::StateHash hash;
    world.query().serial().each([&](weft::Entity e, const flock::Position& p,
                                    const flock::Velocity& v) { hash.add(e, p, v); });
    std::printf("birds=%zu steps=%zu mean_neighbours=%.2f alignment=%.3f steps_per_second=%.1f "
                "checked_by_brute_force=%zu hash=%s\n",
                world.size(), step, flock::mean_neighbours(world), flock::alignment(world),
                step > 0 ? static_cast<double>(step) / seconds : 0.0,
                flock::check_neighbours(world, 500), hash.text().c_str());
}

} // namespace

int main(int argc, char** argv) {
    Options options;
    example::Program program("weft-flock", "Boids. Escape quits. At the end it checks a sample of "
                                           "birds' neighbours against a search through all.");
    program.number("--birds", options.birds, "How many", 1, 100'000'000);
    program.number("--steps", options.steps, "Stop after this many; a window runs on by default");
    program.number("--seed", options.seed, "Seed for places and headings");
    program.flag("--headless", options.headless, "No window, and at full speed");
    program.file("--csv", options.csv, "Write each step's mean neighbours and alignment");
    program.file("--screenshot", options.screenshot, "Save the last frame as a BMP");
    options.inspect.offer_to(program);
    return program.run(argc, argv, [&] { run(options, program.was_given("--steps")); });
}
