#pragma once

#include "harness.hpp"

#include <string>
#include <vector>

namespace bench {

/// Weft first, and then each form of all the others that were found when this was built.
std::vector<Contender> find_contenders(int threads);

/// A line each for the processor, the build, and the peers' versions or absence.
std::vector<std::string> describe_setting();

} // namespace bench
