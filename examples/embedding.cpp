// Weft inside a program that has threads of its own. Loaders insert, a simulation steps, and a
// monitor reads, all at once. None of them takes a lock.

#include <weft/weft.hpp>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

struct Health {
    float now, max;
};
struct Regen {
    float rate; ///< Negative for the poisoned.
};
struct Mortal {};
struct Voice {
    int channel; ///< Stands for something that the host has to release.
};

constexpr int loader_count = 3;
constexpr int units_per_loader = 20'000;

void load(const weft::World& world, std::atomic<int>& open_channels) {
    for (int i = 0; i < units_per_loader; ++i) {
        if (i % 4 == 0) {
            world.insert(Health{10, 10}, Regen{-1}, Mortal{}, Voice{++open_channels});
        } else {
            world.insert(Health{1, 10}, Regen{0.5F});
        }
    }
}

/// Returns how many died.
std::size_t step(weft::World& world, std::atomic<int>& open_channels) {
    world.insert_all();
    const weft::IdSet dead = world.iterate(world.get_key_for<Health, Regen>(), {},
                                           [](Health& h, const Regen& r, const Mortal* mortal) {
                                               h.now = std::min(h.now + r.rate, h.max);
                                               return h.now <= 0 && mortal != nullptr;
                                           });
    world.iterate_ids(dead, [&](const Voice&) { --open_channels; });
    return world.remove(dead);
}

std::size_t count_healed(weft::World& world) {
    return world.iterate([](const Health& h) { return h.now == h.max; }).size();
}

int main() {
    weft::World world =
        weft::Builder().with<Health>().with<Regen>().with<Mortal>().with<Voice>().build();
    std::atomic<int> open_channels = 0;
    std::atomic<int> loading = loader_count;
    std::size_t died = 0;
    std::size_t readings = 0;
    std::atomic<bool> is_running = true;

    std::vector<std::thread> threads;
    threads.reserve(loader_count + 2);
    for (int i = 0; i < loader_count; ++i) {
        threads.emplace_back([&] {
            load(world, open_channels);
            --loading;
        });
    }
    threads.emplace_back([&] { // The monitor.
        for (; is_running; ++readings) {
            count_healed(world);
        }
    });
    threads.emplace_back([&] {
        // 20 steps after the last insert, everyone has healed or died.
        for (int steps_left = 20; steps_left > 0;) {
            steps_left -= loading == 0 ? 1 : 0;
            died += step(world, open_channels);
        }
        is_running = false;
    });
    for (std::thread& thread : threads) {
        thread.join();
    }
    std::printf("The monitor took %zu readings meanwhile.\n", readings);
    std::printf("healed=%zu died=%zu open_channels=%d\n", count_healed(world), died,
                open_channels.load());
}
