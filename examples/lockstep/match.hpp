#pragma once

#include "lockstep/peer.hpp"

#include <deque>

namespace lockstep {

/// Two peers, their scripted players, and the network between them.
class Match {
public:
    struct Options {
        Settings settings;
        std::string armies_path; ///< Empty for the armies that are built in.
        std::size_t ticks = 600;
        std::size_t delay = 6;  ///< The most ticks that an input is late.
        bool is_steady = false; ///< Whether each input is just that late.
        bool injects_desync = false;
    };

    /// The peers get different numbers of threads.
    Match(const Options& options, int threads);

    /// Lets the time of one tick pass. Returns false once both peers have all inputs of all ticks.
    bool advance();
    /// The players stop now.
    void cut_short() { options_.ticks = std::min(options_.ticks, now_); }

    [[nodiscard]] Peer& peer(std::size_t player) { return player == 0 ? first_ : second_; }
    [[nodiscard]] std::size_t desyncs() const { return desyncs_; }

private:
    struct Packet {
        std::size_t arrival;
        Input input;
    };

    void play(std::size_t player);
    void compare_checkpoints();
    void compare(const weft::World& a, const weft::World& b, std::size_t tick);

    Options options_;
    Peer first_;
    Peer second_;
    std::array<std::deque<Packet>, 2> in_flight_; ///< By sender.
    std::size_t now_ = 0;
    std::size_t desyncs_ = 0;
};

} // namespace lockstep
