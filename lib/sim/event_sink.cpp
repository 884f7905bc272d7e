#include "world/core.hpp"

#include <weft/detail/event_buffer.hpp>

namespace weft::detail {

Postbox find_postbox(const ViewBinding& binding, Parcel* (*make_parcel)()) {
    const Core& core = *binding.core;
    ThreadState& thread = core.threads.current();
    const Activity* const activity = thread.activity;
    std::byte* const channel = core.resources.value(*binding.ids);
    if (activity == nullptr || activity->world != &core) {
        throw Error("weft: a Sender to " + (*core.resources.types())[*binding.ids].name +
                    " was used outside its closure; tasks that the closure starts may not use it");
    }
    return {activity->structural_call == nullptr ? &thread.stager().parcel_for(channel, make_parcel)
                                                 : nullptr,
            channel};
}

} // namespace weft::detail
