// Built with hidden visibility, and with a private copy of Weft if that is a static library.

#include "plugin/interface.hpp"

using namespace game;

extern "C" [[gnu::visibility("default")]] const Plugin* plugin() {
    static const Plugin functions{
        [] { return weft::Builder().with<Hero>().with<Name>().with<Armour>().build(); },
        [](const weft::World& world) { return world.get_key_for<Armour>(); },
        [](const weft::World& world, int armour) {
            world.insert(Hero{}, Name{"plug-in"}, Armour{armour});
        },
        [](weft::World& world) {
            return world.iterate(
                [](Armour& armour, const Hero&) { return armour.value *= 2, true; });
        },
        [](weft::World& world) { world.insert_all(); }};
    return &functions;
}
