#include "inspection.hpp"
#include "lockstep/match.hpp"
#include "lockstep/renderer.hpp"
#include "program.hpp"
#include "window.hpp"

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <future>
#include <stdexcept>
#include <thread>

namespace lockstep {

namespace {

using Clock = std::chrono::steady_clock;

constexpr Peer::Seconds tick_time{tick_length};

/// SDL belongs to the main thread, so that one renders, and the peers get another.
void play(Match& match, const Settings& settings, example::Window& window) {
    std::atomic<bool> quit = false;
    std::future<void> peers = std::async(std::launch::async, [&, is_paced = window.is_open()] {
        for (Clock::time_point start = Clock::now(); match.advance(); start = Clock::now()) {
            if (quit) {
                match.cut_short();
            } else if (is_paced) {
                std::this_thread::sleep_until(start + tick_time);
            }
        }
    });

    Renderer renderer(match.peer(0).sprites, settings.side());
    while (peers.wait_for(tick_time) != std::future_status::ready) {
        quit = quit || example::Window::poll().quit;
        const std::span<const std::uint32_t> pixels = renderer.draw(tick_length);
        if (window.is_open()) {
            window.draw(pixels);
            window.present();
        }
    }
    peers.get();
}

void report(Match& match) {
    const Peer::Costs& costs = match.peer(0).costs;
    const auto ms_a_frame = [&](Peer::Seconds total) {
        return 1e3 * total.count() / static_cast<double>(costs.frames);
    };
    std::printf("A frame of the first peer takes %.2f ms, and its ticks %.2f ms. Recording and "
                "rewinding add %.0f%% to those.\n",
                ms_a_frame(costs.in_frames), ms_a_frame(costs.in_ticks),
                costs.in_ticks.count() > 0 ? 100 * costs.in_history / costs.in_ticks : 0.0);
    std::printf("ticks=%zu rollbacks=%zu desyncs=%zu hash=%016" PRIx64 "\n",
                match.peer(0).confirmed_ticks(), costs.rollbacks + match.peer(1).costs.rollbacks,
                match.desyncs(), weft::hash(match.peer(0).world()));
}

} // namespace

} // namespace lockstep

int main(int argc, char** argv) {
    using namespace lockstep;
    Match::Options options;
    bool headless = false;
    example::Program program("weft-lockstep",
                             "A battle between two peers that exchange only inputs. They predict, "
                             "roll back and replay. Fails if their worlds differ.");
    program.number("--units", options.settings.units, "In both armies together", 1, 10'000'000);
    program.number("--ticks", options.ticks, "How many to play, at 60 a second", 1, 100'000'000);
    program.number("--delay", options.delay, "The most ticks that an input is late", 0, 600);
    program.number("--seed", options.settings.seed, "Seed for the field and the players");
    program.file("--armies", options.armies_path, "A scene with the prefabs archer and brute");
    program.flag("--steady", options.is_steady, "Every input is late by the whole delay");
    program.flag("--inject-desync", options.injects_desync, "One peer cheats, and diff finds it");
    program.flag("--headless", headless, "No window, and at full speed");
    example::Inspection::Options inspect;
    inspect.offer_to(program);

    return program.run(argc, argv, [&] {
        example::Window window("Weft lockstep", Renderer::size, Renderer::size, !headless);
        Match match(options, program.threads());
        const example::Inspection inspection(inspect, match.peer(0).tick());
        play(match, options.settings, window);
        report(match);
        if (match.desyncs() > 0 && !options.injects_desync) {
            throw std::logic_error("the peers disagree");
        }
    });
}
