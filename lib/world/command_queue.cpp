#include "world/command_queue.hpp"

#include "support/utility.hpp"

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

namespace weft::detail {

namespace {

bool is_block(std::size_t bytes, std::size_t alignment) {
    return bytes == BlockPool::block_bytes && alignment == cache_line;
}

} // namespace

BlockPool::~BlockPool() {
    release_spares();
    delete shelf_.load();
}

void BlockPool::release_spares() noexcept {
    height_ = 0;
    if (Shelf* const shelf = shelf_) {
        for (std::atomic<void*>& cell : *shelf) {
            if (cell != nullptr) {
                release(cell.exchange(nullptr), block_bytes, cache_line);
            }
        }
    }
}

void* BlockPool::do_allocate(std::size_t bytes, std::size_t alignment) {
    if (is_block(bytes, alignment)) {
        if (void* const spare = take_spare()) {
            return spare;
        }
        if (shelf_ == nullptr) {
            auto shelf = std::make_unique<Shelf>();
            if (Shelf* none = nullptr; shelf_.compare_exchange_strong(none, shelf.get())) {
                static_cast<void>(shelf.release());
            }
        }
    }
    void* const memory = ::operator new(bytes, std::align_val_t{alignment});
    bytes_ += bytes;
    return memory;
}

void BlockPool::do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) {
    release(is_block(bytes, alignment) ? shelve(memory) : memory, bytes, alignment);
}

void* BlockPool::take_spare() noexcept {
    for (std::size_t height = height_; height > 0;) {
        if (height_.compare_exchange_weak(height, height - 1)) {
            return (*shelf_)[height - 1].exchange(nullptr);
        }
    }
    return nullptr;
}

/// Returns the block that there is no room for, if any.
void* BlockPool::shelve(void* block) noexcept {
    Shelf& shelf = *shelf_;
    for (std::size_t height = height_; height < shelf.size();) {
        if (height_.compare_exchange_weak(height, height + 1)) {
            return shelf[height].exchange(block);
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

namespace {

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

Segment::Segment(const Registry& registry, const ComponentMask& components, std::size_t rows,
                 BlockPool& pool)
    : mask(components), columns(make_columns(registry, components)), registry_(&registry) {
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
}

Segment::Segment(const Registry& registry, std::size_t bytes, BlockPool& pool)
    : registry_(&registry), memory_(pool, bytes, cache_line) {
    commands = typed<Command>(memory_.data());
}

void Segment::drop_rows(std::uint32_t end) noexcept {
    // Row by row, so that the order does not depend on where segments end.
    for (; taken < end; ++taken) {
        if (commands != nullptr && commands[taken].value != nullptr) {
            (*registry_)[commands[taken].component].drop(commands[taken].value);
        }
        for (const Column& column : columns) {
            column.component->drop(column.at(Row{taken}));
        }
    }
}

void Bundle::add(std::unique_ptr<Segment> segment) noexcept {
    segment->next = newest_;
    newest_ = segment.release();
    if (oldest_ == nullptr) {
        oldest_ = newest_;
    }
}

Inbox::~Inbox() {
    receive_held();
    receive();
    while (received_ != nullptr) {
        delete std::exchange(received_, received_->next);
    }
}

std::unique_ptr<Segment> Inbox::make_segment(const ComponentMask& mask, std::size_t rows) {
    auto segment = std::make_unique<Segment>(*registry_, mask, rows, pool_);
    segment->first_serial = Serial{serials_.fetch_add(segment->capacity)};
    return segment;
}

void Inbox::post(Bundle bundle, Epoch epoch, Ticket ticket) noexcept {
    for (Segment* segment = bundle.newest_; segment != nullptr; segment = segment->next) {
        segment->epoch = epoch;
        segment->ticket = ticket;
    }
    Segment*& below = bundle.oldest_->next;
    below = posted_;
    while (!posted_.compare_exchange_weak(below, bundle.newest_)) {
    }
}

void Inbox::receive() noexcept {
    Segment* const newest = posted_.exchange(nullptr);
    if (newest == nullptr) {
        return;
    }
    Segment* reversed = nullptr;
    for (Segment* segment = newest; segment != nullptr;) {
        Segment* const older = std::exchange(segment->next, reversed);
        reversed = std::exchange(segment, older);
    }
    *received_end_ = reversed;
    received_end_ = &newest->next;
}

/// Returns whether this reading differs from the last.
bool Inbox::read_counts(Epoch due) noexcept {
    receive();
    bool changed = false;
    for (Segment* segment = received_; segment != nullptr; segment = segment->next) {
        if (segment->epoch <= due) {
            const std::uint32_t count = segment->published();
            changed |= std::exchange(segment->cut, count) != count;
        }
    }
    return changed;
}

void Inbox::settle_counts() noexcept {
    const Epoch due{epoch_++};
    while (read_counts(due)) {
    }
}

void Inbox::discard() noexcept {
    settle_counts();
    for (Segment* segment = received_; segment != nullptr; segment = segment->next) {
        segment->drop_rows(segment->cut);
    }
    first_kept_ = epoch();
    sweep();
}

std::vector<Segment*> Inbox::cut() {
    settle_counts();
    std::vector<Segment*> segments;
    for (Segment* segment = received_; segment != nullptr; segment = segment->next) {
        if (segment->epoch < first_kept_ && segment->ticket == Ticket::none) {
            segment->drop_rows(segment->cut); // A restore may have given its serials to others.
        } else if (segment->cut > segment->taken) {
            segments.push_back(segment);
        }
    }
    return segments;
}

HeldSerials* Inbox::hold(const Segment& segment) {
    auto* const held = new HeldSerials{segment.first_serial, segment.capacity, false, newly_held_};
    while (!newly_held_.compare_exchange_weak(held->next, held)) {
    }
    return held;
}

void Inbox::receive_held() noexcept {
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

bool Inbox::is_pending(Serial serial) const {
    bool found = false;
    for (const HeldSerials* held = held_; held != nullptr; held = held->next) {
        found |= held->first <= serial && serial < held->first + held->count;
    }
    for (const Segment* segment = received_; segment != nullptr; segment = segment->next) {
        found |= segment->commands == nullptr && segment->first_serial + segment->taken <= serial &&
                 serial < segment->first_serial + segment->published();
    }
    return found;
}

bool Inbox::holds_any(Serial first, std::size_t count, std::span<const Segment* const> ignored) {
    receive_held();
    bool found = false;
    for (const HeldSerials* held = held_; held != nullptr; held = held->next) {
        found |= held->first < first + count && first < held->first + held->count &&
                 std::ranges::count(ignored, held->first, &Segment::first_serial) == 0;
    }
    return found;
}

void Inbox::skip_serials(Serial first) noexcept {
    for (std::uint64_t next = serials_;
         next < index(first) && !serials_.compare_exchange_weak(next, index(first));) {
    }
}

std::vector<const Segment*> Inbox::left_by_frames() {
    receive();
    std::vector<const Segment*> segments;
    for (const Segment* segment = received_; segment != nullptr; segment = segment->next) {
        if (segment->is_of_frame && segment->taken < segment->published()) {
            segments.push_back(segment);
        }
    }
    return segments;
}

void Inbox::sweep() noexcept {
    receive_held(); // First, since a segment is posted before its serials are released.
    receive();
    received_end_ = &received_;
    while (Segment* const segment = *received_end_) {
        if (segment->spent()) {
            *received_end_ = segment->next;
            delete segment;
        } else {
            received_end_ = &segment->next;
        }
    }
}

void Inbox::shrink() noexcept {
    sweep();
    pool_.release_spares();
}

bool Inbox::drop_rows() noexcept {
    receive();
    bool any = false;
    for (Segment* segment = received_; segment != nullptr; segment = segment->next) {
        const std::uint32_t end = segment->published();
        any |= segment->taken < end;
        segment->drop_rows(end);
    }
    return any;
}

} // namespace weft::detail
