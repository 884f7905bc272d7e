#pragma once

#include "random.hpp"

#include <weft/builder.hpp>

namespace stress {

/// Toggles none of the types for one seed in three, and otherwise a random choice of them.
template <class... Ts>
weft::Builder& toggle_some(weft::Builder& builder, std::uint64_t seed) {
    Random random(mix(seed));
    if (!random.one_in(3)) {
        ((random.one_in(2) ? builder.toggled<Ts>() : builder), ...);
    }
    return builder;
}

} // namespace stress
