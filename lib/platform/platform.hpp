#pragma once

// What depends on the compiler or the operating system.

#include "platform/type_names.hpp"
#include "support/utility.hpp"

#include <weft/detail/compiler.hpp>

#include <cstdint>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#if defined(_MSC_VER)
#include <intrin.h>
#endif

// On Windows, g++ does not align the stack for such code.
#if defined(WEFT_GNU_EXTENSIONS) && defined(__x86_64__) && !defined(_WIN32)
#define WEFT_MAY_HAVE_AVX2
/// For a function that is called only if `has_avx2`.
#define WEFT_WITH_AVX2 [[gnu::target("avx2,fma,bmi2,popcnt")]]
#endif

namespace weft::detail {

#if defined(WEFT_MAY_HAVE_AVX2)
inline bool has_avx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
}
#endif

/// Asks for a cache line. Use this, not the built-in: g++ takes a function that only prefetches to
/// have no effect, and drops the calls to it.
inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
    __builtin_prefetch(address);
    asm volatile("");
#elif defined(_M_X64)
    _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

// For memory that is kept for reuse, so that AddressSanitizer still reports a use after free.
#ifdef __SANITIZE_ADDRESS__
inline void forbid_access(void* memory, std::size_t bytes) {
    ASAN_POISON_MEMORY_REGION(memory, bytes);
}
inline void allow_access(void* memory, std::size_t bytes) {
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
}
#else
inline void forbid_access(void* /*memory*/, std::size_t /*bytes*/) {}
inline void allow_access(void* /*memory*/, std::size_t /*bytes*/) {}
#endif

/// Calls a function when a thread exits. A thread_local with a destructor would be simpler, but
/// glibc registers one under a lock, and it would run before other destructors that may stage.
class ThreadExitHook : NonCopyable {
public:
    /// Throws Error if the process can have no more of these.
    explicit ThreadExitHook(void (*on_exit)(void* argument));
    /// If this code is being unloaded, threads must not call into it later.
    ~ThreadExitHook();

    /// For the calling thread, always with one argument. Lock-free.
    void arm(void* argument) const;

private:
    std::uintptr_t key_ = 0;
};

/// Whether a thread still has its thread-local variables when that hook runs. MinGW and macOS
/// allocate them on first use, and free them before.
#if defined(__MINGW32__) || defined(__APPLE__)
inline constexpr bool exit_hook_sees_thread_locals = false;
#else
inline constexpr bool exit_hook_sees_thread_locals = true;
#endif

} // namespace weft::detail
