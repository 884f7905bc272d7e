#pragma once

// What each kind of call on a World does first.

#include "world/core.hpp"

#include <shared_mutex>
#include <string>

namespace weft::detail {

/// Throws the Error for making `call` from that callback.
[[noreturn]] void refuse(const std::string& call, const CallbackContext& callback);

/// Throws Error if the thread is in a closure, or in a component's move or destructor.
inline ThreadState& require_outside(const Core& core, const char* call) {
    ThreadState& thread = core.threads.current();
    if (thread.callback != nullptr) {
        refuse(call, *thread.callback);
    }
    return thread;
}

/// A claim, unless the thread holds all of this world already.
class WorldClaim : NonCopyable {
public:
    /// Throws Error if two threads that each hold a world might otherwise wait for each other.
    WorldClaim(Core& core, const ThreadState& thread, WorldLock::Claim claim)
        : lock_(&core.lock), claim_(claim), is_nested_(thread.held_world == &core) {
        if (thread.held_world == nullptr) {
            lock_->acquire(claim_);
        } else if (!is_nested_) {
            acquire_while_holding(core, *thread.held_world);
        } else if (claim_.locks_structure) {
            lock_->lock_structure();
        }
    }

    ~WorldClaim() {
        if (!is_nested_) {
            lock_->release(claim_);
        } else if (claim_.locks_structure) {
            lock_->unlock_structure();
        }
    }

private:
    void acquire_while_holding(Core& core, Core& held);

    WorldLock* lock_;
    WorldLock::Claim claim_;
    bool is_nested_;
};

/// Claims all of a world for a series of calls by one thread, such as a frame or a collective call.
/// Those calls then need no claim. Other threads can still stage, and read the structure between
/// them.
class WorldHold {
public:
    WorldHold(Core& core, ThreadState& thread)
        : claim_(core, thread, {}), scope_(thread.held_world, &core) {}

private:
    WorldClaim claim_;
    ScopedValue<Core*> scope_;
};

/// Has the world to itself, apart from staging.
class StructuralCall {
public:
    StructuralCall(Core& core, const char* call)
        : thread_(&require_outside(core, call)), claim_(core, *thread_, {.locks_structure = true}),
          scope_(*thread_, {&core, nullptr, call}) {}

    [[nodiscard]] ThreadState& thread() const { return *thread_; }

private:
    ThreadState* thread_;
    WorldClaim claim_;
    CallbackScope scope_;
};

/// Keeps rows from moving, for what the manual calls a glance. In a closure of the same world, the
/// pass's claim already does.
class StructureReadLock {
public:
    StructureReadLock(const Core& core, const char* call) {
        const CallbackContext* const callback = core.threads.current().callback;
        // A hook has its world's structure locked, so it must not wait for another's.
        if (callback != nullptr && callback->structural_call != nullptr &&
            (callback->closure == nullptr || callback->world != &core)) {
            refuse(call, *callback);
        }
        if (callback == nullptr || callback->world != &core) {
            lock_ = std::shared_lock(core.lock);
        }
    }

private:
    std::shared_lock<WorldLock> lock_;
};

} // namespace weft::detail
