#include "staging/command_writer.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail {

struct PassCommands::Entry : PoolObject<Entry> {
    Entry(std::shared_ptr<CommandQueue> to, OrderTag place, MemoryPool& source)
        : pool(&source), queue(std::move(to)), tag(place) {}

    std::shared_ptr<MemoryPool> release_pool() noexcept { return {std::move(queue), pool}; }

    MemoryPool* pool;
    std::shared_ptr<CommandQueue> queue;
    std::unique_ptr<CommandBuffer> buffer;
    OrderTag tag;
    Entry* next = nullptr;
    HeldSerials* held = nullptr; ///< Null for commands.

    void push_to(PassCommands& to) noexcept { push_chain(to.entries_, this, next); }

    ~Entry() {
        if (held != nullptr) {
            held->released = true;
        }
    }
};

void PassCommands::add(const std::shared_ptr<CommandQueue>& queue, OrderTag tag,
                       std::unique_ptr<CommandBuffer> buffer) {
    MemoryPool& pool = queue->pool();
    std::unique_ptr<Entry> entry(new (pool) Entry(queue, tag, pool));
    entry->buffer = std::move(buffer);
    if (entry->buffer->commands == nullptr) {
        entry->held = queue->hold(*entry->buffer);
    }
    entry.release()->push_to(*this);
}

std::vector<const CommandBuffer*> PassCommands::buffers_for(const CommandQueue& queue) const {
    std::vector<const CommandBuffer*> buffers;
    for (const Entry* entry = entries_; entry != nullptr; entry = entry->next) {
        if (entry->queue.get() == &queue) {
            buffers.push_back(entry->buffer.get());
        }
    }
    std::ranges::reverse(buffers);
    return buffers;
}

WEFT_NOINLINE void PassCommands::deliver_events(const Core& core) {
    std::vector<EventBuffer*> all;
    for (EventBuffer* buffer = event_buffers_; buffer != nullptr; buffer = buffer->next_of_pass) {
        all.push_back(buffer);
    }
    std::ranges::reverse(all);
    std::ranges::stable_sort(all, {},
                             [](const EventBuffer* p) { return std::pair(p->channel, p->tag); });
    try {
        for (auto begin = all.begin(); begin != all.end();) {
            const auto end = std::ranges::upper_bound(begin, all.end(), (*begin)->channel, {},
                                                      &EventBuffer::channel);
            (*begin)->append(core, {begin, end});
            begin = end;
        }
    } catch (...) {
        std::ranges::for_each(all, &EventBuffer::take_back);
        throw;
    }
    for (EventBuffer* buffer : all) {
        buffer->confirm(core);
    }
    drop_events();
}

/// By queue, then by tag, then oldest first. A merge sort in place, since a failed pass may have no
/// memory left.
// NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the length.
PassCommands::Entry* PassCommands::sorted(Entry* newest_first) noexcept {
    if (newest_first == nullptr || newest_first->next == nullptr) {
        return newest_first;
    }
    Entry* middle = newest_first;
    for (const Entry* scout = middle->next; scout != nullptr && scout->next != nullptr;
         scout = scout->next->next) {
        middle = middle->next;
    }
    Entry* const second_half = std::exchange(middle->next, nullptr);
    Entry* older = sorted(second_half);
    Entry* newer = sorted(newest_first);

    Entry* merged = nullptr;
    Entry** end = &merged;
    while (older != nullptr && newer != nullptr) {
        Entry*& first =
            std::pair(newer->queue.get(), newer->tag) < std::pair(older->queue.get(), older->tag)
                ? newer
                : older;
        *end = std::exchange(first, first->next);
        end = &(*end)->next;
    }
    *end = older != nullptr ? older : newer;
    return merged;
}

WEFT_NOINLINE void PassCommands::post_after(ThreadCommands& caller) noexcept {
    if (empty()) {
        return;
    }
    if (const Destination to = caller.destination(); to.pass_commands != nullptr) {
        caller.close_all();
        forward(*to.pass_commands, to.tag);
    } else {
        post(&caller);
    }
}

void PassCommands::post_only(const CommandQueue& queue, ThreadCommands& caller) noexcept {
    PassCommands chosen;
    for (Entry* entries = sorted(entries_.exchange(nullptr)); entries != nullptr;) {
        PassCommands& to = entries->queue.get() == &queue ? chosen : *this;
        std::exchange(entries, entries->next)->push_to(to);
    }
    chosen.post(&caller);
}

void PassCommands::forward(PassCommands& other, OrderTag tag) noexcept {
    for (Entry* entries = empty() ? nullptr : sorted(entries_.exchange(nullptr));
         entries != nullptr;) {
        entries->tag = tag;
        std::exchange(entries, entries->next)->push_to(other);
    }
}

void PassCommands::mark_local(const CommandQueue& queue) noexcept {
    for (Entry* entry = entries_; entry != nullptr; entry = entry->next) {
        entry->buffer->is_local = entry->queue.get() == &queue;
    }
}

void PassCommands::label(std::optional<BatchNumber> batch, const CommandQueue* frame_of) noexcept {
    for (const Entry* entry = entries_; entry != nullptr; entry = entry->next) {
        entry->buffer->batch = batch;
        entry->buffer->is_of_frame = entry->queue.get() == frame_of;
    }
}

void PassCommands::post(ThreadCommands* caller) noexcept {
    for (Entry* entries = sorted(entries_.exchange(nullptr)); entries != nullptr;) {
        const std::shared_ptr<CommandQueue> queue = entries->queue;
        CommandBuffer* newest = nullptr;
        Entry* end = entries;
        for (; end != nullptr && end->queue == queue; end = end->next) {
            end->buffer->next = newest;
            newest = end->buffer.release();
        }
        if (caller != nullptr) {
            caller->seal(*queue);
        }
        queue->post(newest, queue->epoch(), queue->new_ticket());
        while (entries != end) { // Only now, since this releases their serials.
            delete std::exchange(entries, entries->next);
        }
    }
}

void PassCommands::drop() noexcept {
    for (Entry* entries = sorted(entries_.exchange(nullptr)); entries != nullptr;) {
        delete std::exchange(entries, entries->next);
    }
    drop_events();
}

namespace {

std::size_t first_capacity(const Shape& shape, std::size_t bytes) {
    std::size_t row_bytes = 1;
    for (const ComponentType* type : shape.types) {
        row_bytes += type->size;
    }
    return std::clamp<std::size_t>(bytes / row_bytes, 1, 64);
}

} // namespace

CommandWriter::CommandWriter(std::shared_ptr<CommandQueue> queue, Destination destination)
    : epoch_(queue->epoch()), queue_(std::move(queue)), destination_(destination),
      bindings_(&queue_->pool()), streams_(&queue_->pool()) {}

std::shared_ptr<MemoryPool> CommandWriter::release_pool() noexcept {
    MemoryPool* const pool = &queue_->pool();
    return {std::move(queue_), pool};
}

void CommandWriter::prepare(const Shape& shape) {
    latest_.shape = nullptr;
    catch_up();
    if (destination_.pass_commands == nullptr) {
        ticket_ = queue_->renew_ticket(ticket_);
        open_count_ = std::exchange(sink_ticket_, ticket_) == ticket_ ? open_count_ : 0;
    }
    ShapeBinding& binding = binding_for(shape);
    Stream& stream = *binding.stream;
    if (CommandBuffer* const full = stream.open;
        full == nullptr || full->is_full() || full->mask != binding.mask) {
        std::size_t rows = first_capacity(shape, destination_.first_buffer_bytes);
        if (full != nullptr) { // With other local components, the shapes may go on taking turns.
            rows = full->mask == binding.mask ? std::size_t{8} * full->capacity : 1;
        }
        open_count_ = 0;
        stream.open = submit(queue_->make_entity_buffer(binding.mask, rows), full);
        if (full == nullptr) {
            stream.next_open = std::exchange(open_streams_, &stream);
        }
    }
    CommandBuffer& buffer = *stream.open;
    if (sink_ticket_ != Ticket::none) {
        buffer.mark_ticket(sink_ticket_);
    }
    if (binding.columns_of != buffer.first_serial) {
        for (std::size_t i = 0; i < shape.types.size(); ++i) {
            const Component& component =
                queue_->registry()[queue_->registry().id_of(*shape.types[i])];
            const auto column = std::ranges::find(buffer.columns, &component, &Column::component);
            binding.columns[i] = column != buffer.columns.end() ? column->data : nullptr;
        }
        binding.columns_of = buffer.first_serial;
    }
    const RowSink sink{binding.columns.data(), &buffer.row_count,
                       make_provisional(buffer.first_serial)};
    latest_ = {&shape, shape.fingerprint, sink, buffer.capacity};
    prefilled_end_ = prefill_length_ = 0;
    if (open_count_ < open_sinks_.size() && find_open_sink(shape) == nullptr) {
        open_sinks_[open_count_++] = latest_;
    }
}

CommandWriter::ShapeBinding& CommandWriter::binding_for(const Shape& shape) {
    if (const auto found = bindings_.find(&shape);
        found != bindings_.end() && found->second.fingerprint == shape.fingerprint) {
        return found->second;
    }
    open_count_ = 0; // One may be of the binding that this replaces.
    const ComponentMask mask = queue_->registry().mask_of(shape.types);
    ShapeBinding binding{shape.fingerprint, mask, &streams_[mask - queue_->registry().local()],
                         PoolVector<std::byte*>(shape.types.size(), queue_->pool()),
                         Serial{provisional_bit}};
    return bindings_.insert_or_assign(&shape, std::move(binding)).first->second;
}

Command& CommandWriter::open_command(const Command& command, const Component& component) {
    Command& placed = place(command, component.size, component.is_tag() ? 1 : component.alignment);
    // Pairs with nothing: publishing the command orders it before any commit that takes that.
    commands_->has_objects.store(true, std::memory_order_relaxed);
    return placed;
}

void CommandWriter::open_command_buffer(std::size_t value_bytes) {
    catch_up();
    const std::size_t usual = std::clamp<std::size_t>(
        8 * command_bytes_, destination_.first_buffer_bytes / 4, full_buffer_bytes);
    const std::size_t bytes = std::max(usual, sizeof(Command) + value_bytes);
    commands_ = submit(queue_->make_command_buffer(bytes), commands_);
    values_offset_ = command_bytes_ = bytes;
}

/// Leaves the buffers that a commit has begun on.
void CommandWriter::catch_up() noexcept {
    if (const Epoch now = queue_->epoch(); now != epoch_) {
        seal_all();
        epoch_ = now;
    }
}

/// Sends a new buffer on its way, and seals the one that it follows, if any.
CommandBuffer* CommandWriter::submit(std::unique_ptr<CommandBuffer> owner,
                                     CommandBuffer* predecessor) {
    CommandBuffer* const buffer = owner.get();
    buffer->writer = this;
    buffer->is_of_frame = destination_.frame_of == queue_.get();
    if (destination_.pass_commands != nullptr) {
        destination_.pass_commands->add(queue_, destination_.tag, std::move(owner));
    } else {
        queue_->post(owner.release(), epoch_, Ticket::none);
    }
    if (predecessor != nullptr) {
        predecessor->seal();
    }
    return buffer;
}

void CommandWriter::seal_all() noexcept {
    latest_.shape = nullptr;
    open_count_ = 0;
    command_bytes_ = 0;
    if (commands_ != nullptr) {
        std::exchange(commands_, nullptr)->seal();
    }
    for (; open_streams_ != nullptr; open_streams_ = open_streams_->next_open) {
        std::exchange(open_streams_->open, nullptr)->seal();
    }
}

/// Runs the user's constructors for a row that the latest writer has opened. That writer is out of
/// reach meanwhile, so that whatever they stage gets another. It comes back only if they neither
/// staged nor threw: its buffers would now be out of order.
template <class Finish>
void ThreadCommands::with_writer_hidden(Finish finish) {
    std::unique_ptr<CommandWriter> writer(std::exchange(latest_, nullptr));
    const std::size_t changes = changes_;
    finish();
    if (changes_ == changes) {
        latest_ = writer.release();
    }
}

const RowSink& ThreadCommands::open_sink(const std::shared_ptr<CommandQueue>& queue,
                                         const Shape& shape) {
    CommandWriter& writer = writer_for(queue);
    if (const RowSink* const sink = writer.ready_sink(*queue, shape)) {
        return *sink;
    }
    writer.prepare(shape);
    return writer.sink();
}

Entity ThreadCommands::stage(const std::shared_ptr<CommandQueue>& queue, const Shape& shape,
                             std::span<const Value> values) {
    const StagedRow row = open_sink(queue, shape).next_row();
    with_writer_hidden([&] {
        construct_row(queue->registry(), shape, values, [&](std::size_t argument) {
            return row.columns[argument] + row.row * shape.types[argument]->size;
        });
        row.publish();
    });
    return row.provisional;
}

void ThreadCommands::stage(const std::shared_ptr<CommandQueue>& queue, const Command& command,
                           const Component& type, Value value) {
    CommandWriter& writer = writer_for(queue);
    std::byte* const place = writer.open_command(command, type).value;
    with_writer_hidden([&] {
        if (place != nullptr) {
            type.build(place, value);
        }
        writer.publish_command();
    });
}

EventBuffer& ThreadCommands::event_buffer_for(std::byte* channel, EventBuffer* (*make)()) {
    EventBuffer* buffer = event_buffers_;
    while (buffer != nullptr && buffer->channel != channel) {
        buffer = buffer->next_of_range;
    }
    if (buffer == nullptr) {
        buffer = make();
        buffer->channel = channel;
        buffer->tag = index(destination_.tag);
        buffer->next_of_range = std::exchange(event_buffers_, buffer);
        destination_.pass_commands->add(buffer);
    }
    return *buffer;
}

void ThreadCommands::close_writers() noexcept {
    while (latest_ != nullptr || others_ != nullptr) { // Destructors of values may stage.
        delete std::exchange(latest_, nullptr);
        delete std::exchange(others_, nullptr);
    }
}

void ThreadCommands::close(const CommandQueue& queue) noexcept {
    ++changes_;
    if (latest_ != nullptr && latest_->writes_to(queue)) {
        delete std::exchange(latest_, nullptr);
    } else if (others_ != nullptr) {
        others_->writers.erase(&queue);
    }
}

void ThreadCommands::seal(const CommandQueue& queue) noexcept {
    if (CommandWriter* const writer = latest_writer(queue)) {
        ++changes_;
        writer->seal_all();
    } else {
        close(queue);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): after closing writers.
CommandWriter& ThreadCommands::writer_for(const std::shared_ptr<CommandQueue>& queue) {
    if (latest_ != nullptr && latest_->writes_to(*queue)) {
        return *latest_;
    }
    if (latest_ != nullptr && latest_->is_sealed()) {
        delete std::exchange(latest_, nullptr); // Which may stage, as pruning may.
        return writer_for(queue);
    }
    if (others_ != nullptr && others_->writers.size() >= others_->size_to_prune) {
        close_stale_writers();
        return writer_for(queue);
    }
    ++changes_;
    if (auto found = others_ != nullptr ? others_->writers.extract(queue.get())
                                        : decltype(others_->writers)::node_type{}) {
        CommandWriter* const previous = std::exchange(latest_, found.mapped().release());
        if (previous != nullptr) { // The node serves again, so that taking turns allocates nothing.
            found.key() = previous->queue();
            found.mapped().reset(previous);
            others_->writers.insert(std::move(found));
        }
    } else {
        set_latest_aside();
        latest_ = new (queue->pool()) CommandWriter(queue, destination_);
    }
    return *latest_;
}

/// The last writer of a dead world may destroy values, whose destructors may stage. So the writers
/// are out of reach meanwhile, and if anything was staged, they are all closed.
void ThreadCommands::close_stale_writers() noexcept {
    std::unique_ptr<OtherWriters> others(std::exchange(others_, nullptr));
    const std::size_t changes = changes_;
    std::erase_if(others->writers, [](const auto& entry) { return entry.second->is_stale(); });
    others->size_to_prune = 8 + 2 * others->writers.size();
    if (changes_ == changes) {
        others_ = others.release();
    }
}

void ThreadCommands::set_latest_aside() {
    if (latest_ == nullptr) {
        return;
    }
    others_ = others_ != nullptr ? others_ : new OtherWriters;
    others_->writers[latest_->queue()].reset(latest_);
    latest_ = nullptr;
}

} // namespace weft::detail
