#pragma once

// What the core knows of an Events, a Mailbox or a Contest. lib/frames/channels.hpp has the design.

#include <weft/detail/directory.hpp>
#include <weft/detail/reference_field.hpp>
#include <weft/detail/types/outline.hpp>

#include <atomic>
#include <cstdint>

namespace weft::detail {

/// Counts the messages that a channel has ever been sent.
using MessageNumber = std::uint64_t;

/// Which of a channel's messages its calls show.
struct ChannelWindow {
    enum class Viewer : std::uint8_t {
        outside,  ///< Code in no step. Its `clear` is for everybody.
        step,     ///< A step that names the channel. Its `clear` is for itself.
        world_job ///< A job that takes the World, and so may or may not look.
    };

    static constexpr MessageNumber open = ~MessageNumber{0};

    MessageNumber first_kept = 0; ///< That of the first item in memory.
    MessageNumber begin = 0;
    MessageNumber end = open;
    MessageNumber settled = 0; ///< The messages before this one hold no provisional handle.
    Viewer viewer = Viewer::outside;
    /// For a `world_job`: the end of the messages when it last looked, or `open` if it has not.
    mutable std::atomic<MessageNumber> seen = open;
    const ProvisionalMap* provisional = nullptr; ///< Null unless the channel is a world's resource.
};

/// A channel with its type erased.
struct ChannelType {
    const ComponentType* payload; ///< Its event, message or target.
    Outliner outline_payload;
    bool has_handles; ///< Besides those in the payload's members.

    ChannelWindow& (*window)(std::byte* channel) noexcept;
    /// The number that the next message will get.
    MessageNumber (*total)(std::byte* channel) noexcept;
    void (*drop_before)(std::byte* channel, MessageNumber first_kept);
    /// Indexes what it shows, on the world's workers.
    void (*prepare)(std::byte* channel, const Core& core) noexcept;

    /// Renames the handles in the messages that are not settled yet.
    void (*rename)(std::byte* channel, std::span<const ReferenceField> payload_fields,
                   HandleMap map) noexcept;
    /// Says whether that changed any, and whether it left none that is provisional.
    void (*finish)(std::byte* channel, bool changed, bool settled) noexcept;

    /// Null unless its messages are for entities. Moves those for an entity that is still staged
    /// to the end if `may_move`, and returns the number of the first such message.
    MessageNumber (*hold_back)(std::byte* channel, bool may_move) noexcept;

    /// Null unless it is a Mailbox.
    Entity (*target)(std::byte* channel, MessageNumber letter) noexcept;

    // For snapshots of a transient channel. Unless its items are trivially copyable, `item_bytes`
    // is 0, and `assign` only empties it.
    std::size_t item_bytes;
    const std::byte* (*items)(std::byte* channel) noexcept;
    void (*reserve)(std::byte* channel, std::size_t count);
    void (*assign)(std::byte* channel, std::span<const std::byte> items) noexcept;

    /// Null unless it has messages that arrive as a later tick begins.
    void (*tick)(std::byte* channel) = nullptr;
};

/// Null unless `R` is a channel, whose header specialises this.
template <class R>
struct ChannelTypeOf {
    static constexpr const ChannelType* value = nullptr;
};

} // namespace weft::detail
