#include "world/running_pass.hpp"

#include <weft/lookup.hpp>

namespace weft::detail {

std::size_t run_lookup(World& world, std::span<const Entity> handles, std::size_t room,
                       Closure closure) {
    Core& core = Core::of(world);
    const Component& component = core.component(*closure.kernel->parameters[0].type);
    if (room != handles.size()) {
        throw Error("weft: a lookup of " + component.name + " has " +
                    std::to_string(handles.size()) + " handles, but room for " +
                    std::to_string(room));
    }
    RunningPass pass(core, closure);
    pass.claim();
    std::atomic<std::size_t> found = 0;
    pass.spread({0, handles.size()}, [&](Range range) {
        // Each handle costs two cache misses, the second of which depends on the first. Taking each
        // step for a whole batch lets the misses overlap.
        std::array<std::byte*, 128> values{};
        std::size_t hits = 0;
        for (std::size_t first = range.begin; first < range.end; first += values.size()) {
            const std::span batch =
                handles.subspan(first, std::min(values.size(), range.end - first));
            for (const Entity entity : batch) {
                core.storage.entities.prefetch(entity);
            }
            for (std::size_t i = 0; i < batch.size(); ++i) {
                values[i] = core.storage.find(batch[i], component);
                prefetch(values[i]);
                hits += values[i] != nullptr ? 1U : 0U;
            }
            closure.kernel->dense(closure.object, {values.data(), first, batch.size()});
        }
        found += hits;
    });
    pass.finish();
    return found;
}

} // namespace weft::detail
