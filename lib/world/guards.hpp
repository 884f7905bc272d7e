#pragma once

// What each kind of call on a World does first.

#include "world/core.hpp"

#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

namespace weft::detail {

/// Throws the Error for making `call` during `callback`.
[[noreturn]] void refuse(const std::string& call, const CallbackContext& callback);

/// Throws Error if the thread is in a closure, or in a component's move or destructor.
inline ThreadState& require_outside(const Core& core, const char* call) {
    ThreadState& thread = core.threads.current();
    if (thread.callback != nullptr) {
        refuse(call, *thread.callback);
    }
    return thread;
}

/// Runs part of a closure's work on this thread. It is isolated even when it runs inline: if the
/// closure waited for tasks of its own, an unrelated one would otherwise count as part of it.
inline void run_as_closure(CallbackContext callback, Destination destination,
                           FunctionRef<void()> body) {
    ThreadState& thread = callback.world->threads.current();
    const CallbackScope scope(thread, callback);
    const StagingScope staging(thread, destination);
    Workers::isolate(body);
}

/// A claim, unless the thread's frame has claimed all of this world already.
class WorldClaim {
public:
    /// Null claims everything. Throws Error if two frames might otherwise wait for each other.
    WorldClaim(Core& core, const ThreadState& thread, const Access* access) {
        if (thread.frame == nullptr) {
            claim_.emplace(core.claims, access);
        } else if (thread.frame != &core) {
            claim_from_frame(core, *thread.frame, access);
        }
    }

private:
    void claim_from_frame(Core& core, Core& held, const Access* access);

    std::optional<Claim> claim_;
};

/// Has the world to itself, apart from staging.
class StructuralCall {
public:
    StructuralCall(Core& core, const char* call)
        : thread_(&require_outside(core, call)), claim_(core, *thread_, nullptr),
          lock_(core.structure), scope_(*thread_, {&core, nullptr, call}) {}

    [[nodiscard]] ThreadState& thread() const { return *thread_; }

private:
    ThreadState* thread_;
    WorldClaim claim_;
    std::lock_guard<StructureLock> lock_;
    CallbackScope scope_;
};

/// Keeps rows from moving. In a closure of the same world, the pass's claim already does.
class StructureReadLock {
public:
    StructureReadLock(const Core& core, const char* call) {
        const CallbackContext* const callback = core.threads.current().callback;
        // A hook holds its world's lock, so it must not wait for another's.
        if (callback != nullptr && callback->structural_call != nullptr &&
            (callback->closure == nullptr || callback->world != &core)) {
            refuse(call, *callback);
        }
        if (callback == nullptr || callback->world != &core) {
            lock_ = std::shared_lock(core.structure);
        }
    }

private:
    std::shared_lock<StructureLock> lock_;
};

} // namespace weft::detail
