#include "ants/model.hpp"
#include "inspection.hpp"
#include "program.hpp"
#include "progress.hpp"
#include "window.hpp"

#include <weft/io.hpp>

#include <cinttypes>
#include <cstdio>
#include <numeric>
#include <thread>

namespace {

using ants::Food;

constexpr int side = 768;

struct Options {
    int size = 192;
    std::size_t ants = 1000;
    std::size_t steps = 2000;
    std::uint64_t seed = 1;
    bool headless = false;
    std::size_t checkpoint_every = 500;
    std::string csv, screenshot, checkpoint, resume;
    example::Inspection::Options inspect;
};

struct Stock {
    std::int64_t left, carried, delivered;
};

Stock take_stock(weft::World& world) {
    const Food& food = world.resource<const Food>();
    const std::int64_t lying =
        std::accumulate(food.values().begin(), food.values().end(), std::int64_t{0});
    const std::int64_t delivered = food[ants::nest_of(food)];
    return {lying - delivered, world.resource<const ants::Carried>().food, delivered};
}

/// The scent is blue, food is green, and ants are white, or yellow with a load.
void draw(weft::World& world, example::Window& window) {
    const Food& food = world.resource<const Food>();
    const ants::Scent& scent = world.resource<const ants::Scent>();
    weft::Field<2, std::uint32_t> colours(food.extent());
    colours.update([&](const auto& s) {
        const auto blue = std::uint32_t(200 * std::min(std::sqrt(scent[s.cell()] / 4), 1.0F));
        return food[s.cell()] > 0 ? 0x30'b040 : 0x10'1418 + (blue / 2 << 8) + blue;
    });
    for (const ants::Cell cell : food.moore(ants::nest_of(food), 3)) {
        colours[cell] = 0x90'5030;
    }
    world.query().serial().each(
        [&](const ants::Ant& ant) { colours[ant.cell] = ant.load > 0 ? 0xff'd020 : 0xe0'e0e0; });

    weft::Field<2, std::uint32_t> pixels({side, side});
    pixels.update([&, size = food.extent().x](const auto& s) {
        return colours.get({s.cell().x * size / side, s.cell().y * size / side});
    });
    window.draw(pixels.values());
}

void run(const Options& options, bool steps_were_given) {
    example::Window window("Weft ants", side, side, !options.headless);
    if (!options.headless && !window.is_open()) {
        std::puts("There is no display, so this runs headless.");
    }
    const bool endless = window.is_open() && !steps_were_given;

    weft::World world = ants::build_world(options.seed);
    if (options.resume.empty()) {
        ants::populate(world, options.size, options.ants);
    } else {
        weft::load(world, options.resume);
    }
    weft::Schedule rules(world);
    ants::add_rules(rules);
    const example::Inspection inspection(options.inspect, rules);

    auto step = std::size_t(world.resource<const weft::Time>().elapsed);
    if (step > options.steps && !endless) {
        throw std::runtime_error(options.resume + " is already at step " + std::to_string(step) +
                                 "; --steps counts from the very start");
    }
    example::Progress progress(options.csv, {"step", "left", "carried", "delivered"},
                               endless ? 0 : options.steps, step);
    Stock stock{};
    for (;; ++step) {
        const auto next = std::chrono::steady_clock::now() + std::chrono::microseconds(16'667);
        stock = take_stock(world);
        if (stock.left + stock.carried + stock.delivered !=
            world.resource<const ants::Settings>().food_at_start) {
            throw std::logic_error("food is not conserved at step " + std::to_string(step));
        }
        progress.add(step, {double(stock.left), double(stock.carried), double(stock.delivered)});
        const bool is_last = (!endless && step == options.steps) || example::Window::poll().quit;
        if (!options.checkpoint.empty() && (is_last || step % options.checkpoint_every == 0)) {
            weft::save(world, options.checkpoint);
        }
        if (is_last) {
            break;
        }
        rules.run(1);
        if (window.is_open()) {
            draw(world, window);
            window.present();
            std::this_thread::sleep_until(next);
        }
    }
    if (!options.screenshot.empty()) {
        draw(world, window);
        window.save_bmp(options.screenshot);
    }
    std::printf("ants=%zu steps=%zu left=%" PRId64 " carried=%" PRId64 " delivered=%" PRId64
                " conserved=yes hash=%016" PRIx64 "\n",
                world.size(), step, stock.left, stock.carried, stock.delivered, weft::hash(world));
}

} // namespace

int main(int argc, char** argv) {
    Options options;
    example::Program program("weft-ants", "Ants that lay and follow a scent. Escape quits. Fails "
                                          "unless food is conserved at each step.");
    program.number("--size", options.size, "Cells along each side", 16, 20'000);
    program.number("--ants", options.ants, "How many", 0, 100'000'000);
    program.number("--steps", options.steps, "The step to end at; a window runs on by default");
    program.number("--seed", options.seed, "Seed for the ants' turns");
    program.flag("--headless", options.headless, "No window, and at full speed");
    program.file("--csv", options.csv, "Write where the food is at each step");
    program.file("--screenshot", options.screenshot, "Save the last frame as a BMP");
    program.file("--checkpoint", options.checkpoint, "Save the state now and then, and at the end");
    program.number("--checkpoint-every", options.checkpoint_every, "Steps between checkpoints", 1);
    program.file("--resume", options.resume,
                 "Go on from a checkpoint, with its size, ants and seed");
    options.inspect.offer_to(program);
    return program.run(argc, argv, [&] { run(options, program.was_given("--steps")); });
}
