#pragma once

#include "world/core.hpp"

namespace weft::detail {

/// Runs a *plain* pass: one over whole tables, with no set, filter, order, toggled component,
/// random number or capture. If that is also short, it needs no list of matches and no ranges, and
/// calls the closure table by table. Returns false, and does nothing, for any other pass.
bool try_plain_pass(Core& core, Closure closure, Threading threading,
                    const QueryDescription* query);

} // namespace weft::detail
