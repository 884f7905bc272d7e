#include "pass/closure_ranges.hpp"

#include "world/guards.hpp"

namespace weft::detail {

void run_closure_ranges(std::size_t count, FunctionRef<void(Range)> body) {
    static constexpr Kernel no_loop{};
    const Threads threads;
    ThreadState& caller = threads.current();
    CallbackContext context = caller.callback != nullptr
                                  ? *caller.callback
                                  : CallbackContext{caller.held_world, nullptr, nullptr};
    const Core* const world = context.world;
    context.closure = caller.callback == nullptr || context.closure != nullptr ? &no_loop : nullptr;

    PassCommands commands;
    const auto run = [&](const RangeSequence& ranges) {
        ThreadState& thread = threads.current();
        const CallbackScope scope(thread, context);
        const StagingScope staging(thread, {&commands, OrderTag{ranges.begin()}});
        Workers::isolate([&] { ranges.for_each(body); });
    };
    {
        std::optional<WorldClaim> claim; // `edit` lets go of the structure, as it does for a pass.
        if (caller.callback == nullptr && caller.edited_world != nullptr) {
            claim.emplace(*caller.edited_world, caller, WorldLock::Request{});
        }
        if (world != nullptr) {
            world->partitioner.run_sequences(world->workers, nullptr, count, run);
        } else {
            static AdaptivePartitioner partitioner(std::nullopt);
            partitioner.run_sequences(Workers(std::nullopt), nullptr, count, run);
        }
    }
    if (commands.has_events()) {
        throw Error(
            "weft: a Sender was used in the closure of Field::update, which it was not given to");
    }
    commands.post_after(caller.thread_commands());
}

} // namespace weft::detail
