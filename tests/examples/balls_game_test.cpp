// The demo's states, driven by the keys that a player presses.

#include "balls/game.hpp"

#include "support/fixtures.hpp"

#include <SDL.h>

namespace balls {

namespace {

void send_key(SDL_EventType type, SDL_Keycode key) {
    SDL_Event event{};
    event.type = type;
    event.key.keysym.sym = key;
    REQUIRE(SDL_PushEvent(&event) == 1);
}

} // namespace

TEST_CASE("the demo rewinds for as long as R is held, and then goes on as it was") {
    Options options;
    options.overlay = true;
    example::Window window("test", width, height, false);
    Game game(options, window);
    using Heights = std::vector<float>;
    const auto play = [&](int frames) {
        std::vector<Heights> seen;
        for (int i = 0; i < frames; ++i) {
            game.run_frame(1.0 / 60);
            seen.push_back(game.world().query().collect([](const Position& p) { return p.y; }));
        }
        return seen;
    };
    const std::vector<Heights> past = play(20);

    const bool is_paused = GENERATE(false, true);
    if (is_paused) {
        send_key(SDL_KEYDOWN, SDLK_SPACE);
        play(2);
    }
    send_key(SDL_KEYDOWN, SDLK_r);
    play(3);
    const std::vector<Heights> back = play(5);
    CHECK(std::search(past.rbegin(), past.rend(), back.begin(), back.end()) != past.rend());

    send_key(SDL_KEYUP, SDLK_r);
    play(3);
    REQUIRE_FALSE(game.is_over());
    const std::vector<Heights> after = play(2);
    CHECK((after[0] == after[1]) == is_paused);

    send_key(SDL_KEYDOWN, SDLK_ESCAPE);
    play(1);
    CHECK(game.is_over());
}

} // namespace balls
