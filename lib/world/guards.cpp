#include "world/guards.hpp"

#include "platform/waiting.hpp"

#include <cstdlib>

namespace weft::detail {

const ThreadExitHook& Threads::exit_hook() {
    static const ThreadExitHook hook([](void* thread) {
        ThreadState& state = *static_cast<ThreadState*>(thread);
        state.closes_at_exit = false;
        state.own_commands.close_all();
        state.has_asked_for_seat = true;
        state.idle_seat = nullptr;
        if (Seat* const seat = std::exchange(state.seat, nullptr)) {
            Seats::give_back(*seat);
        }
        if constexpr (!exit_hook_sees_thread_locals) {
            allocated = nullptr;
            this_thread = &unknown_thread;
            std::free(thread);
        }
    });
    return hook;
}

ThreadState& Threads::allocate_state() noexcept {
    static_assert(std::is_trivially_destructible_v<ThreadState> &&
                  alignof(ThreadState) <= alignof(std::max_align_t));
    void* const memory = std::malloc(sizeof(ThreadState)); // A new-handler could call Weft.
    if (memory == nullptr) {
        std::terminate();
    }
    allocated = ::new (memory) ThreadState;
    allocated->closes_at_exit = true;
    exit_hook().arm(allocated);
    return *allocated;
}

void ThreadState::release_staged(const Core& world) noexcept {
    if (diverted_commands != nullptr) {
        // A frame holds back what its steps stage, in case a later one throws.
        diverted_commands->close_all();
        PassCommands& held = *diverted_commands->destination().pass_commands;
        if (held_world == &world && world.frame != nullptr) {
            held.post_after(own_commands);
        } else {
            held.post_only(*world.queue, own_commands);
        }
    }
    own_commands.seal(*world.queue);
}

Threads::Threads()
    : current_(&own_state), arm_exit_hook_([](ThreadState& thread) { exit_hook().arm(&thread); }) {
    static constinit std::array<Seat, tuning::most_seats> all_seats;
    static Seats seats(all_seats);
    seats_ = &seats;
    // Both now, so that no later call waits for them to be initialised.
    exit_hook();
    has_process_barrier();
}

void Threads::close_at_exit(ThreadState& thread) const {
    if (!thread.closes_at_exit) {
        arm_exit_hook_(thread);
        thread.closes_at_exit = true;
    }
}

WEFT_NOINLINE void Threads::ask_for_seat(ThreadState& thread) const noexcept {
    thread.has_asked_for_seat = true;
    try {
        if (has_process_barrier()) {
            close_at_exit(thread);
            thread.seat = seats_->take();
        }
    } catch (const std::bad_alloc&) { // It does without.
    }
}

ThreadCommands& Threads::thread_commands() const {
    ThreadState& thread = current();
    if (thread.diverted_commands == nullptr) {
        close_at_exit(thread);
    }
    return thread.thread_commands();
}

void run_postponed(Core& core, const ThreadState& thread) noexcept {
    if (thread.held_world == nullptr || thread.edited_world == &core) {
        core.postponed.run();
    }
}

void refuse_other_world() {
    throw Error("weft: the closure of edit made a call on another world, which could deadlock; "
                "stage the change instead, or make the call before or after edit");
}

void refuse(std::string_view name, const CallbackContext& callback) {
    const std::string call(name);
    if (callback.closure == nullptr) {
        throw Error("weft: " + call + " was called by a component that " +
                    callback.structural_call +
                    " was copying, moving or destroying; these may stage, and call nothing else");
    }
    throw Error(
        "weft: " + call + " was called inside the closure " +
        (callback.closure->dense != nullptr ? signature_of(*callback.closure)
                                            : "of Field::update") +
        (callback.structural_call != nullptr ? std::string(" of ") + callback.structural_call
                                             : "") +
        ", which holds a claim. To change entities, stage the change for the next "
        "insert_all (staging is lock-free); to reach other entities or a resource, take a "
        "View or a Res; to make any call in a schedule, use a job that takes 'weft::World&'");
}

namespace {

/// A `serialize` function takes a value that is not const, and may well write to it.
Usage usage_for_reading(const Registry& types) {
    Usage usage;
    for (const Component& type : types.all()) {
        usage.add(type.id, type.codec.mode == StorageMode::serialized);
    }
    return usage;
}

WideAccess reach_of_copies(const Core& core, bool visits_handles) {
    WideAccess reach{.components = usage_for_reading(*core.registry),
                     .resources = usage_for_reading(*core.resources.types()),
                     .relations = usage_for_reading(core.registry->relations()),
                     .copies_history = true};
    // It changes which messages they show.
    core.channels.ids().for_each([&](ComponentId id) { reach.resources.add(id, true); });
    if (visits_handles) {
        for (const Component& type : core.registry->all()) {
            reach.components.add(type.id, !type.references.empty());
        }
        for (const Component& type : core.registry->relations().all()) {
            reach.relations.add(type.id, !core.references.empty());
        }
    }
    return reach;
}

} // namespace

ReadingCall::ReadingCall(Core& core, const char* call, bool visits_handles)
    : ReadingCall(core, call, reach_of_copies(core, visits_handles)) {}

// `edit` keeps the structure locked, so that other threads see nothing between its calls.
ReadingCall::ReadingCall(Core& core, const char* call, const WideAccess& reach)
    : thread_(&require_outside(core, call)), access_{{}, {}, {}, nullptr, reach},
      claim_(core, *thread_,
             thread_->edited_world != nullptr ? WorldLock::Request{.locks_structure = true}
                                              : WorldLock::Request{&access_}),
      scope_(*thread_, {&core, nullptr, call}) {}

IdleWorkers::IdleWorkers(const Core& core) {
    const ThreadState& thread = core.threads.current();
    seat_ = thread.seat;
    if (const CallbackContext* const callback = thread.callback) {
        const bool is_own_call = callback->closure == nullptr && callback->world == &core;
        workers_ = is_own_call ? &core.workers : nullptr;
    } else if (thread.held_world == &core) {
        workers_ = &core.workers;
    } else if (core.lock.try_acquire(claim_, seat_)) {
        workers_ = &core.workers;
        claimed_ = &core.lock;
    }
}

IdleWorkers::~IdleWorkers() {
    if (claimed_ != nullptr) {
        claimed_->release(claim_, seat_);
    }
}

void StructureReadLock::lock(const Core& core, ThreadState& thread, Glance length) {
    Seat* const seat = core.threads.seat_of(thread);
    const bool may_visit = length == Glance::brief && seat != nullptr;
    if (may_visit && visit_.emplace(core.lock.bias().word(), *seat, Visit::Purpose::read)) {
        return;
    }
    visit_.reset();
    core.lock.lock_shared(seat);
    locked_ = &core.lock;
    if (may_visit) {
        core.lock.count_short_glance();
    }
}

WEFT_NOINLINE void WorldClaim::restore_structure_lock() noexcept {
    if (taken_ == Taken::locked_structure) {
        core_->lock.unlock_structure(thread_->seat);
    } else {
        core_->lock.lock_structure(thread_->seat);
        core_->set_edited(*thread_, true);
    }
}

WEFT_NOINLINE void WorldClaim::acquire_while_holding() {
    Core& core = *core_;
    Core& held = *thread_->held_world;
    if (!thread_->may_call(&core)) {
        refuse_other_world();
    }
    if (thread_->edited_world != nullptr) {
        taken_ = Taken::unlocked_structure;
        core.set_edited(*thread_, false);
        return core.lock.unlock_structure(thread_->seat);
    }
    if (&held == &core) {
        taken_ = claim_.locks_structure ? Taken::locked_structure : Taken::nothing;
        if (claim_.locks_structure) {
            core.lock.lock_structure(thread_->seat);
        }
        return;
    }

    // A thread that holds one world and calls another is the only one that waits while it has a
    // claim. Of any such threads that would wait in a circle, the last to raise its flag sees that
    // of the next.
    held.holder_waits = true;
    const bool might_be_circle = core.holder_waits;
    if (!might_be_circle) {
        core.lock.acquire(claim_, thread_->seat);
    }
    held.holder_waits = false;
    if (might_be_circle) {
        throw Error("weft: a job made a call on another world while a job of that world was "
                    "waiting to make one too, which could deadlock; stage the change instead, or "
                    "make the call between frames");
    }
}

} // namespace weft::detail
