#include "world/core.hpp"

#include <weft/detail/event_buffer.hpp>

namespace weft::detail {

EventSink find_event_sink(const ViewBinding& binding, EventBuffer* (*make_buffer)()) {
    const Core& core = *binding.core;
    ThreadState& thread = core.threads.current();
    const CallbackContext* const callback = thread.callback;
    std::byte* const channel = core.resources.value(*binding.ids);
    if (callback == nullptr || callback->world != &core) {
        throw Error("weft: a Sender to " + (*core.resources.types())[*binding.ids].name +
                    " was used outside its closure; tasks that the closure starts may not use it");
    }
    return {callback->structural_call == nullptr
                ? &thread.thread_commands().event_buffer_for(channel, make_buffer)
                : nullptr,
            channel};
}

} // namespace weft::detail
