#pragma once

#include "support/fixtures.hpp"

#include <weft/schedule.hpp>

#include <string>

namespace test {

using weft::Capture;
using weft::Res;
using weft::Schedule;
using weft::Time;

/// A resource in which steps write what they did.
struct Diary {
    std::string text;
};

inline auto writes(std::string word) {
    return [word = std::move(word)](Res<Diary> diary) { diary->text += word; };
}

struct Scene {
    /// Runs a frame, and returns what it wrote.
    std::string run(double dt = 1) {
        frame.run(dt);
        return take_diary();
    }
    std::string take_diary() { return std::exchange(world.resource<Diary>().text, {}); }

    World world = builder().resource<Diary>().track<Health>().build();
    Schedule frame{world};
};

inline bool has(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

} // namespace test
