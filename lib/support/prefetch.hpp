#pragma once

namespace weft::detail {

/// Asks for a cache line. Use this, not the built-in: g++ takes a function that only prefetches to
/// have no effect, and drops the calls to it.
inline void prefetch(const void* address) {
    __builtin_prefetch(address);
    asm volatile("");
}

} // namespace weft::detail
