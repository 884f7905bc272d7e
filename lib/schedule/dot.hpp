#pragma once

#include <string>

namespace weft::detail {

struct Core;
class Plan;

std::string to_dot(const Core& core, const Plan& plan);

} // namespace weft::detail
