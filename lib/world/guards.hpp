#pragma once

// What each kind of call on a World does first.

#include "world/core.hpp"

#include <optional>
#include <string_view>

namespace weft::detail {

/// Throws the Error for making the call of that name from that callback.
[[noreturn]] void refuse(std::string_view name, const CallbackContext& callback);

/// Throws the Error for calling another world from the closure of `edit`.
[[noreturn]] void refuse_other_world();

/// Throws Error if the thread is in a closure, or in a component's move or destructor.
inline ThreadState& require_outside(const Core& core, const char* call) {
    ThreadState& thread = core.threads.current();
    if (thread.callback != nullptr) [[unlikely]] {
        refuse(call, *thread.callback);
    }
    return thread;
}

/// Makes the calls that were postponed, unless the thread is in a frame.
WEFT_COLD WEFT_NOINLINE void run_postponed(Core& core, const ThreadState& thread) noexcept;

/// As `require_outside`, for a structural call, which first makes the calls that were postponed.
inline ThreadState& begin_structural_call(Core& core, const char* call) {
    ThreadState& thread = require_outside(core, call);
    if (!core.postponed.empty()) [[unlikely]] {
        run_postponed(core, thread);
    }
    return thread;
}

/// For a thread that holds no world. One that has to do without the bias asks for a seat.
WEFT_ALWAYS_INLINE inline void acquire(Core& core, ThreadState& thread, WorldLock::Claim& claim) {
    if (!core.lock.try_acquire_biased(claim, thread.seat)) [[unlikely]] {
        static_cast<void>(core.threads.seat_of(thread));
        core.lock.acquire_unbiased(claim);
    }
}

/// A claim, unless the thread holds all of this world already.
///
/// `edit` keeps the structure locked from one structural call to the next. It lets go for a pass or
/// a frame, whose closures may glance at other worlds, and so wait.
class WorldClaim : NonCopyable {
public:
    /// Throws Error in the `edit` of another world, or if two threads that each hold a world might
    /// otherwise wait for each other.
    WEFT_ALWAYS_INLINE WorldClaim(Core& core, ThreadState& thread, WorldLock::Request request)
        : core_(&core), thread_(&thread), claim_(request) {
        if (thread.held_world == nullptr) [[likely]] {
            acquire(core, thread, claim_);
        } else if (thread.edited_world == &core && request.locks_structure) {
            taken_ = Taken::nothing;
        } else {
            acquire_while_holding();
        }
    }

    WEFT_ALWAYS_INLINE ~WorldClaim() {
        if (taken_ == Taken::claim) [[likely]] {
            core_->lock.release(claim_, thread_->seat);
        } else if (taken_ != Taken::nothing) {
            restore_structure_lock();
        }
    }

private:
    enum class Taken : std::uint8_t { claim, nothing, locked_structure, unlocked_structure };

    void acquire_while_holding();
    void restore_structure_lock() noexcept;

    Core* core_;
    ThreadState* thread_;
    WorldLock::Claim claim_;
    Taken taken_ = Taken::claim;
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

/// Within a claim on the structure: makes the thread's calls those of `edit`.
class EditScope : NonCopyable {
public:
    EditScope(Core& core, ThreadState& thread)
        : core_(&core), thread_(&thread), was_edited_(thread.edited_world == &core),
          held_(thread.held_world, &core) {
        core.set_edited(thread, true);
    }
    ~EditScope() { core_->set_edited(*thread_, was_edited_); }

private:
    Core* core_;
    ThreadState* thread_;
    bool was_edited_;
    ScopedValue<Core*> held_;
};

/// Has the world to itself, apart from staging.
class StructuralCall {
public:
    WEFT_ALWAYS_INLINE StructuralCall(Core& core, const char* call)
        : thread_(&begin_structural_call(core, call)),
          claim_(core, *thread_, {.locks_structure = true}),
          scope_(*thread_, {&core, nullptr, call}) {}

    [[nodiscard]] ThreadState& thread() const { return *thread_; }

private:
    ThreadState* thread_;
    WorldClaim claim_;
    CallbackScope scope_;
};

/// Sees all of a world as it is at one moment, while passes that only read go on.
class ReadingCall {
public:
    /// The way to find the handles in a value also writes it, so a call that does must say so.
    ReadingCall(Core& core, const char* call, bool visits_handles = false);
    /// For a call that reads only this much.
    ReadingCall(Core& core, const char* call, const WideAccess& reach);

private:
    ThreadState* thread_;
    Access access_;
    WorldClaim claim_;
    CallbackScope scope_;
};

/// Lends a world's workers to a call that may be a glance, and so must not wait for them.
class IdleWorkers : NonCopyable {
public:
    explicit IdleWorkers(const Core& core);
    ~IdleWorkers();

    /// Null in a closure, or if another thread is using the world.
    [[nodiscard]] const Workers* get() const { return workers_; }

private:
    const Workers* workers_ = nullptr;
    WorldLock* claimed_ = nullptr;
    Seat* seat_;
    /// It keeps out passes, which could fill the arena.
    WorldLock::Claim claim_{{.only_borrows_workers = true}};
};

/// A brief glance takes constant time, no other lock and no workers, and so can be a Visit.
enum class Glance : bool { any, brief };

/// Keeps rows from moving, for what the manual calls a glance. In a closure of the same world, the
/// pass's claim already does, and so does `edit`.
class StructureReadLock : NonCopyable {
public:
    StructureReadLock(const Core& core, const char* call, Glance length = Glance::any) {
        ThreadState& thread = core.threads.current();
        const CallbackContext* const callback = thread.callback;
        // A hook has its world's structure locked, so it must not wait for another's.
        if (callback != nullptr && callback->structural_call != nullptr &&
            (callback->closure == nullptr || callback->world != &core)) {
            refuse(call, *callback);
        }
        if (!thread.may_call(&core)) {
            refuse_other_world();
        }
        if (thread.edited_world == nullptr && (callback == nullptr || callback->world != &core)) {
            lock(core, thread, length);
        }
    }

    ~StructureReadLock() {
        if (locked_ != nullptr) {
            locked_->unlock_shared();
        }
    }

private:
    void lock(const Core& core, ThreadState& thread, Glance length);

    std::optional<Visit> visit_;
    WorldLock* locked_ = nullptr;
};

} // namespace weft::detail
