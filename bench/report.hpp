#pragma once

#include "harness.hpp"

namespace bench {

void print_heading();
void print_row(const Case& c, const Result& result);

} // namespace bench
