#pragma once

// This program replaces operator new, so that a test can step in at the n-th allocation.

#include <cstddef>
#include <functional>

namespace test {

/// A point where a fault can be injected: every operator new, and whoever else calls this.
void fault_point();

/// Runs `body`. At its `n`-th fault point, counting from 0 and on any thread, calls `fault`, which
/// may throw. Returns whether it got that far.
bool with_fault(long n, const std::function<void()>& fault, const std::function<void()>& body);

/// The blocks from operator new that have not been deleted.
long live_allocations();

/// How many there have ever been.
long total_allocations();

/// The sizes of the live blocks, as the allocator has rounded them.
std::size_t live_bytes();

/// The bytes that have ever been asked for.
std::size_t total_bytes();

} // namespace test
