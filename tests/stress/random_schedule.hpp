#pragma once

#include <weft/builder.hpp>

#include <cstdint>

namespace stress {

enum class Manner { scheduled, one_by_one };

/// Makes up steps from the seed, plays some frames of them with random delays, and returns a hash
/// of the handles, values and resources. It must not depend on the manner, or on the builder.
std::uint64_t play_random_steps(weft::Builder builder, std::uint64_t seed, Manner manner);

} // namespace stress
