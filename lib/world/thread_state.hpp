#pragma once

#include "world/command_writer.hpp"

#include <weft/detail/kernel.hpp>

namespace weft::detail {

struct Core;

/// Why a thread is running code of the user's on behalf of a world.
struct Activity {
    const Core* world;
    const Kernel* closure;       ///< Null in a component's copy, move or destructor.
    const char* structural_call; ///< Null in a pass.
};

/// All that Weft keeps for a thread.
struct ThreadState {
    const Activity* activity = nullptr;
    Core* frame = nullptr; ///< The world whose frame it is the main thread of, and has claimed.
    Stager* range_stager = nullptr; ///< Takes what the thread stages in a pass or a frame.
    Stager own_stager;
    bool closes_at_exit = false;

    /// Whether it is in a closure or a frame, and so may not wait for another thread.
    [[nodiscard]] bool holds_claim() const { return activity != nullptr || frame != nullptr; }

    /// For a structural call on that world: puts all that this thread has staged for it in its
    /// inbox, in segments that can be freed at once.
    void release_staged(const Core& world, const Inbox& inbox) noexcept;

    [[nodiscard]] Stager& stager() { return range_stager != nullptr ? *range_stager : own_stager; }
};

/// Finds the calling thread's state. A program and its plug-ins may each link a copy of Weft, with
/// thread-local storage of its own, so a world keeps to the copy that built it.
class Threads {
public:
    Threads();

    [[nodiscard]] ThreadState& current() const {
        return current_ == &own_state ? own_state() : current_();
    }

    /// The stager for the calling thread, which is sure to be closed some day.
    [[nodiscard]] Stager& stager() const;

private:
    /// That of this copy. Hidden, so that the dynamic linker leaves each copy its own.
    [[gnu::visibility("hidden")]] static ThreadState& own_state() noexcept {
        static constinit thread_local ThreadState state;
        return state;
    }

    ThreadState& (*current_)() noexcept;
    void (*close_at_exit_)(ThreadState&);
};

/// Sets a thread's activity for a while. They nest: a hook runs within a structural call.
class ActivityScope {
public:
    ActivityScope(ThreadState& thread, Activity activity)
        : thread_(&thread), activity_(activity),
          outer_(std::exchange(thread.activity, &activity_)) {}
    ActivityScope(const ActivityScope&) = delete;
    ActivityScope& operator=(const ActivityScope&) = delete;
    ~ActivityScope() { thread_->activity = outer_; }

private:
    ThreadState* thread_;
    Activity activity_;
    const Activity* outer_;
};

/// Makes a thread use another stager for a while; its own, if that is null.
class StagerScope {
public:
    StagerScope(ThreadState& thread, Stager* stager)
        : thread_(&thread), outer_(std::exchange(thread.range_stager, stager)) {}
    StagerScope(const StagerScope&) = delete;
    StagerScope& operator=(const StagerScope&) = delete;
    ~StagerScope() { thread_->range_stager = outer_; }

private:
    ThreadState* thread_;
    Stager* outer_;
};

/// Diverts what a thread stages to a pass's outbox for a while.
class StagingScope {
public:
    StagingScope(ThreadState& thread, Destination destination)
        : stager_(destination), scope_(thread, &stager_) {}
    StagingScope(const StagingScope&) = delete;
    StagingScope& operator=(const StagingScope&) = delete;
    ~StagingScope() { stager_.close_all(); }

private:
    Stager stager_;
    StagerScope scope_;
};

} // namespace weft::detail
