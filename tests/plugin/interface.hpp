#pragma once

#include <weft/weft.hpp>

#include <string>

namespace game {

struct Armour {
    int value;
};
struct Poison {
    int value;
};
struct Name {
    std::string text;
};
struct Hero {};

/// What the plug-in offers, from its function `plugin`.
struct Plugin {
    weft::World (*build_world)();
    weft::Key (*key_for_armour)(const weft::World& world);
    void (*insert)(const weft::World& world, int armour);
    weft::IdSet (*double_armour)(weft::World& world);
    void (*commit)(weft::World& world);
};

} // namespace game
