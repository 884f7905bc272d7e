#include "lockstep/peer.hpp"

#include <algorithm>

namespace lockstep {

namespace {

template <class Work>
void add_time(Peer::Seconds& total, Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    total += std::chrono::steady_clock::now() - start;
}

} // namespace

Peer::Peer(const Settings& settings, const std::string& armies_path, int threads,
           std::size_t player, std::size_t longest_rollback)
    : world_(build_world(settings, threads)), history_(longest_rollback + 1) {
    add_steps(tick_, world_, armies_path);
    add_drawing(player);
    history_.record(world_);
}

/// The schedule is local, and so is all that it changes. So it is in no hash, and no rollback stops
/// its clock.
void Peer::add_drawing(std::size_t player) {
    const auto give_mesh = [](weft::Entity unit, const Army& army, weft::Stage stage) {
        stage.attach(unit, Mesh{army.number == 0 ? 0x20'60d0U : 0xc0'3030U});
    };
    const auto select = [player](const Army& army, const Health& health) {
        return std::pair{army.number == player && health.left < 50, health.left >= 50};
    };
    drawing_.system("give meshes", give_mesh).without<Mesh>();
    const auto [wounded, healthy] = drawing_.system("select", select).captures<2>();
    drawing_.attach(wounded, Selected{});
    drawing_.detach<Selected>(healthy);
    drawing_.commit();
    drawing_.publish(
        "sprites", sprites,
        [](const Pos& p, const Mesh& mesh, const Selected* selected, const Burning* burning) {
            return Sprite{p, selected != nullptr ? 0x20'b040 : mesh.colour, burning != nullptr};
        });
}

void Peer::receive(std::size_t player, Input input) {
    received_[player].push_back(input);
}

/// For an input that has not come, it guesses that the player does as before.
Inputs Peer::inputs_for(std::size_t tick) const {
    Inputs inputs{};
    for (std::size_t player = 0; player < 2; ++player) {
        if (const std::vector<Input>& known = received_[player]; !known.empty()) {
            inputs[player] = known[std::min(tick, known.size() - 1)];
        }
    }
    return inputs;
}

void Peer::run_frame(std::size_t ticks, double dt) {
    ++costs.frames;
    add_time(costs.in_frames, [&] {
        // Another thread's pass sees the world before the rewind, or after the replay.
        world_.edit([&](weft::World&) {
            roll_back();
            while (used_.size() < ticks) {
                simulate();
            }
        });
        drawing_.run(dt);
    });
    confirmed_ = std::min({ticks, received_[0].size(), received_[1].size()});
}

/// To before the first tick that ran with a wrong guess.
void Peer::roll_back() {
    std::size_t right = confirmed_;
    while (right < used_.size() && used_[right] == inputs_for(right)) {
        ++right;
    }
    if (right < used_.size()) {
        ++costs.rollbacks;
        add_time(costs.in_history, [&] { history_.rewind(world_, used_.size() - right); });
        used_.resize(right);
    }
}

void Peer::simulate() {
    world_.resource<Inputs>() = used_.emplace_back(inputs_for(used_.size()));
    add_time(costs.in_ticks, [&] { tick_.run(tick_length); });
    add_time(costs.in_history, [&] { history_.record(world_); });
    if (used_.size() % ticks_between_checkpoints == 0) {
        Checkpoint& checkpoint = checkpoints[used_.size()];
        checkpoint.hash = weft::hash(world_);
        weft::snapshot(world_, checkpoint.snapshot);
    }
}

} // namespace lockstep
