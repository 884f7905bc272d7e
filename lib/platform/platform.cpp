#include "platform/platform.hpp"

#include <weft/error.hpp>

#include <cerrno>

#if !defined(_MSC_VER)
#include <pthread.h>
#endif

namespace weft::detail {

#if defined(_MSC_VER)

ThreadExitHook::ThreadExitHook(void (*on_exit)(void*))
    : key_(reinterpret_cast<std::uintptr_t>(on_exit)) {}

ThreadExitHook::~ThreadExitHook() = default;

// Not fiber-local storage, whose callbacks run when a job system deletes a fiber.
void ThreadExitHook::arm(void* argument) const {
    thread_local const std::unique_ptr<void, void (*)(void*)> call(
        argument, reinterpret_cast<void (*)(void*)>(key_));
}

#else

ThreadExitHook::ThreadExitHook(void (*on_exit)(void*)) {
    pthread_key_t key{};
    if (pthread_key_create(&key, on_exit) != 0) {
        throw Error("weft: the process has no thread-specific key left");
    }
    key_ = key;
}

ThreadExitHook::~ThreadExitHook() {
    pthread_key_delete(static_cast<pthread_key_t>(key_));
}

void ThreadExitHook::arm(void* argument) const {
    // Any other failure means that the key is deleted: the process is ending.
    if (pthread_setspecific(static_cast<pthread_key_t>(key_), argument) == ENOMEM) {
        throw std::bad_alloc();
    }
}

#endif

} // namespace weft::detail
