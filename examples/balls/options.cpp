#include "balls/options.hpp"

namespace balls {

void Options::offer_to(example::Program& program) {
    constexpr std::size_t most = 100'000'000;
    program.number("--balls", balls[Kind::plain], "Plain balls at the start", 0, most);
    program.number("--fixed", balls[Kind::fixed], "Balls that stay where they are", 0, most);
    program.number("--dividing", balls[Kind::dividing], "Balls that add one at each bounce", 0,
                   most);
    program.number("--transient", balls[Kind::transient], "Balls that last 2 to 5 s", 0, most);
    program.number("--cap", rules.cap, "No ball divides while there are this many", 0, most);
    program.number("--frames", frames, "Stop after this many; a window runs on by default");
    program.number("--seed", rules.seed, "Seed for places, speeds and colours");
    program.number("--radius", rules.radius, "Radius of a ball, in pixels", 0.1F, height / 2.0F);
    program.flag("--collide", rules.collide, "The balls collide with each other");
    program.flag("--headless", headless, "No window; 1/60 s a frame, at full speed");
    program.flag("--draw", draw, "Headless, draw each frame with the software renderer");
    program.flag("--overlay", overlay, "Headless, draw the overlay too");
    program.file("--scene", scene, "Start from the balls of a JSON scene");
    program.file("--save-scene", save_scene, "Save the last frame as a scene");
    program.file("--screenshot", screenshot, "Save the last frame as a BMP");
    program.file("--trace", trace, "Save a trace for Perfetto");
    program.file("--graph", graph, "Save the schedule for Graphviz");
    inspect.offer_to(program);
}

void Options::settle(const example::Program& program) {
    keeps_radius = program.was_given("--radius");
    if (!scene.empty() && !program.was_given("--balls")) {
        balls[Kind::plain] = 0;
    }
}

} // namespace balls
