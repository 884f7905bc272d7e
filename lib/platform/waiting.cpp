#include "platform/waiting.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define WEFT_THREAD_SANITIZER
#endif
#endif
#if defined(__SANITIZE_THREAD__) && !defined(WEFT_THREAD_SANITIZER)
#define WEFT_THREAD_SANITIZER
#endif

#if defined(__linux__) && !defined(WEFT_THREAD_SANITIZER)
#define WEFT_MEMBARRIER
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(_WIN32)
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#endif

namespace weft::detail {

namespace {

#if defined(WEFT_MEMBARRIER)

bool register_for_barriers() {
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}
bool try_barrier() {
    return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

#elif defined(_WIN32)

/// Wine has had a FlushProcessWriteBuffers that does nothing.
bool register_for_barriers() {
    return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") == nullptr;
}
bool try_barrier() {
    FlushProcessWriteBuffers();
    return true;
}

#else

bool register_for_barriers() {
    return false;
}
bool try_barrier() {
    return false;
}

#endif

std::atomic<bool>& barriers_work() {
    static std::atomic<bool> work = register_for_barriers() && try_barrier();
    return work;
}

} // namespace

void nap() noexcept {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
}

bool has_process_barrier() noexcept {
    return barriers_work();
}

void process_barrier() noexcept {
    if (!try_barrier()) {
        // The program has since put itself in a sandbox. No processor holds a store back this long,
        // and no lock is biased from now on.
        barriers_work() = false;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

} // namespace weft::detail
