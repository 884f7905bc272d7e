// ThreadSanitizer must report this closure. If it does not, its silence elsewhere means nothing.

#include <weft/weft.hpp>

#include <oneapi/tbb/global_control.h>

#include <atomic>
#include <thread>

int main() {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 2);
    weft::World world = weft::Builder().with<int>().threads(2).shake().build();
    world.spawn(1);
    world.spawn(2);

    int racy_total = 0;
    std::atomic<int> turn = 1; // Relaxed: it brings both threads here, and orders nothing.
    world.iterate([&](const int& value) {
        while (turn.load(std::memory_order_relaxed) < value) {
            std::this_thread::yield();
        }
        racy_total += value;
        turn.fetch_add(1, std::memory_order_relaxed);
        while (turn.load(std::memory_order_relaxed) < 3) {
            std::this_thread::yield();
        }
    });
    return racy_total == 3 ? 0 : 1;
}
