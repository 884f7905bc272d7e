#include "world/thread_state.hpp"

#include <weft/error.hpp>

#include <cerrno>
#include <new>

#include <pthread.h>

namespace weft::detail {

namespace {

/// Closes a thread's writers when it exits. A thread_local with a destructor would be simpler, but
/// glibc registers one under a lock, and it would run before other destructors that may stage.
class ExitHook {
public:
    ExitHook() {
        if (pthread_key_create(&key_, &on_exit) != 0) {
            throw Error("weft: the process has no thread-specific key left");
        }
    }
    ExitHook(const ExitHook&) = delete;
    ExitHook& operator=(const ExitHook&) = delete;

    // If this code is being unloaded, threads must not call into it later.
    ~ExitHook() { pthread_key_delete(key_); }

    void arm(ThreadState& thread) const {
        // Any other failure means that the key is deleted: the process is ending.
        if (pthread_setspecific(key_, &thread) == ENOMEM) {
            throw std::bad_alloc();
        }
        thread.closes_at_exit = true;
    }

private:
    static void on_exit(void* thread) {
        ThreadState& state = *static_cast<ThreadState*>(thread);
        state.closes_at_exit = false;
        state.own_commands.close_all();
    }

    pthread_key_t key_{};
};

const ExitHook& exit_hook() {
    static const ExitHook hook;
    return hook;
}

} // namespace

void ThreadState::release_staged(const Core& world, const CommandQueue& queue) noexcept {
    if (diverted_commands != nullptr) {
        // A frame holds back what its steps stage, in case a later one throws.
        diverted_commands->close_all();
        PassCommands& held = *diverted_commands->destination().pass_commands;
        frame == &world ? held.post_after(own_commands) : held.post_only(queue, own_commands);
    }
    own_commands.close(queue);
}

Threads::Threads()
    : current_(&own_state), close_at_exit_([](ThreadState& thread) { exit_hook().arm(thread); }) {
    exit_hook(); // Now, so that no insert ever waits for another to initialise it.
}

ThreadCommands& Threads::thread_commands() const {
    ThreadState& thread = current();
    if (thread.diverted_commands == nullptr && !thread.closes_at_exit) {
        close_at_exit_(thread);
    }
    return thread.thread_commands();
}

} // namespace weft::detail
