#pragma once

#include <weft/weft.hpp>

namespace test {

void register_other_private(weft::Builder& builder);
weft::Entity spawn_other_private(weft::World& world);

} // namespace test
