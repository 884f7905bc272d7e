// Runs the game under an inspector, from a pause, until its input ends. With a second argument it
// saves the game there instead, before a frame and after.

#include "inspector/game.hpp"

#include <weft/io.hpp>

#include <future>
#include <iostream>

int main(int argc, char** argv) {
    game::Game game(argc > 1 ? std::stoul(argv[1]) : 10);
    if (argc > 2) {
        weft::save(game.world, argv[2] + std::string("/before.weft"));
        game.frame.run(1);
        weft::save(game.world, argv[2] + std::string("/after.weft"));
        return 0;
    }
    std::optional<weft::Inspector> inspector(std::in_place, game.world,
                                             weft::InspectorOptions{.title = "<i>game</i>"});
    inspector->watch(game.frame);
    inspector->pause();
    std::cout << "inspector=" << inspector->url() << std::endl;

    const std::future<void> input = std::async(std::launch::async, [&] {
        std::cin.ignore(std::numeric_limits<std::streamsize>::max());
        inspector.reset();
    });
    while (input.wait_for(std::chrono::milliseconds(16)) != std::future_status::ready) {
        game.frame.run(1);
    }
}
