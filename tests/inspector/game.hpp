#pragma once

// A small game with a type of each awkward kind, and markup in its names and strings.

#include <weft/inspector.hpp>

#include <map>
#include <string>

namespace game {

inline const std::string markup = "<img src=x onerror=\"document.title='broken'\"></script>";

struct Pos {
    float x = 0, y = 0;
};
struct Health {
    std::int16_t now = 10, max = 10;
};
enum class Side : std::uint8_t { red, blue };
struct Unit {
    Side side = Side::red;
    weft::Entity target;
    std::uint64_t serial = 0;
    std::array<float, 2> aim{};
};
struct Name {
    std::string text;
    std::map<std::string, int> stock;
};
struct Poisoned {};
class Secret {
public:
    [[nodiscard]] int value() const { return hidden_; }

private:
    int hidden_ = 7;
};
struct Sprite {
    std::shared_ptr<int> texture;
};
struct Weather {
    double wind = 0.5;
};
struct Follows {
    float distance = 1;
};

/// Entity `i` is `iv1`, and starts with a health of `i % 10 + 1`. The first has a bit of
/// everything, and in each frame "poison" takes 2 from its health, and "heal" gives 1 back.
struct Game {
    explicit Game(std::size_t units);

    weft::World world;
    weft::Schedule frame{world};
};

} // namespace game
