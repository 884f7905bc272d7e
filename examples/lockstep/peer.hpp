#pragma once

#include "lockstep/battle.hpp"

#include <weft/io.hpp>
#include <weft/published.hpp>

#include <chrono>
#include <map>
#include <vector>

namespace lockstep {

/// One unit, for the render thread.
struct Sprite {
    Pos at;
    std::uint32_t colour;
    bool is_burning;
};

/// One player's machine. It runs ahead of the other player's inputs, and replays the ticks for
/// which it guessed wrong.
class Peer {
public:
    using Seconds = std::chrono::duration<double>;

    /// The world after some tick, to compare with the other peer's.
    struct Checkpoint {
        std::uint64_t hash;
        weft::Snapshot snapshot;
    };
    static constexpr std::size_t ticks_between_checkpoints = 30;

    struct Costs {
        std::size_t frames = 0;
        std::size_t rollbacks = 0;
        Seconds in_frames{};
        Seconds in_ticks{};
        Seconds in_history{}; ///< Recording and rewinding.
    };

    /// It never has to go back further than `longest_rollback` ticks.
    Peer(const Settings& settings, const std::string& armies_path, int threads, std::size_t player,
         std::size_t longest_rollback);

    /// Each player's inputs come in the order of their ticks.
    void receive(std::size_t player, Input input);

    /// Replays if it must, simulates until `ticks` have run, and publishes the units.
    void run_frame(std::size_t ticks, double dt);

    /// How many ticks have run with inputs that were no guess.
    [[nodiscard]] std::size_t confirmed_ticks() const { return confirmed_; }

    [[nodiscard]] weft::World& world() { return world_; }
    [[nodiscard]] weft::Schedule& tick() { return tick_; }

    weft::Published<Sprite> sprites;
    std::map<std::size_t, Checkpoint> checkpoints; ///< By the number of ticks that had run.
    Costs costs;

private:
    void add_drawing(std::size_t player);
    [[nodiscard]] Inputs inputs_for(std::size_t tick) const;
    void roll_back();
    void simulate();

    weft::World world_;
    weft::Schedule tick_{world_, "tick"};
    weft::Schedule drawing_{world_, weft::local};
    weft::RollbackRing history_;
    std::array<std::vector<Input>, 2> received_; ///< By player and tick.
    std::vector<Inputs> used_;                   ///< By each tick that has run.
    std::size_t confirmed_ = 0;
};

} // namespace lockstep
