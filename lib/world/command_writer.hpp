#pragma once

#include "world/command_queue.hpp"

#include <weft/detail/event_buffer.hpp>
#include <weft/detail/shape.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

namespace weft::detail {

class Stager;

/// Where in a pass something was staged: the number of the first entity of the worker's range.
/// Sorting by it gives serial order, however the pass was split.
enum class OrderTag : std::size_t {};

/// Holds what one pass or batch stages, for any world, until it has succeeded. Unless it is posted,
/// it is dropped. The same goes for what a pass sends, unless it is delivered.
class Outbox {
public:
    Outbox() = default;
    Outbox(const Outbox&) = delete;
    Outbox& operator=(const Outbox&) = delete;
    ~Outbox() {
        if (!empty()) {
            drop();
        }
        drop_parcels();
    }

    [[nodiscard]] bool empty() const { return letters_ == nullptr; }

    /// For the pass's workers. Lock-free.
    void add(const std::shared_ptr<Inbox>& inbox, OrderTag tag, std::unique_ptr<Segment> segment);

    /// In the order of adding.
    [[nodiscard]] std::vector<const Segment*> segments_for(const Inbox& inbox) const;

    [[nodiscard]] bool has_parcels() const { return parcels_ != nullptr; }
    /// Takes ownership.
    void add(Parcel* parcel) noexcept;

    /// Once the workers are done, and under the pass's claim: hands the parcels to their channels.
    void deliver(const Core& core) {
        if (has_parcels()) {
            deliver_parcels(core);
        }
    }

    void drop_parcels() noexcept {
        for (Parcel* parcel = has_parcels() ? parcels_.exchange(nullptr) : nullptr;
             parcel != nullptr;) {
            delete std::exchange(parcel, parcel->next_of_pass);
        }
    }

    /// Once the workers are done: passes everything on, in serial order, to where `caller` stages;
    /// after all that it has staged so far, and before all that it stages from now on.
    void post_after(Stager& caller) noexcept;

    /// For a thread's own stager: the same for what is bound for one inbox. The rest stays.
    void post_only(const Inbox& inbox, Stager& caller) noexcept;

    /// Passes everything on, after all that `other` holds under that tag.
    void forward(Outbox& other, OrderTag tag = {}) noexcept;

    /// Gives everything a batch's number, and marks what is for `frame_of` as left by a frame.
    void label(std::optional<BatchNumber> batch, const Inbox* frame_of) noexcept;

    /// Posts everything to the inboxes. `caller` may be null.
    void post(Stager* caller) noexcept;

private:
    struct Letter;

    static Letter* sorted(Letter* newest_first) noexcept;
    void push(Letter* letter) noexcept;
    void drop() noexcept;
    void deliver_parcels(const Core& core);

    std::atomic<Letter*> letters_ = nullptr;
    std::atomic<Parcel*> parcels_ = nullptr; ///< Newest first.
};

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

/// The writers of one thread, or of one range of a pass: one for each world staged to lately.
///
/// Closing a writer is always safe, since its successor's segments are posted after its own.
/// A stager has no destructor, so that a thread's can be used while the thread exits; its owner
/// calls `close_all`.
class Stager {
public:
    constexpr Stager() = default;
    explicit Stager(Destination destination) : destination_(destination) {}
    Stager(const Stager&) = delete;
    Stager& operator=(const Stager&) = delete;

    [[nodiscard]] Destination destination() const { return destination_; }

    [[nodiscard]] bool has_writer_for(const Inbox& inbox) const {
        return place_of(inbox) < writers_.size();
    }

    /// Null unless one can take a row of this shape at once.
    [[nodiscard]] const RowSink* ready_sink(const Inbox& inbox, const Shape& shape) const {
        const Writer* const latest = writers_[0];
        return latest != nullptr && latest->ready_for(inbox, shape) ? &latest->sink() : nullptr;
    }

    /// One with room for a row. No code of the user's may run before that is published.
    const RowSink& open_sink(const std::shared_ptr<Inbox>& inbox, const Shape& shape);

    /// Stages a row whose constructors may throw, or stage rows of their own.
    Entity stage(const std::shared_ptr<Inbox>& inbox, const Shape& shape,
                 std::span<const Value> values);

    /// Stages a command that has no value.
    void stage(const std::shared_ptr<Inbox>& inbox, const Command& command);
    void stage_attach(const std::shared_ptr<Inbox>& inbox, Entity target,
                      const Component& component, Value value);

    /// For a range of a pass: its parcel for this channel, which is made if it has none.
    Parcel& parcel_for(std::byte* channel, Parcel* (*make)());

    void close(const Inbox& inbox) noexcept;

    void close_all() noexcept {
        while (writers_[0] != nullptr) {
            take(0).reset();
        }
    }

private:
    Writer& writer_for(const std::shared_ptr<Inbox>& inbox);
    template <class Finish>
    void with_writer_aside(Finish finish);
    [[nodiscard]] std::size_t place_of(const Inbox& inbox) const;
    std::unique_ptr<Writer> take(std::size_t place) noexcept;
    void put_first(std::unique_ptr<Writer> writer) noexcept;

    std::array<Writer*, 8> writers_{}; ///< Owned. The latest first, nulls last.
    std::size_t changes_ = 0;
    Parcel* parcels_ = nullptr; ///< The outbox owns them.
    Destination destination_;
};

} // namespace weft::detail
