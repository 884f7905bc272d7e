#pragma once

#include <cstddef>
#include <span>

namespace weft::detail {

struct Core;
struct ViewBinding;

/// What one range of a pass has sent to one channel. It waits in the pass's outbox, under the
/// range's order tag, until the pass has succeeded.
class Parcel {
public:
    Parcel() = default;
    Parcel(const Parcel&) = delete;
    Parcel& operator=(const Parcel&) = delete;
    virtual ~Parcel() = default;

    // A pass delivers to all its channels or to none, so a delivery has two steps.

    /// Moves the contents of these, which are all for this one's channel, into it.
    virtual void append(std::span<Parcel* const> parcels) = 0;
    /// Undoes whatever `append` did, even if that threw.
    virtual void take_back() noexcept = 0;
    /// Tells the channel that what `append` added is there to stay.
    virtual void confirm(const Core& core) noexcept = 0;

    // The core's.
    std::byte* channel = nullptr;
    std::size_t tag = 0;
    Parcel* next_of_range = nullptr;
    Parcel* next_of_pass = nullptr;
};

/// Where a Sender's items go: to a parcel, or in a hook straight to the channel.
struct Postbox {
    Parcel* parcel;
    std::byte* channel;
};

/// Throws Error on a thread that is not running a closure of that world.
Postbox find_postbox(const ViewBinding& binding, Parcel* (*make_parcel)());

} // namespace weft::detail
