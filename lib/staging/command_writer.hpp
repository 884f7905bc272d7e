#pragma once

#include "staging/command_queue.hpp"

#include <weft/detail/event_buffer.hpp>
#include <weft/detail/shape.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

namespace weft::detail {

class ThreadCommands;

/// Where in a pass something was staged: the number of the first entity of a RangeSequence.
/// Sorting by it gives serial order, however the pass was split.
enum class OrderTag : std::size_t {};

/// Holds what one pass or batch stages, for any world, until it has succeeded. Unless it is posted,
/// it is dropped. The same goes for what a pass sends, unless it is delivered.
class PassCommands : NonCopyable {
public:
    ~PassCommands() {
        if (!empty() || has_events()) [[unlikely]] {
            drop();
        }
    }

    [[nodiscard]] bool empty() const { return entries_ == nullptr; }

    /// For the pass's workers. Lock-free.
    void add(const std::shared_ptr<CommandQueue>& queue, OrderTag tag,
             std::unique_ptr<CommandBuffer> buffer);

    /// In the order of adding.
    [[nodiscard]] std::vector<const CommandBuffer*> buffers_for(const CommandQueue& queue) const;

    [[nodiscard]] bool has_events() const { return event_buffers_ != nullptr; }
    /// Takes ownership.
    void add(EventBuffer* buffer) noexcept {
        push_chain(event_buffers_, buffer, buffer->next_of_pass);
    }

    /// Once the workers are done, and under the pass's claim: hands the event buffers to their
    /// channels.
    void deliver(const Core& core) {
        if (has_events()) {
            deliver_events(core);
        }
    }

    void drop_events() noexcept {
        for (EventBuffer* buffer = has_events() ? event_buffers_.exchange(nullptr) : nullptr;
             buffer != nullptr;) {
            delete std::exchange(buffer, buffer->next_of_pass);
        }
    }

    /// Once the workers are done: passes everything on, in serial order, to where `caller` stages;
    /// after all that it has staged so far, and before all that it stages from now on.
    void post_after(ThreadCommands& caller) noexcept;

    /// For a thread's own ThreadCommands: posts only what is bound for one queue. The rest stays.
    void post_only(const CommandQueue& queue, ThreadCommands& caller) noexcept;

    /// Passes everything on, after all that `other` holds under that tag.
    void forward(PassCommands& other, OrderTag tag = {}) noexcept;

    /// Once the workers of both are done.
    void swap(PassCommands& other) noexcept {
        entries_ = other.entries_.exchange(entries_);
        event_buffers_ = other.event_buffers_.exchange(event_buffers_);
    }

    /// Gives everything a batch's number, and marks what is for `frame_of` as left by a frame.
    void label(std::optional<BatchNumber> batch, const CommandQueue* frame_of) noexcept;

    /// Marks what is bound for that queue as a local frame's.
    void mark_local(const CommandQueue& queue) noexcept;

    /// Posts everything to the queues. `caller` may be null.
    void post(ThreadCommands* caller) noexcept;

private:
    struct Entry;

    static Entry* sorted(Entry* newest_first) noexcept;
    WEFT_NOINLINE void drop() noexcept;
    void deliver_events(const Core& core);

    std::atomic<Entry*> entries_ = nullptr;
    std::atomic<EventBuffer*> event_buffers_ = nullptr; ///< Newest first.
};

/// Where new buffers go: to a pass's PassCommands, or, if that is null, straight to the world's
/// queue.
struct Destination {
    PassCommands* pass_commands = nullptr;
    OrderTag tag{};
    /// Buffers for this queue are marked as left by a frame.
    const CommandQueue* frame_of = nullptr;
    /// For the first buffers. A commit frees them on one thread, so there should be few; but a
    /// program may have any number of small batches.
    std::size_t first_buffer_bytes = 4096;
};

/// One thread's open buffers for one world. It seals them when it is destroyed.
class CommandWriter : public PoolObject<CommandWriter> {
public:
    CommandWriter(std::shared_ptr<CommandQueue> queue, Destination destination);
    ~CommandWriter() { seal_all(); }

    [[nodiscard]] std::shared_ptr<MemoryPool> release_pool() noexcept;

    [[nodiscard]] bool writes_to(const CommandQueue& queue) const { return queue_.get() == &queue; }

    [[nodiscard]] const CommandQueue* queue() const { return queue_.get(); }

    [[nodiscard]] bool is_sealed() const {
        return commands_ == nullptr && open_streams_ == nullptr;
    }

    /// Whether its buffers are of no more use: a commit has begun since, or the world is gone.
    [[nodiscard]] bool is_stale() const { return queue_->epoch() != epoch_; }

    /// Whether `sink` can take a row of this shape without `prepare`.
    [[nodiscard]] bool ready_for(const CommandQueue& queue, const Shape& shape) const {
        return latest_.takes(shape) && is_current(queue);
    }

    /// A sink that can take a row of this shape without `prepare`, or null.
    [[nodiscard]] const RowSink* ready_sink(const CommandQueue& queue, const Shape& shape) const {
        if (!is_current(queue)) {
            return nullptr;
        }
        return latest_.takes(shape) ? &latest_.sink : find_open_sink(shape);
    }

    /// Finds or makes room for a row. Throws Error if a type is not registered.
    void prepare(const Shape& shape);

    [[nodiscard]] const RowSink& sink() const { return latest_.sink; }

    /// For a shape whose rows all start with the same bytes: how many rows, from the sink's next
    /// one on, the caller must now fill with those. Usually 0, because rows are filled in advance.
    /// The batch doubles, up to 64, while the same prefab repeats.
    [[nodiscard]] std::uint32_t rows_to_prefill() {
        const std::uint32_t row = latest_.sink.rows_written();
        if (row < prefilled_end_) {
            return 0;
        }
        constexpr std::uint32_t most = 64;
        prefill_length_ = std::clamp<std::uint32_t>(2 * prefill_length_, 1, most);
        prefilled_end_ = std::min(row + prefill_length_, latest_.capacity);
        return prefilled_end_ - row;
    }

    /// Stages a command, with a copy of `type.size` bytes from `value` if that is not null.
    void stage(const Command& command, const ComponentType* type = nullptr,
               const std::byte* value = nullptr) {
        const std::size_t size = value != nullptr ? type->size : 0;
        const Command& placed = place(command, size, size > 0 ? type->alignment : 1);
        if (size > 0) {
            copy_small(placed.value, value, size);
        }
        publish_command();
    }

    /// Writes a command, with raw memory for a value of the component.
    Command& open_command(const Command& command, const Component& component);
    void publish_command() const {
        StagedRow{nullptr, &commands_->row_count, commands_->published(), {}}.publish();
    }

    /// Leaves its buffers. It opens new ones as it needs them.
    void seal_all() noexcept;

private:
    /// The rows bound for one table. Shapes that differ only in their order, or in local
    /// components, share one, to stay in order.
    struct Stream {
        CommandBuffer* open = nullptr;
        Stream* next_open = nullptr;
    };

    struct ShapeBinding {
        std::uint64_t fingerprint;
        ComponentMask mask;
        Stream* stream;
        PoolVector<std::byte*> columns; ///< In the shape's order,
        Serial columns_of;              ///< and in the buffer that starts with this serial.
    };

    struct OpenSink {
        [[nodiscard]] bool takes(const Shape& next) const {
            return shape == &next && fingerprint == next.fingerprint &&
                   sink.rows_written() < capacity;
        }

        const Shape* shape = nullptr; ///< It may have been unloaded, so is only compared.
        std::uint64_t fingerprint = 0;
        RowSink sink;
        std::uint32_t capacity = 0;
    };

    [[nodiscard]] bool is_current(const CommandQueue& queue) const {
        return writes_to(queue) && queue.epoch() == epoch_ &&
               (sink_ticket_ == Ticket::none || sink_ticket_ == queue.latest_ticket());
    }

    [[nodiscard]] const RowSink* find_open_sink(const Shape& shape) const {
        for (const OpenSink& open : std::span(open_sinks_).first(open_count_)) {
            if (open.takes(shape)) {
                return &open.sink;
            }
        }
        return nullptr;
    }

    Command& place(const Command& command, std::size_t size, std::size_t alignment) {
        if (commands_ == nullptr || is_stale() ||
            (commands_->published() + std::size_t{1}) * sizeof(Command) + size + alignment - 1 >
                values_offset_) {
            open_command_buffer(size + alignment);
        }
        std::byte* const start = bytes_of(*commands_->commands);
        values_offset_ -= size;
        values_offset_ -=
            reinterpret_cast<std::uintptr_t>(start + values_offset_) & (alignment - 1);
        auto* const placed = ::new (commands_->commands + commands_->published()) Command(command);
        placed->value = size > 0 ? start + values_offset_ : nullptr;
        if (destination_.pass_commands == nullptr) {
            ticket_ = queue_->renew_ticket(ticket_);
            placed->ticket = static_cast<std::uint32_t>(ticket_);
        }
        return *placed;
    }

    void open_command_buffer(std::size_t value_bytes);
    void catch_up() noexcept;
    CommandBuffer* submit(std::unique_ptr<CommandBuffer> owner, CommandBuffer* predecessor);
    ShapeBinding& binding_for(const Shape& shape);

    OpenSink latest_;                 ///< From the latest `prepare`.
    std::uint32_t prefilled_end_ = 0; ///< These two start again at each `prepare`.
    std::uint32_t prefill_length_ = 0;
    Epoch epoch_;
    /// The ticket of the open sinks, unless they go to a PassCommands.
    Ticket sink_ticket_ = Ticket::none;
    std::shared_ptr<CommandQueue> queue_;
    Destination destination_;
    std::pmr::unordered_map<const Shape*, ShapeBinding> bindings_;
    std::pmr::unordered_map<ComponentMask, Stream, ComponentMask::Hash> streams_;
    Stream* open_streams_ = nullptr;
    /// For shapes that take turns: the first few that were prepared since a buffer was opened.
    std::array<OpenSink, 6> open_sinks_;
    std::size_t open_count_ = 0;

    Ticket ticket_ = Ticket::none;
    CommandBuffer* commands_ = nullptr;
    std::size_t values_offset_ = 0; ///< Where its values start.
    std::size_t command_bytes_ = 0; ///< Its size.
};

/// The writers of one thread, or of one RangeSequence of a pass: one for each world that it stages
/// to.
///
/// Closing a writer is always safe, since its successor's buffers are posted after its own.
/// A ThreadCommands has no destructor, so that a thread's can be used while the thread exits; its
/// owner calls `close_all`.
class ThreadCommands : NonCopyable {
public:
    constexpr ThreadCommands() = default;
    explicit ThreadCommands(Destination destination) : destination_(destination) {}

    [[nodiscard]] Destination destination() const { return destination_; }

    [[nodiscard]] bool has_writer_for(const CommandQueue& queue) const {
        return (latest_ != nullptr && latest_->writes_to(queue)) ||
               (others_ != nullptr && others_->writers.contains(&queue));
    }

    /// A sink that can take a row of this shape at once, or null.
    [[nodiscard]] const RowSink* ready_sink(const CommandQueue& queue, const Shape& shape) const {
        return latest_ != nullptr ? latest_->ready_sink(queue, shape) : nullptr;
    }

    /// A sink with room for a row. No code of the user's may run before that row is published.
    const RowSink& open_sink(const std::shared_ptr<CommandQueue>& queue, const Shape& shape);

    /// Stages a row whose constructors may throw, or stage rows of their own.
    Entity stage(const std::shared_ptr<CommandQueue>& queue, const Shape& shape,
                 std::span<const Value> values);

    /// Null unless the thread has staged for this queue last.
    [[nodiscard]] CommandWriter* latest_writer(const CommandQueue& queue) const {
        return latest_ != nullptr && latest_->writes_to(queue) ? latest_ : nullptr;
    }
    CommandWriter& writer_for(const std::shared_ptr<CommandQueue>& queue);

    /// Stages a command whose value's constructor may throw, or stage commands of its own.
    void stage(const std::shared_ptr<CommandQueue>& queue, const Command& command,
               const Component& type, Value value);

    /// For a range of a pass: its event buffer for this channel, which is made if it has none.
    EventBuffer& event_buffer_for(std::byte* channel, EventBuffer* (*make)());

    void close(const CommandQueue& queue) noexcept;
    /// Closes the buffers, but the writer may stay, with what it has looked up.
    void seal(const CommandQueue& queue) noexcept;

    void close_all() noexcept {
        if (latest_ != nullptr || others_ != nullptr) [[unlikely]] {
            close_writers();
        }
    }

private:
    struct OtherWriters {
        std::unordered_map<const CommandQueue*, std::unique_ptr<CommandWriter>> writers;
        std::size_t size_to_prune = 8;
    };

    WEFT_NOINLINE void close_writers() noexcept;
    void close_stale_writers() noexcept;
    void set_latest_aside();
    template <class Finish>
    void with_writer_hidden(Finish finish);

    // Owned, and either may be null.
    CommandWriter* latest_ = nullptr;
    OtherWriters* others_ = nullptr;

    std::size_t changes_ = 0;
    EventBuffer* event_buffers_ = nullptr; ///< The PassCommands owns them.
    Destination destination_;
};

} // namespace weft::detail
