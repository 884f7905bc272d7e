#include "exec/sweep.hpp"
#include "world/guards.hpp"

#include <weft/detail/pass.hpp>

#include <optional>

namespace weft::detail {

namespace {

const ComponentMask& mask_of(const Core& core, const Key& key, const Kernel& kernel) {
    if (!core.owns(key)) {
        throw Error("weft: the pass over " + describe(kernel) +
                    " was given a Key of another world");
    }
    return Core::mask_of(key);
}

void apply_keys(const Core& core, const Selection& selection, const Kernel& kernel,
                Access& access) {
    if (selection.with != nullptr) {
        const ComponentMask& with = mask_of(core, *selection.with, kernel);
        if (!with.matches(access.with, {})) {
            throw Error("weft: the closure " + describe(kernel) + " requires " +
                        core.registry->names(access.with - with) +
                        ", which the positive key lacks; add it to the key, or take a pointer to "
                        "make it optional");
        }
        access.with = with;
    }
    if (selection.without != nullptr) {
        access.without = mask_of(core, *selection.without, kernel);
    }
}

} // namespace

void run_pass(Core& core, const Selection& selection, const Kernel& kernel, std::byte* closure,
              std::span<IdSet> captured) {
    ThreadState& caller = core.threads.current();
    if (caller.activity != nullptr) {
        refuse("a pass over " + describe(kernel), *caller.activity);
    }
    const BoundKernel bound(*core.registry, kernel, closure);
    Access access;
    bound.declare(access);
    apply_keys(core, selection, kernel, access);
    std::optional<SetArgument> within;
    if (selection.within != nullptr) {
        within.emplace(core, *selection.within, "a pass");
    }

    Outbox outbox; // Before the claim: if it drops values, their destructors may call the world.
    const Claim claim(core.claims, access);
    const Itinerary itinerary(core.storage.tables, access.with, access.without,
                              within ? &within->rows() : nullptr);
    Sweep sweep(bound, itinerary);
    core.pacer.run(kernel, itinerary.size(), [&](Range range) {
        ThreadState& thread = core.threads.current();
        const ActivityScope activity(thread, {&core, &kernel, nullptr});
        const StagingScope staging(thread, {&outbox, OrderTag{range.begin}});
        sweep.run(range);
    });

    for (std::size_t n = 0; n < captured.size(); ++n) {
        captured[n] = SetState::make(core, sweep.take_capture(n));
    }
    if (!outbox.empty()) {
        outbox.post(caller.own_stager);
    }
}

} // namespace weft::detail
