#include "world/command_queue.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace weft::detail {

namespace {

bool is_block(std::size_t bytes, std::size_t alignment) {
    return bytes == BlockPool::block_bytes && alignment == cache_line;
}

/// How many rows are sure to fit in one of the pool's blocks.
std::size_t rows_per_block(std::span<const Column> columns) {
    std::size_t room = BlockPool::block_bytes;
    std::size_t row_bytes = 0;
    for (const Column& column : columns) {
        room -= std::min(room, std::max(cache_line, column.component->alignment));
        row_bytes += column.component->size;
    }
    return room / std::max(row_bytes, sizeof(Entity));
}

} // namespace

BlockPool::~BlockPool() {
    release_spares();
    for (const Page* page : pages_) {
        delete page;
    }
}

void BlockPool::release_spares() noexcept {
    height_ = 0;
    for (std::size_t i = 0; i < pages_.size() && pages_[i] != nullptr; ++i) {
        for (std::atomic<void*>& cell : *pages_[i]) {
            release(cell.exchange(nullptr), block_bytes, cache_line);
        }
    }
}

void* BlockPool::do_allocate(std::size_t bytes, std::size_t alignment) {
    if (void* const spare = is_block(bytes, alignment) ? take_spare() : nullptr) {
        return spare;
    }
    void* const memory = ::operator new(bytes, std::align_val_t{alignment});
    bytes_ += bytes;
    return memory;
}

void BlockPool::do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) {
    release(is_block(bytes, alignment) ? keep_spare(memory) : memory, bytes, alignment);
}

void* BlockPool::take_spare() noexcept {
    for (std::size_t height = height_; height > 0;) {
        if (height_.compare_exchange_weak(height, height - 1)) {
            return (*pages_[(height - 1) / page_cells])[(height - 1) % page_cells].exchange(
                nullptr);
        }
    }
    return nullptr;
}

/// Returns the block that there is no room for, if any.
void* BlockPool::keep_spare(void* block) noexcept {
    for (std::size_t height = height_; height < pages_.size() * page_cells;) {
        std::atomic<Page*>& page = pages_[height / page_cells];
        if (page == nullptr) {
            std::unique_ptr<Page> made(new (std::nothrow) Page{});
            if (made == nullptr) {
                break;
            }
            if (Page* none = nullptr; page.compare_exchange_strong(none, made.get())) {
                static_cast<void>(made.release());
                bytes_ += sizeof(Page);
            }
        }
        if (height_.compare_exchange_weak(height, height + 1)) {
            return (*page)[height % page_cells].exchange(block);
        }
    }
    return block;
}

void BlockPool::release(void* memory, std::size_t bytes, std::size_t alignment) noexcept {
    if (memory != nullptr) {
        ::operator delete(memory, std::align_val_t{alignment});
        bytes_ -= bytes;
    }
}

CommandBuffer::CommandBuffer(const Registry& registry, const ComponentMask& components,
                             std::size_t rows, BlockPool& pool)
    : mask(components), columns(make_columns(registry, components)), registry_(&registry),
      pool_(&pool) {
    const std::size_t most = rows_per_block(columns);
    const bool whole_block = rows > most / 4;
    capacity = static_cast<std::uint32_t>(std::max(whole_block ? most : rows, std::size_t{1}));
    if (!columns.empty()) {
        const ColumnLayout layout(columns, capacity, 0);
        const std::size_t bytes =
            std::max(layout.bytes(), whole_block ? BlockPool::block_bytes : 0);
        memory_ = Allocation(pool, bytes, layout.alignment());
        layout.place(columns, memory_.data());
    }
    pool.count_bytes(overhead());
}

CommandBuffer::CommandBuffer(const Registry& registry, std::size_t bytes, BlockPool& pool)
    : registry_(&registry), pool_(&pool), memory_(pool, bytes, cache_line) {
    pool.count_bytes(overhead());
    commands = typed<Command>(memory_.data());
}

void CommandBuffer::drop_rows(std::uint32_t end) noexcept {
    // Row by row, so that the order does not depend on where buffers end.
    for (; taken < end; ++taken) {
        if (commands != nullptr && commands[taken].value != nullptr) {
            (*registry_)[commands[taken].component].drop(commands[taken].value);
        }
        for (const Column& column : columns) {
            column.component->drop(column.at(Row{taken}));
        }
    }
}

CommandQueue::~CommandQueue() {
    receive_held();
    receive();
    while (received_ != nullptr) {
        delete std::exchange(received_, received_->next);
    }
}

std::unique_ptr<CommandBuffer> CommandQueue::make_entity_buffer(const ComponentMask& mask,
                                                                std::size_t rows) {
    auto buffer = std::make_unique<CommandBuffer>(*registry_, mask, rows, pool_);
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
    CommandBuffer* const newest = posted_.exchange(nullptr);
    if (newest == nullptr) {
        return;
    }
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

std::vector<CommandBuffer*> CommandQueue::cut() {
    settle_counts();
    std::vector<CommandBuffer*> buffers;
    for (CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        if (buffer->epoch < first_kept_ && buffer->ticket == Ticket::none) {
            buffer->drop_rows(buffer->cut); // A restore may have given its serials to others.
        } else if (buffer->cut > buffer->taken) {
            buffers.push_back(buffer);
        }
    }
    return buffers;
}

HeldSerials* CommandQueue::hold(const CommandBuffer& buffer) {
    auto* const held = new HeldSerials{buffer.first_serial, buffer.capacity};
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

bool CommandQueue::is_pending(Serial serial) const {
    bool found = false;
    for (const HeldSerials* held = held_; held != nullptr; held = held->next) {
        found |= held->first <= serial && serial < held->first + held->count;
    }
    for (const CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        found |= buffer->commands == nullptr && buffer->first_serial + buffer->taken <= serial &&
                 serial < buffer->first_serial + buffer->published();
    }
    return found;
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

std::vector<const CommandBuffer*> CommandQueue::left_by_frames() {
    receive();
    std::vector<const CommandBuffer*> buffers;
    for (const CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
        if (buffer->is_of_frame && buffer->taken < buffer->published()) {
            buffers.push_back(buffer);
        }
    }
    return buffers;
}

void CommandQueue::free_spent() noexcept {
    receive_held(); // First, since a buffer is posted before its serials are released.
    receive();
    received_end_ = &received_;
    while (CommandBuffer* const buffer = *received_end_) {
        if (buffer->spent()) {
            *received_end_ = buffer->next;
            delete buffer;
        } else {
            received_end_ = &buffer->next;
        }
    }
}

void CommandQueue::shrink() noexcept {
    ++epoch_; // So that writers let go of their buffers.
    free_spent();
    pool_.release_spares();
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
