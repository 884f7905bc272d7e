#pragma once

#include <cstddef>
#include <span>

namespace weft::detail {

struct Core;
struct ViewBinding;

/// What a thread has sent to one channel from adjoining rows. It waits in the pass's PassCommands,
/// under the order tag of the first row, until the pass has succeeded.
class EventBuffer {
public:
    EventBuffer() = default;
    EventBuffer(const EventBuffer&) = delete;
    EventBuffer& operator=(const EventBuffer&) = delete;
    virtual ~EventBuffer() = default;

    // A pass delivers to all its channels or to none, so a delivery has two steps.

    /// Moves the contents of these, which are all for this one's channel, into it.
    virtual void append(const Core& core, std::span<EventBuffer* const> event_buffers) = 0;
    /// Undoes whatever `append` did, even if that threw.
    virtual void take_back() noexcept = 0;
    /// Tells the channel that what `append` added is there to stay.
    virtual void confirm(const Core& core) noexcept = 0;

    // The core's.
    std::byte* channel = nullptr;
    std::size_t tag = 0;
    EventBuffer* next_of_range = nullptr;
    EventBuffer* next_of_pass = nullptr;
};

/// Where a Sender's items go: to an event buffer, or in a hook straight to the channel. If both
/// are null, they are dropped.
struct EventSink {
    EventBuffer* event_buffer;
    std::byte* channel;
};

/// Throws Error on a thread that is not running a closure of that world.
EventSink find_event_sink(const ViewBinding& binding, EventBuffer* (*make_buffer)());

/// For a thread that has a claim on the world.
bool is_in_frame(const Core& core) noexcept;

/// A memcpy on the world's workers.
void copy_in_parallel(const Core& core, void* to, const void* from, std::size_t bytes) noexcept;

} // namespace weft::detail
