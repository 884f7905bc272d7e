// Single calls on a world that two threads use.

#include "exec/fast_paths.hpp"
#include "self_checks.hpp"
#include "support/utility.hpp"
#include "weft_store.hpp"

#include <atomic>
#include <thread>

namespace bench {

namespace {

using weft::detail::FastPaths;

struct SharedWorld {
    SharedWorld(std::size_t entities, FastPaths paths) : world(build(paths)) {
        for (std::size_t i = 0; i < entities; ++i) {
            handles.push_back(world.spawn(pos_of(i), vel_of(i), flat_health));
        }
        handles = shuffled(handles);
    }

    static weft::World build(FastPaths paths) {
        const weft::detail::ScopedValue scope(weft::detail::fast_paths_of_new_worlds, paths);
        return build_world(1);
    }

    weft::World world;
    std::vector<weft::Entity> handles;
};

void on_two_threads(const std::function<void(std::size_t)>& body) {
    std::thread second(body, 1);
    body(0);
    second.join();
}

void ask_often(const SharedWorld& shared) {
    std::size_t found = 0;
    for (int again = 0; again < 100; ++again) {
        for (const weft::Entity e : shared.handles) {
            found += shared.world.has<Vel>(e) ? 1U : 0U;
        }
    }
    if (found != 100 * shared.handles.size()) {
        std::terminate();
    }
}

/// In each turn, one thread makes so many calls, while the other waits.
Trial turns_of(std::size_t calls, SharedWorld& shared) {
    const std::size_t turns = std::max<std::size_t>(shared.handles.size() * 10 / (calls + 10), 2);
    const auto run = [=, &shared] {
        std::atomic<std::size_t> turn = 0;
        on_two_threads([&](std::size_t thread) {
            for (std::size_t own = thread; own < turns; own += 2) {
                while (turn != own) {
                    std::this_thread::yield();
                }
                for (std::size_t i = 0; i < calls; ++i) {
                    shared.world.attach(shared.handles[i % shared.handles.size()], flat_health);
                }
                ++turn;
            }
        });
    };
    return {run, {}};
}

} // namespace

std::vector<Check> check_sharing(std::size_t entities, int rounds) {
    const Case c{"sharing", Work::has_singly, entities, 3, 1, {}};
    SharedWorld biased(entities, {});
    SharedWorld unbiased(entities, {.bias_streak = 0});
    const std::vector<Rounds> asking =
        take_turns(c,
                   {Trial{[&] { on_two_threads([&](std::size_t) { ask_often(biased); }); }, {}},
                    Trial{[&] { ask_often(biased); }, {}}},
                   rounds);
    std::vector<Check> checks{{"has, from two threads", "the time of each / that of one alone",
                               Spread(asking[0] / asking[1]), 2}};

    // The longer turn just earns the bias, and so is the worst for it.
    for (const std::size_t calls : {std::size_t{1}, std::size_t{FastPaths{}.bias_streak}}) {
        const std::vector<Rounds> times =
            take_turns(c, {turns_of(calls, biased), turns_of(calls, unbiased)}, rounds);
        checks.push_back({"turns of " + std::to_string(calls) + " calls",
                          "two threads in turn / the same with no bias",
                          Spread(times[0] / times[1]), 1.05});
    }
    return checks;
}

} // namespace bench
