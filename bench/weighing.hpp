#pragma once

// The ways to put a figure on some work.

#include <functional>
#include <string>
#include <vector>

namespace bench {

double seconds_for(const std::function<void()>& work);

/// What the work adds to the process's resident memory, once malloc has given back what is free.
double bytes_for(const std::function<void()>& work);

/// Runs this build's compiler with `-O2 -c`. Throws if that fails.
void compile(std::vector<std::string> arguments);

} // namespace bench
