#pragma once

#include "exec/world_lock.hpp"
#include "platform/platform.hpp"
#include "staging/command_writer.hpp"

#include <weft/detail/compiler.hpp>
#include <weft/detail/kernel.hpp>
#include <weft/detail/shortcut.hpp>

namespace weft::detail {

struct StepScope;

/// Why a thread is running code of the user's on behalf of a world.
struct CallbackContext {
    const Core* world;           ///< Null in the update of a Field that no world has to do with.
    const Kernel* closure;       ///< Null in a component's copy, move or destructor.
    const char* structural_call; ///< Null in a pass.
    const StepScope* step = nullptr; ///< Null outside a schedule.
};

/// All that Weft keeps for a thread.
struct ThreadState : ThreadActivity {
    const Core* frame_world = nullptr;    ///< Whose frame it is running.
    const void* running_object = nullptr; ///< The state of the job or callback that has the World.
                                          /// Takes what the thread stages in a pass or a frame.
    ThreadCommands* diverted_commands = nullptr;
    ThreadCommands own_commands;
    bool closes_at_exit = false;
    bool has_asked_for_seat = false;
    Seat* seat = nullptr; ///< Null if there was none to be had, and once the thread is ending.
    /// For the inline paths of World, from `begin_spawn` or `try_claim` to `release_claim`.
    WorldLock::Claim unguarded_claim;

    /// Whether it is in a closure, a frame or `edit`, and so may not wait for another thread.
    [[nodiscard]] bool holds_claim() const { return callback != nullptr || held_world != nullptr; }

    /// As `holds_claim`, but false in an `edit` that is in no closure and no frame.
    [[nodiscard]] bool is_in_step() const {
        return callback != nullptr || diverted_commands != nullptr || held_world != edited_world;
    }

    /// Whether it may call this world at all: `edit` confines it to one.
    [[nodiscard]] bool may_call(const Core* world) const {
        return edited_world == nullptr || edited_world == world;
    }

    /// For a structural call on that world: puts all that this thread has staged for it in its
    /// queue, in buffers that can be freed at once.
    void release_staged(const Core& world) noexcept;

    [[nodiscard]] ThreadCommands& thread_commands() {
        return diverted_commands != nullptr ? *diverted_commands : own_commands;
    }
};

/// Finds the calling thread's state. A program and its plug-ins may each link a copy of Weft, with
/// thread-local storage of its own, so a world keeps to the copy that built it.
class Threads {
public:
    Threads();

    [[nodiscard]] ThreadState& current() const {
        if (current_ == &own_state) [[likely]] {
            return own_state();
        }
        return current_();
    }

    [[nodiscard]] const Seats& seats() const { return *seats_; }
    /// For the calling thread. Null if it can have none.
    [[nodiscard]] Seat* seat_of(ThreadState& thread) const noexcept {
        if (!thread.has_asked_for_seat) [[unlikely]] {
            ask_for_seat(thread);
        }
        return thread.seat;
    }

    /// Lets the calling thread take the Shortcut of this copy's worlds from now on.
    WEFT_HIDDEN static void open_shortcut() noexcept {
        ThreadState& thread = own_state();
        this_thread = &thread;
        if (thread.callback == nullptr && thread.edited_world == nullptr) {
            thread.idle_seat = thread.seat;
        }
    }

    /// The ThreadCommands for the calling thread, which is sure to be closed some day.
    [[nodiscard]] ThreadCommands& thread_commands() const;

private:
    /// That of this copy. Hidden, so that the dynamic linker leaves each copy its own.
    WEFT_HIDDEN static ThreadState& own_state() noexcept {
        if (!exit_hook_sees_thread_locals) {
            return allocated != nullptr ? *allocated : allocate_state();
        }
        static constinit thread_local ThreadState state;
        return state;
    }

    /// It lasts until the exit hook. Like the system's own thread-local storage there, this ends
    /// the program if there is no memory.
    WEFT_HIDDEN static ThreadState& allocate_state() noexcept;
    void ask_for_seat(ThreadState& thread) const noexcept;
    void close_at_exit(ThreadState& thread) const;
    /// Closes a thread's writers when it exits, and gives its seat back.
    static const ThreadExitHook& exit_hook();

    WEFT_HIDDEN static inline constinit thread_local ThreadState* allocated = nullptr;

    ThreadState& (*current_)() noexcept;
    void (*arm_exit_hook_)(ThreadState&);
    Seats* seats_;
};

/// Sets a thread's callback context for a while. They nest: a hook runs within a structural call.
class CallbackScope : NonCopyable {
public:
    CallbackScope(ThreadState& thread, CallbackContext callback)
        : callback_(callback), thread_(&thread), outer_(std::exchange(thread.callback, &callback_)),
          idle_seat_(std::exchange(thread.idle_seat, nullptr)) {}
    ~CallbackScope() {
        thread_->callback = outer_;
        thread_->idle_seat = idle_seat_;
    }

private:
    CallbackContext callback_;
    ThreadState* thread_;
    const CallbackContext* outer_;
    Seat* idle_seat_;
};

/// Diverts what a thread stages to a pass's own commands for a while.
class StagingScope : NonCopyable {
public:
    StagingScope(ThreadState& thread, Destination destination)
        : thread_commands_(destination), scope_(thread.diverted_commands, &thread_commands_) {}
    ~StagingScope() { thread_commands_.close_all(); }

private:
    ThreadCommands thread_commands_;
    ScopedValue<ThreadCommands*> scope_;
};

} // namespace weft::detail
