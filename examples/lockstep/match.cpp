#include "lockstep/match.hpp"

#include <weft/sim/rng.hpp>

#include <cstdio>

namespace lockstep {

namespace {

constexpr std::array<std::size_t, 2> ticks_in_a_frame{1, 3};

enum PlayerStream : std::uint64_t { goal = 100, spell, lateness };

Cell any_cell(weft::Rng rng, int margin) {
    const auto along = [&] { return rng.integer(margin, cells_a_side - 1 - margin); };
    return {along(), along()};
}

/// The kind of mistake that lockstep cannot survive: one peer changes what both must agree on.
void inject_desync(weft::Schedule& tick, std::size_t when) {
    tick.job("cheat", [when](weft::World& world) {
        const weft::Entity unit = world.query().with<Health>().first();
        if (unit && world.resource<const weft::Time>().tick == when) {
            ++world.get<Health>(unit).left;
        }
    });
}

} // namespace

Match::Match(const Options& options, int threads)
    : options_(options), first_(options.settings, options.armies_path, threads, 0,
                                options.delay + ticks_in_a_frame[0]),
      second_(options.settings, options.armies_path, threads > 1 ? threads - 1 : 2, 1,
              options.delay + ticks_in_a_frame[1]) {
    if (options.injects_desync) {
        inject_desync(second_.tick(), std::min(options.ticks, Peer::ticks_between_checkpoints) - 1);
    }
}

void Match::play(std::size_t player) {
    const std::uint64_t seed = options_.settings.seed;
    const Input input{any_cell({seed, now_ / 90, player, goal}, 8),
                      any_cell({seed, now_, player, spell}, 0)};
    const std::size_t late =
        options_.is_steady ? options_.delay
                           : weft::Rng(seed, now_, player, lateness).below(options_.delay + 1);
    peer(player).receive(player, input);
    in_flight_[player].push_back({now_ + late, input});
}

bool Match::advance() {
    for (std::size_t sender = 0; sender < 2; ++sender) {
        if (now_ < options_.ticks) {
            play(sender);
        }
        for (auto& queue = in_flight_[sender]; !queue.empty() && queue.front().arrival <= now_;
             queue.pop_front()) {
            peer(1 - sender).receive(sender, queue.front().input);
        }
    }
    ++now_;
    for (std::size_t player = 0; player < 2; ++player) {
        if (now_ % ticks_in_a_frame[player] == 0) {
            peer(player).run_frame(std::min(now_, options_.ticks),
                                   tick_length * static_cast<double>(ticks_in_a_frame[player]));
        }
    }
    compare_checkpoints();

    if (std::min(first_.confirmed_ticks(), second_.confirmed_ticks()) < options_.ticks) {
        return true;
    }
    if (options_.ticks % Peer::ticks_between_checkpoints != 0) {
        compare(first_.world(), second_.world(), options_.ticks);
    }
    return false;
}

/// Those that no rollback can change any more.
void Match::compare_checkpoints() {
    const std::size_t confirmed = std::min(first_.confirmed_ticks(), second_.confirmed_ticks());
    while (!first_.checkpoints.empty() && first_.checkpoints.begin()->first <= confirmed) {
        const std::size_t tick = first_.checkpoints.begin()->first;
        const Peer::Checkpoint& mine = first_.checkpoints.at(tick);
        const Peer::Checkpoint& theirs = second_.checkpoints.at(tick);
        if (mine.hash != theirs.hash) {
            weft::World a = build_world(options_.settings, 1);
            weft::World b = build_world(options_.settings, 1);
            weft::restore(a, mine.snapshot);
            weft::restore(b, theirs.snapshot);
            compare(a, b, tick);
        }
        first_.checkpoints.erase(tick);
        second_.checkpoints.erase(tick);
    }
}

void Match::compare(const weft::World& a, const weft::World& b, std::size_t tick) {
    if (const auto found = weft::diff(a, b); found && ++desyncs_ == 1) {
        std::printf("Desync after %zu ticks: %s\n", tick, found->message.c_str());
    }
}

} // namespace lockstep
