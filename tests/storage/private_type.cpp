#include "storage/private_type.hpp"

namespace test {

namespace {

struct Private { // As in registry_test.cpp, but another type.
    int value;
};

} // namespace

void register_other_private(weft::Builder& builder) {
    builder.with<Private>();
}

weft::Entity spawn_other_private(weft::World& world) {
    return world.spawn(Private{2});
}

} // namespace test
