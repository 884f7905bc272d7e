#pragma once

#include "world/staging/outbox.hpp"

#include <weft/detail/shape.hpp>

#include <memory>
#include <unordered_map>
#include <vector>

namespace weft::detail {

/// Where new segments go: to a pass's outbox, or, if that is null, straight to the world's inbox.
struct Destination {
    Outbox* outbox = nullptr;
    OrderTag tag{};
    const Inbox* frame_of = nullptr; ///< Segments for this inbox are marked as left by a frame.
};

/// One thread's open segments for one world. It seals them when it is destroyed.
class Writer {
public:
    Writer(std::shared_ptr<Inbox> inbox, Destination destination);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer() { seal_all(); }

    [[nodiscard]] bool writes_to(const Inbox& inbox) const { return inbox_.get() == &inbox; }

    /// Whether the sink can take a row of this shape without `prepare`.
    [[nodiscard]] bool ready_for(const Inbox& inbox, const Shape& shape) const {
        return shape_ == &shape && fingerprint_ == shape.fingerprint && writes_to(inbox) &&
               sink_.rows_written() < capacity_ && inbox.epoch() == epoch_;
    }

    /// Finds or makes room for a row. Throws Error if a type is not registered.
    void prepare(const Shape& shape);

    [[nodiscard]] const RowSink& sink() const { return sink_; }

    /// Writes a command, with raw memory for a value of `component` if that is not null.
    Command& open_command(const Command& command, const Component* component);
    void publish_command() const;

private:
    /// The rows bound for one table. Shapes that differ only in order share one, to stay in order.
    struct Stream {
        Segment* open = nullptr;
        std::size_t next_capacity = 0; ///< 0 before the first segment.
    };

    struct Route {
        std::uint64_t fingerprint;
        ComponentMask mask;
        Stream* stream;
        std::vector<std::byte*> columns; ///< In the shape's order,
        Serial columns_of;               ///< and in the segment that starts with this serial.
    };

    void catch_up() noexcept;
    Segment* enlist(std::unique_ptr<Segment> owner, Segment* predecessor);
    [[nodiscard]] std::byte* place_for_value(std::size_t size, std::size_t alignment) const;
    Route& route_for(const Shape& shape);
    void seal_all() noexcept;

    const Shape* shape_ = nullptr; ///< The latest. It may have been unloaded, so is only compared.
    std::uint64_t fingerprint_ = 0;
    RowSink sink_; ///< Of that shape's segment, as is the capacity.
    std::uint32_t capacity_ = 0;
    Epoch epoch_;
    std::shared_ptr<Inbox> inbox_;
    Destination destination_;
    std::unordered_map<const Shape*, Route> routes_;
    std::unordered_map<ComponentMask, Stream, ComponentMask::Hash> streams_;

    Ticket ticket_ = Ticket::none;
    Segment* commands_ = nullptr;
    std::size_t values_offset_ = 0; ///< Where its values start.
    std::size_t command_bytes_ = 0; ///< Its size.
};

} // namespace weft::detail
