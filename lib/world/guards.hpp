#pragma once

// What each kind of call on a World does first.

#include "world/core.hpp"

#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

namespace weft::detail {

/// Throws the Error for making `call` during `activity`.
[[noreturn]] void refuse(const std::string& call, const Activity& activity);

/// Throws Error if the thread is in a closure, or in a component's move or destructor.
inline ThreadState& require_outside(const Core& core, const char* call) {
    ThreadState& thread = core.threads.current();
    if (thread.activity != nullptr) {
        refuse(call, *thread.activity);
    }
    return thread;
}

/// Runs part of a closure's work on this thread. It is isolated even when it runs inline: if the
/// closure waited for tasks of its own, an unrelated one would otherwise count as part of it.
inline void run_as_closure(Activity activity, Destination destination, FunctionRef<void()> body) {
    ThreadState& thread = activity.world->threads.current();
    const ActivityScope scope(thread, activity);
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
    ActivityScope scope_;
};

/// Keeps rows from moving. In a closure of the same world, the pass's claim already does.
class Glance {
public:
    Glance(const Core& core, const char* call) {
        const Activity* const activity = core.threads.current().activity;
        // A hook holds its world's lock, so it must not wait for another's.
        if (activity != nullptr && activity->structural_call != nullptr &&
            (activity->closure == nullptr || activity->world != &core)) {
            refuse(call, *activity);
        }
        if (activity == nullptr || activity->world != &core) {
            lock_ = std::shared_lock(core.structure);
        }
    }

private:
    std::shared_lock<StructureLock> lock_;
};

} // namespace weft::detail
