#include "balls/game.hpp"

#include "balls/scenes.hpp"

#include <cstdio>
#include <filesystem>

namespace balls {

using example::Button;
using weft::Res;

constexpr std::size_t most_recorded_balls = 12'000; // 600 frames of those take about 360 MB.

namespace {

weft::World start_world(const Options& options) {
    weft::World world = build_world(weft::Builder(), options.rules);
    if (!options.scene.empty()) {
        if (const std::optional<Setup> setup = add_scene(world, options.scene)) {
            auto& rules = world.resource<Rules>();
            rules.radius = options.keeps_radius ? rules.radius : setup->radius;
            rules.collide |= setup->collide;
        }
    }
    return world;
}

/// It takes the place of no earlier file, and the game goes on if it fails.
void save_next_scene(weft::World& world) {
    std::string path = "weft-balls-1.json";
    try {
        for (int number = 2; std::filesystem::exists(path); ++number) {
            path = "weft-balls-" + std::to_string(number) + ".json";
        }
        example::write_file(path, scene_of(world));
        std::printf("Saved %s\n", path.c_str());
    } catch (const std::runtime_error& error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
}

} // namespace

Game::Game(const Options& options, example::Window& window)
    : world_(start_world(options)), window_(&window),
      canvas_(world_.resource<const Rules>().radius), overlay_(window.renderer()),
      draws_(window.is_open() || options.draw),
      shows_overlay_(window.is_open() || options.overlay) {
    for (const auto& [kind, count] : options.balls) {
        for (std::size_t i = 0; i < count; ++i) {
            add_ball(world_.stage(), world_.resource<const Rules>(), world_.resource<Added>(), kind,
                     nullptr);
        }
    }
    world_.insert_all();

    add_input(playing_);
    add_physics(playing_, world_);
    playing_.job("record", [this](weft::World&) { record(); }).enable(shows_overlay_);
    add_drawing(playing_);
    playing_.record_timings(shows_overlay_);

    add_input(paused_);
    paused_.commit(); // So that balls added during the pause show.
    add_drawing(paused_);
    paused_.record_timings(shows_overlay_);

    add_input(rewinding_);
    rewinding_.job("rewind", [this](weft::World&) { rewind(); });
    add_drawing(rewinding_);
    rewinding_.record_timings(shows_overlay_);

    states_.push(playing_);
}

void Game::add_input(weft::Schedule& state) {
    const auto read = [this](weft::Stage stage, Res<Rules> rules, Res<Added> added,
                             Res<Erasers> erasers) {
        const example::Input input = example::Window::poll();
        handle_keys(input, *rules);
        erasers->places.clear();
        for (const auto [button, x, y] : input.clicks) {
            const Position place = to_world({x, y});
            if (shows_overlay_ && overlay_.take_click({x, y}, brush_)) {
                continue;
            }
            if (button == Button::middle) {
                erasers->places.push_back(place);
            } else if (button == Button::left) {
                add_ball(stage, *rules, *added, brush_, &place);
            }
            for (int i = 0; button == Button::right && i < 10; ++i) {
                const Position own = place_in_ring(place, i, rules->radius);
                add_ball(stage, *rules, *added, brush_, &own);
            }
        }
    };
    state.job("input", read).on_main_thread();
    add_eraser(state);
}

void Game::handle_keys(const example::Input& input, Rules& rules) {
    for (const char key : input.keys) {
        if (key >= '1' && key <= '4') {
            brush_ = static_cast<Kind>(key - '1');
        } else if (key == 'c') {
            rules.collide = !rules.collide;
        } else if (key == 's') {
            wants_save_ = true;
        } else if (key == 'h') {
            shows_overlay_ = !shows_overlay_;
        } else if (key == 'r' && !std::exchange(wants_rewind_, true)) {
            states_.push(rewinding_);
        } else if ((key == ' ' || key == 'p') && !wants_rewind_) {
            wants_pause_ = !wants_pause_;
            if (wants_pause_) {
                states_.push(paused_);
            } else {
                states_.pop();
            }
        }
    }
    if (input.released.find('r') != std::string::npos && std::exchange(wants_rewind_, false)) {
        states_.pop();
    }
    for (int left = 1 + int{wants_pause_} + int{wants_rewind_}; input.quit && left > 0; --left) {
        states_.pop();
    }
}

void Game::record() {
    if (world_.size() <= most_recorded_balls) {
        history_.record(world_);
    } else {
        history_.clear();
    }
}

void Game::rewind() {
    if (history_.size() > 0) {
        history_.rewind(world_, history_.size() > 1 ? 1 : 0);
    }
}

void Game::add_drawing(weft::Schedule& state) {
    add_projection(state);
    const weft::Group drawing = state.group("drawing").on_main_thread();
    drawing.job("paint", [this](Canvas::Balls all) { canvas_.draw(all); });
    drawing.job("show", [this](Res<const Rules> rules) {
        compose(*rules);
        window_->present();
    });
    drawing.enable(draws_);
}

void Game::compose(const Rules& rules) {
    window_->draw(canvas_.pixels());
    if (shows_overlay_) {
        overlay_.draw({world_.size(), brush_,
                       wants_rewind_  ? "REWIND"
                       : wants_pause_ ? "PAUSED"
                                      : "",
                       rules.collide, world_.size() <= most_recorded_balls});
    }
}

void Game::run_frame(double dt) {
    states_.run(dt);
    if (std::exchange(wants_save_, false)) {
        save_next_scene(world_);
    }
    if (shows_overlay_) {
        overlay_.measure(wants_rewind_ ? rewinding_ : wants_pause_ ? paused_ : playing_);
    }
}

void Game::save_screenshot(const std::string& path) {
    world_.access([this](Canvas::Balls all) { canvas_.draw(all); });
    compose(world_.resource<const Rules>());
    window_->save_bmp(path);
}

} // namespace balls
