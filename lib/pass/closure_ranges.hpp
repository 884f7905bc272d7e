#pragma once

#include "exec/partitioner.hpp"

namespace weft::detail {

/// Runs a closure of the user's that belongs to no pass, under the rules of one that does: it may
/// stage, in serial order, and glance, and any other call on a world throws Error.
///
/// `body` gets ranges that cover 0 to `count` once, in parallel if their measured cost pays. In a
/// closure, job or `edit` of a world, it takes that world's threads.
void run_closure_ranges(std::size_t count, FunctionRef<void(Range)> body);

} // namespace weft::detail
