#pragma once

// What depends on the compiler or the operating system.

#include "support/utility.hpp"

#include <weft/detail/component_type.hpp>

#include <cstdint>
#include <string>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace weft::detail {

/// Asks for a cache line. Use this, not the built-in: g++ takes a function that only prefetches to
/// have no effect, and drops the calls to it.
inline void prefetch(const void* address) {
    __builtin_prefetch(address);
    asm volatile("");
}

/// For each turn of a loop that waits for another thread.
inline void spin_pause() {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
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

/// The size of the processor's last level of cache, or a guess if the system does not say.
std::size_t last_cache_bytes();

/// Calls a function when a thread exits. A thread_local with a destructor would be simpler, but
/// glibc registers one under a lock, and it would run before other destructors that may stage.
class ThreadExitHook : NonCopyable {
public:
    /// Throws Error if the process can have no more of these.
    explicit ThreadExitHook(void (*on_exit)(void* argument));
    /// If this code is being unloaded, threads must not call into it later.
    ~ThreadExitHook();

    /// For the calling thread. Lock-free.
    void arm(void* argument) const;

private:
    std::uintptr_t key_ = 0;
};

/// The type as a programmer writes it.
std::string type_name(const ComponentType& type);

/// Whether both describe one C++ type. A shared library with hidden visibility has descriptions of
/// its own, so addresses do not settle it; two source files can each have a private type of one
/// name, so neither do names.
bool same_type(const ComponentType& a, const ComponentType& b);

} // namespace weft::detail
