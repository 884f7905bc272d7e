// Runs a world out of real memory. Each way of growing must end in std::bad_alloc, with the world
// whole, and fit to go on once there is room again.

#include "world/validate.hpp"

#include <weft/weft.hpp>

#include <cstdio>
#include <fstream>
#include <sys/resource.h>
#include <unistd.h>

namespace {

struct Payload {
    std::array<std::size_t, 16> words;
};

/// Calls `grow` until it throws std::bad_alloc, with this much room beyond what is mapped now.
template <class Grow>
void exhaust(std::size_t room, Grow grow) {
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit before{};
    getrlimit(RLIMIT_AS, &before);
    const rlimit cap{pages * static_cast<std::size_t>(getpagesize()) + room, before.rlim_max};
    // An emulator may accept the limit and not set it; the test would then take all memory.
    rlimit now{};
    if (pages == 0 || setrlimit(RLIMIT_AS, &cap) != 0 || getrlimit(RLIMIT_AS, &now) != 0 ||
        now.rlim_cur != cap.rlim_cur) {
        throw std::runtime_error("cannot cap the address space");
    }
    try {
        for (;;) {
            grow();
        }
    } catch (const std::bad_alloc&) {
        setrlimit(RLIMIT_AS, &before);
    }
}

bool survives(int threads) {
    weft::World world = weft::Builder().with<Payload>().threads(threads).build();
    std::size_t inserted = 0;
    const auto insert = [&] {
        world.insert(Payload{{inserted}});
        ++inserted;
    };
    constexpr std::size_t room = std::size_t{48} << 20;
    exhaust(room, [&] {
        insert();
        if (inserted % 50'000 == 0) {
            world.insert_all();
        }
    });
    exhaust(room, insert);
    std::vector<weft::IdSet> hoard;
    exhaust(room, [&] { hoard.push_back(world.iterate([](const Payload&) { return true; })); });
    exhaust(room, [&] { world.remove(hoard.front()); }); // The others must list their handles.
    hoard.clear();

    world.insert_all();
    weft::detail::validate(world);
    std::size_t next = 0;
    for (const weft::Entity e : world.iterate([] { return true; })) {
        next += world.get<Payload>(e).words[0] == next ? 1U : 0U;
    }
    std::printf("threads=%d inserted=%zu in_order=%zu size=%zu\n", threads, inserted, next,
                world.size());
    return inserted > 0 && next == inserted && world.size() == inserted;
}

} // namespace

int main() {
    return survives(1) && survives(2) ? 0 : 1;
}
