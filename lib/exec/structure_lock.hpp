#pragma once

#include <oneapi/tbb/rw_mutex.h>

namespace weft::detail {

/// Held by a structural call while it changes the tables, and shared by glances.
///
/// A glance cannot wait in the line of claims: it may come from a closure of another world, and
/// two of those could wait for each other. Nobody who holds this lock waits for anything else in
/// this process; two calls of weft::mpi wait for other ranks. TBB's lock prefers writers, so that a
/// stream of glances cannot starve a commit.
using StructureLock = tbb::rw_mutex;

} // namespace weft::detail
