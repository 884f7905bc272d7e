#pragma once

// What locks need of the processor and the system.

#if defined(_MSC_VER)
#include <intrin.h>
#endif

namespace weft::detail {

/// Most waits are far shorter than a sleep, so a thread first spins this many times.
inline constexpr int spins_before_sleep = 200;

/// For each turn of a loop that waits for another thread.
inline void spin_pause() {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#elif defined(_M_X64)
    _mm_pause();
#endif
}

/// Lets a thread of any priority run, for a waiter whom nobody will wake.
void nap() noexcept;

/// False if the system has no `process_barrier` or refuses it, and under ThreadSanitizer, which
/// does not understand it. The first call may take some milliseconds.
bool has_process_barrier() noexcept;

/// Has each other thread of the process pass through a full memory barrier. It takes microseconds.
void process_barrier() noexcept;

} // namespace weft::detail
