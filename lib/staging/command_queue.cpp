#include "staging/command_queue.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace weft::detail {

namespace {

/// How many rows are sure to fit in a full buffer.
std::size_t rows_per_block(std::span<const Column> columns) {
    std::size_t room = full_buffer_bytes;
    std::size_t row_bytes = 0;
    for (const Column& column : columns) {
        room -= std::min(room, std::max(cache_line, column.component->alignment));
        row_bytes += column.component->size;
    }
    return room / std::max(row_bytes, sizeof(Entity));
}

} // namespace

CommandBuffer::CommandBuffer(const Registry& registry, const ComponentMask& components,
                             std::size_t rows, MemoryPool& pool)
    : rows_asked(rows), mask(components),
      columns(make_columns<PoolAllocator<Column>>(registry, components, pool)),
      registry_(&registry) {
    const std::size_t most = rows_per_block(columns);
    const bool whole_block = rows > most / 4;
    capacity = static_cast<std::uint32_t>(std::max(whole_block ? most : rows, std::size_t{1}));
    if (!columns.empty()) {
        const ColumnLayout layout(columns, capacity, 0);
        const std::size_t bytes = std::max(layout.bytes(), whole_block ? full_buffer_bytes : 0);
        memory_ = Allocation(pool, bytes, layout.alignment());
        layout.place(columns, memory_.data());
    }
    const auto has_destructor = [](const Column& c) { return c.component->destroy != nullptr; };
    if (std::ranges::any_of(columns, has_destructor)) {
        has_objects = true;
    }
}

CommandBuffer::CommandBuffer(const Registry& registry, std::size_t bytes, MemoryPool& pool)
    : columns(pool), registry_(&registry), memory_(pool, bytes, cache_line) {
    commands = typed<Command>(memory_.data());
}

void CommandBuffer::reset() noexcept {
    // These pair with nothing: the buffer is published as a whole.
    row_count.store(0, std::memory_order_relaxed);
    sealed_.store(false, std::memory_order_relaxed);
    marks_.store(0, std::memory_order_relaxed);
    batch.reset();
    is_of_frame = is_local = false;
    next = nullptr;
    taken = cut = 0;
}

void CommandBuffer::mark_ticket(Ticket latest) {
    // Pairs with nothing: only this thread writes it.
    const std::uint32_t count = marks_.load(std::memory_order_relaxed);
    const TicketMark added{published(), static_cast<std::uint32_t>(latest)};
    if (count > 0 && mark(count - 1).ticket == added.ticket) {
        return;
    }
    if (count == 1 && later_marks_.data() == nullptr) {
        later_marks_ =
            Allocation(*release_pool(), capacity * sizeof(TicketMark), alignof(TicketMark));
    }
    mark(count) = added;
    // Pairs with the acquire load in `for_each_due_run`.
    marks_.store(count + 1, std::memory_order_release);
}

void CommandBuffer::for_each_due_run(Ticket latest,
                                     FunctionRef<void(const StagedRun&)> visit) const {
    const auto run = [&](auto own, std::uint32_t first, std::uint32_t end) {
        const std::int64_t age =
            static_cast<std::uint32_t>(latest) - static_cast<std::uint32_t>(own);
        if (first < end) {
            visit({batch ? 1 : -age, first, end - first});
        }
    };
    if (ticket != Ticket::none) {
        return run(ticket, taken, cut);
    }
    if (commands != nullptr) {
        for (std::uint32_t first = taken, end = taken; first < cut; first = end) {
            const std::uint32_t own = commands[first].ticket;
            end = commands[cut - 1].ticket == own ? cut : end;
            while (end < cut && commands[end].ticket == own) {
                ++end;
            }
            run(own, first, end);
        }
        return;
    }
    // Pairs with the release store in `mark_ticket`.
    const std::uint32_t count = marks_.load(std::memory_order_acquire);
    for (std::uint32_t i = 0; i < count; ++i) {
        run(mark(i).ticket, std::max(mark(i).row, taken),
            i + 1 < count ? std::min(mark(i + 1).row, cut) : cut);
    }
}

void CommandBuffer::drop_rows(std::uint32_t end) noexcept {
    if (!has_objects) {
        taken = std::max(taken, end);
    }
    // Row by row, so that the order does not depend on where buffers end.
    for (; taken < end; ++taken) {
        if (commands != nullptr && commands[taken].value != nullptr) {
            commands[taken].type_in(*registry_).drop(commands[taken].value);
        }
        for (const Column& column : columns) {
            column.component->drop(column.at(Row{taken}));
        }
    }
}

CommandQueue::~CommandQueue() {
    delete spare_;
    receive_held();
    receive();
    while (received_ != nullptr) {
        delete std::exchange(received_, received_->next);
    }
}

std::unique_ptr<CommandBuffer> CommandQueue::make_entity_buffer(const ComponentMask& mask,
                                                                std::size_t rows) {
    std::unique_ptr<CommandBuffer> buffer(spare_ != nullptr ? spare_.exchange(nullptr) : nullptr);
    if (buffer == nullptr || buffer->rows_asked != rows || buffer->mask != mask) {
        buffer.reset(); // First, since its memory may serve.
        MemoryPool& own = pool();
        buffer.reset(new (own) CommandBuffer(*registry_, mask, rows, own));
    }
    buffer->first_serial = Serial{serials_.fetch_add(buffer->capacity)};
    return buffer;
}

void CommandQueue::post(CommandBuffer* newest, Epoch epoch, Ticket ticket) noexcept {
    CommandBuffer* oldest = newest;
    for (CommandBuffer* buffer = newest; buffer != nullptr; buffer = buffer->next) {
        buffer->epoch = epoch;
        buffer->ticket = ticket;
        oldest = buffer;
    }
    push_chain(posted_, newest, oldest->next);
}

void CommandQueue::receive() noexcept {
    if (posted_ == nullptr) {
        return;
    }
    CommandBuffer* const newest = posted_.exchange(nullptr);
    CommandBuffer* reversed = nullptr;
    for (CommandBuffer* buffer = newest; buffer != nullptr;) {
        CommandBuffer* const older = std::exchange(buffer->next, reversed);
        reversed = std::exchange(buffer, older);
    }
    *received_end_ = reversed;
    received_end_ = &newest->next;
}

/// Returns whether this reading differs from the last.
bool CommandQueue::read_counts(Epoch due) noexcept {
    receive();
    bool changed = false;
    for (CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        if (buffer->epoch <= due) {
            const std::uint32_t count = buffer->published();
            changed |= std::exchange(buffer->cut, count) != count;
        }
    }
    return changed;
}

void CommandQueue::settle_counts() noexcept {
    const Epoch due{epoch_++};
    while (read_counts(due)) {
    }
}

void CommandQueue::discard() noexcept {
    settle_counts();
    for (CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        buffer->drop_rows(buffer->cut);
    }
    first_kept_ = epoch();
    free_spent();
}

std::size_t CommandQueue::cut() {
    if (empty()) {
        return 0;
    }
    settle_counts();
    receive_held(); // For `for_each_pending`, in the order of `free_spent`.
    receive();
    std::size_t due = 0;
    for (CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        if (buffer->epoch < first_kept_ && buffer->ticket == Ticket::none) {
            buffer->drop_rows(buffer->cut); // A restore may have given its serials to others.
        }
        if (buffer->cut > buffer->taken && due++ == 0) {
            first_due_ = buffer;
        }
    }
    return due;
}

void CommandQueue::list_due(std::pmr::vector<CommandBuffer*>& buffers) const {
    for (CommandBuffer* buffer = first_due_; buffer != nullptr; buffer = buffer->next) {
        if (buffer->cut > buffer->taken) {
            buffers.push_back(buffer);
        }
    }
}

HeldSerials* CommandQueue::hold(const CommandBuffer& buffer) {
    MemoryPool& own = pool();
    auto* const held = new (own) HeldSerials(buffer, own);
    push_chain(newly_held_, held, held->next);
    return held;
}

void CommandQueue::receive_held() noexcept {
    for (HeldSerials* fresh = newly_held_ != nullptr ? newly_held_.exchange(nullptr) : nullptr;
         fresh != nullptr;) {
        HeldSerials* const next = fresh->next;
        fresh->next = held_;
        held_ = fresh;
        fresh = next;
    }
    for (HeldSerials** link = &held_; *link != nullptr;) {
        if ((*link)->released) {
            delete std::exchange(*link, (*link)->next);
        } else {
            link = &(*link)->next;
        }
    }
}

void CommandQueue::for_each_pending(FunctionRef<void(Serial, Serial)> visit) const {
    for (const HeldSerials* held = held_; held != nullptr; held = held->next) {
        visit(held->first, held->first + held->count);
    }
    for (const CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        if (const std::uint32_t end = buffer->published();
            buffer->commands == nullptr && buffer->taken < end) {
            visit(buffer->first_serial + buffer->taken, buffer->first_serial + end);
        }
    }
}

bool CommandQueue::holds_any(Serial first, std::size_t count,
                             std::span<const CommandBuffer* const> ignored) {
    receive_held();
    bool found = false;
    for (const HeldSerials* held = held_; held != nullptr; held = held->next) {
        found |= held->first < first + count && first < held->first + held->count &&
                 std::ranges::count(ignored, held->first, &CommandBuffer::first_serial) == 0;
    }
    return found;
}

void CommandQueue::skip_serials(Serial first) noexcept {
    for (std::uint64_t next = serials_;
         next < index(first) && !serials_.compare_exchange_weak(next, index(first));) {
    }
}

bool CommandQueue::has_any_untaken(bool only_of_frames) {
    receive();
    for (const CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        if ((buffer->is_of_frame || !only_of_frames) && buffer->taken < buffer->published()) {
            return true;
        }
    }
    return false;
}

void CommandQueue::free_spent() noexcept {
    receive_held(); // First, since a buffer is posted before its serials are released.
    receive();
    received_end_ = &received_;
    while (CommandBuffer* const buffer = *received_end_) {
        if (!buffer->spent()) {
            received_end_ = &buffer->next;
            continue;
        }
        *received_end_ = buffer->next;
        if (buffer->commands == nullptr && spare_ == nullptr) {
            buffer->reset();
            // Pairs with the exchange in `make_entity_buffer`. Only a commit stores a buffer here.
            spare_.store(buffer, std::memory_order_release);
        } else {
            delete buffer;
        }
    }
}

void CommandQueue::shrink() noexcept {
    ++epoch_; // So that writers let go of their buffers.
    free_spent();
    delete spare_.exchange(nullptr);
    pools_.release_spares();
}

bool CommandQueue::drop_rows() noexcept {
    receive();
    bool any = false;
    for (CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        const std::uint32_t end = buffer->published();
        any |= buffer->taken < end;
        buffer->drop_rows(end);
    }
    return any;
}

} // namespace weft::detail
