// The public headers after <windows.h>, or after its macros, and under a user's warnings.

// libstdc++ cannot be included after the macros `min` and `max`, though MSVC's library can.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <ranges>
#include <span>
#include <thread>
#include <variant>
#include <vector>

#include <cereal/cereal.hpp>

#if defined(_WIN32)
#include <windows.h>
#endif
// NOLINTBEGIN
#ifndef min
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#endif
#ifndef near
#define near
#define far
#define small char
#define interface struct
#endif
// NOLINTEND

#include "all_headers.hpp"

struct Pos {
    float x, y;
};

int main() {
    weft::World world = weft::Builder().with<Pos>("pos", weft::plain).build();
    weft::Rng rng(1, 0, 0);
    for (int i = 0; i < 100; ++i) {
        world.insert(Pos{rng.uniform(0.0F, 9.0F), static_cast<float>(rng.below(9))});
    }
    world.insert_all();
    weft::Grid<2> grid(weft::Box<2>::bounded({0, 0}, {9, 9}), 1);
    grid.build(world.query(), [](const Pos& p) { return weft::Grid<2>::Point{p.x, p.y}; });
    const weft::Snapshot before = weft::snapshot(world);
    world.remove(world.iterate([](const Pos& p) { return p.x < 5; }));
    weft::restore(world, before);
    return world.size() == 100 && grid.k_nearest({4, 4}, 5).size() == 5 ? 0 : 1;
}
