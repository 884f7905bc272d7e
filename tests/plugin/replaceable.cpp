// Two versions of a plug-in, which differ in nothing but WEFT_TEST_TYPE. So when one replaces the
// other, the loader is likely to put each of its objects at the address of the other's.

#include "plugin/interface.hpp"

#include <weft/changes.hpp>

using namespace game;

extern "C" [[gnu::visibility("default")]] void act(weft::World& world) {
    static_cast<void>(weft::Changes<Armour>(world).take());
    static_cast<void>(weft::Removals<Armour>(world).take());
    world.insert(WEFT_TEST_TYPE{1});
    world.stage().attach(world.insert(Hero{}), WEFT_TEST_TYPE{2});
    world.query().with<Hero>().each([](WEFT_TEST_TYPE& value) { value.value *= 10; });
}
