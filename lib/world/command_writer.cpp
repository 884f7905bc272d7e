#include "world/command_writer.hpp"

#include "storage/table.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail {

struct Outbox::Letter {
    std::shared_ptr<Inbox> inbox; // Before the segment, whose memory it owns.
    std::unique_ptr<Segment> segment;
    OrderTag tag;
    Letter* next = nullptr;
    HeldSerials* held = nullptr; ///< Null for commands.

    ~Letter() {
        if (held != nullptr) {
            held->released = true;
        }
    }
};

void Outbox::add(const std::shared_ptr<Inbox>& inbox, OrderTag tag,
                 std::unique_ptr<Segment> segment) {
    std::unique_ptr<Letter> letter(new Letter{inbox, std::move(segment), tag});
    if (letter->segment->commands == nullptr) {
        letter->held = inbox->hold(*letter->segment);
    }
    push(letter.release());
}

std::vector<const Segment*> Outbox::segments_for(const Inbox& inbox) const {
    std::vector<const Segment*> segments;
    for (const Letter* letter = letters_; letter != nullptr; letter = letter->next) {
        if (letter->inbox.get() == &inbox) {
            segments.push_back(letter->segment.get());
        }
    }
    std::ranges::reverse(segments);
    return segments;
}

void Outbox::push(Letter* letter) noexcept {
    letter->next = letters_;
    while (!letters_.compare_exchange_weak(letter->next, letter)) {
    }
}

void Outbox::add(Parcel* parcel) noexcept {
    parcel->next_of_pass = parcels_;
    while (!parcels_.compare_exchange_weak(parcel->next_of_pass, parcel)) {
    }
}

void Outbox::deliver_parcels(const Core& core) {
    std::vector<Parcel*> all;
    for (Parcel* parcel = parcels_; parcel != nullptr; parcel = parcel->next_of_pass) {
        all.push_back(parcel);
    }
    std::ranges::reverse(all);
    std::ranges::stable_sort(all, {},
                             [](const Parcel* p) { return std::pair(p->channel, p->tag); });
    try {
        for (auto begin = all.begin(); begin != all.end();) {
            const auto end =
                std::ranges::upper_bound(begin, all.end(), (*begin)->channel, {}, &Parcel::channel);
            (*begin)->append({begin, end});
            begin = end;
        }
    } catch (...) {
        std::ranges::for_each(all, &Parcel::take_back);
        throw;
    }
    for (Parcel* parcel : all) {
        parcel->confirm(core);
    }
    drop_parcels();
}

/// By tag, then oldest first. A merge sort in place, since a failed pass may have no memory left.
// NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the length.
Outbox::Letter* Outbox::sorted(Letter* newest_first) noexcept {
    if (newest_first == nullptr || newest_first->next == nullptr) {
        return newest_first;
    }
    Letter* middle = newest_first;
    for (const Letter* scout = middle->next; scout != nullptr && scout->next != nullptr;
         scout = scout->next->next) {
        middle = middle->next;
    }
    Letter* older = sorted(std::exchange(middle->next, nullptr));
    Letter* newer = sorted(newest_first);

    Letter* merged = nullptr;
    Letter** end = &merged;
    while (older != nullptr && newer != nullptr) {
        Letter*& first = newer->tag < older->tag ? newer : older;
        *end = std::exchange(first, first->next);
        end = &(*end)->next;
    }
    *end = older != nullptr ? older : newer;
    return merged;
}

void Outbox::post_after(Stager& caller) noexcept {
    if (empty()) {
        return;
    }
    if (const Destination to = caller.destination(); to.outbox != nullptr) {
        caller.close_all();
        forward(*to.outbox, to.tag);
    } else {
        post(&caller);
    }
}

void Outbox::post_only(const Inbox& inbox, Stager& caller) noexcept {
    Outbox chosen;
    for (Letter* letters = sorted(letters_.exchange(nullptr)); letters != nullptr;) {
        Outbox& to = letters->inbox.get() == &inbox ? chosen : *this;
        to.push(std::exchange(letters, letters->next));
    }
    chosen.post(&caller);
}

void Outbox::forward(Outbox& other, OrderTag tag) noexcept {
    for (Letter* letters = empty() ? nullptr : sorted(letters_.exchange(nullptr));
         letters != nullptr;) {
        letters->tag = tag;
        other.push(std::exchange(letters, letters->next));
    }
}

void Outbox::label(std::optional<BatchNumber> batch, const Inbox* frame_of) noexcept {
    for (const Letter* letter = letters_; letter != nullptr; letter = letter->next) {
        letter->segment->batch = batch;
        letter->segment->is_of_frame = letter->inbox.get() == frame_of;
    }
}

void Outbox::post(Stager* caller) noexcept {
    for (Letter* letters = sorted(letters_.exchange(nullptr)); letters != nullptr;) {
        const std::shared_ptr<Inbox> inbox = letters->inbox;
        Bundle bundle;
        Letter* posted = nullptr;
        for (Letter** link = &letters; *link != nullptr;) {
            if ((*link)->inbox == inbox) {
                Letter* const letter = std::exchange(*link, (*link)->next);
                bundle.add(std::move(letter->segment));
                letter->next = std::exchange(posted, letter);
            } else {
                link = &(*link)->next;
            }
        }
        if (caller != nullptr) {
            caller->close(*inbox);
        }
        inbox->post(bundle, inbox->epoch(), inbox->new_ticket());
        while (posted != nullptr) {
            delete std::exchange(posted, posted->next);
        }
    }
}

void Outbox::drop() noexcept {
    for (Letter* letters = sorted(letters_.exchange(nullptr)); letters != nullptr;) {
        delete std::exchange(letters, letters->next);
    }
}

namespace {

/// A commit frees segments on one thread, so there should be few; but most stay nearly empty.
std::size_t first_capacity(const Shape& shape) {
    std::size_t row_bytes = 1;
    for (const ComponentType* type : shape.types) {
        row_bytes += type->size;
    }
    return std::clamp<std::size_t>(4096 / row_bytes, 16, 64);
}

} // namespace

Writer::Writer(std::shared_ptr<Inbox> inbox, Destination destination)
    : epoch_(inbox->epoch()), inbox_(std::move(inbox)), destination_(destination) {}

void Writer::prepare(const Shape& shape) {
    shape_ = nullptr;
    catch_up();
    Route& route = route_for(shape);
    Stream& stream = *route.stream;
    if (stream.open == nullptr || stream.open->published() == stream.open->capacity) {
        const std::size_t rows =
            stream.next_capacity > 0 ? stream.next_capacity : first_capacity(shape);
        stream.open = enlist(inbox_->make_segment(route.mask, rows), stream.open);
        stream.next_capacity = std::size_t{8} * stream.open->capacity;
    }
    Segment& segment = *stream.open;
    if (route.columns_of != segment.first_serial) {
        for (std::size_t i = 0; i < shape.types.size(); ++i) {
            const ComponentId id = inbox_->registry().id_of(*shape.types[i]);
            const auto column =
                std::find_if(segment.columns.begin(), segment.columns.end(),
                             [&](const Column& c) { return c.component->id == id; });
            route.columns[i] = column != segment.columns.end() ? column->data : nullptr;
        }
        route.columns_of = segment.first_serial;
    }
    sink_ = {route.columns.data(), &segment.row_count, make_provisional(segment.first_serial)};
    capacity_ = segment.capacity;
    shape_ = &shape;
    fingerprint_ = shape.fingerprint;
}

Writer::Route& Writer::route_for(const Shape& shape) {
    if (const auto found = routes_.find(&shape);
        found != routes_.end() && found->second.fingerprint == shape.fingerprint) {
        return found->second;
    }
    const ComponentMask mask = inbox_->registry().mask_of(shape.types);
    Route route{shape.fingerprint, mask, &streams_[mask],
                std::vector<std::byte*>(shape.types.size()), Serial{provisional_bit}};
    return routes_.insert_or_assign(&shape, std::move(route)).first->second;
}

Command& Writer::open_command(const Command& command, const Component* component) {
    catch_up();
    const std::size_t size = component != nullptr ? component->size : 0;
    const std::size_t alignment = size > 0 ? component->alignment : 1;
    std::byte* value = place_for_value(size, alignment);
    if (value == nullptr) {
        const std::size_t usual =
            std::clamp<std::size_t>(8 * command_bytes_, 1024, BlockPool::block_bytes);
        const std::size_t bytes = std::max(usual, sizeof(Command) + size + alignment);
        commands_ = enlist(inbox_->make_command_segment(bytes), commands_);
        values_offset_ = command_bytes_ = bytes;
        value = place_for_value(size, alignment);
    }
    values_offset_ = static_cast<std::size_t>(value - bytes_of(*commands_->commands));
    auto* const placed = ::new (commands_->commands + commands_->published()) Command(command);
    if (destination_.outbox == nullptr) {
        ticket_ = inbox_->renew_ticket(ticket_);
        placed->ticket = static_cast<std::uint32_t>(ticket_);
    }
    placed->value = size > 0 ? value : nullptr;
    return *placed;
}

void Writer::publish_command() const {
    StagedRow{nullptr, &commands_->row_count, commands_->published(), {}}.publish();
}

/// Null unless there is room for both the value and another command.
std::byte* Writer::place_for_value(std::size_t size, std::size_t alignment) const {
    if (commands_ == nullptr) {
        return nullptr;
    }
    const std::size_t commands_end = (commands_->published() + std::size_t{1}) * sizeof(Command);
    if (commands_end + size + alignment - 1 > values_offset_) {
        return nullptr;
    }
    std::byte* const highest = bytes_of(*commands_->commands) + values_offset_ - size;
    return highest - (reinterpret_cast<std::uintptr_t>(highest) & (alignment - 1));
}

/// Leaves the segments that a commit has begun on.
void Writer::catch_up() noexcept {
    if (const Epoch now = inbox_->epoch(); now != epoch_) {
        seal_all();
        epoch_ = now;
    }
}

/// Sends a new segment on its way, and seals the one that it follows, if any.
Segment* Writer::enlist(std::unique_ptr<Segment> owner, Segment* predecessor) {
    Segment* const segment = owner.get();
    segment->is_of_frame = destination_.frame_of == inbox_.get();
    if (destination_.outbox != nullptr) {
        destination_.outbox->add(inbox_, destination_.tag, std::move(owner));
    } else {
        Bundle bundle;
        bundle.add(std::move(owner));
        inbox_->post(bundle, epoch_, Ticket::none);
    }
    if (predecessor != nullptr) {
        predecessor->seal();
    }
    return segment;
}

void Writer::seal_all() noexcept {
    shape_ = nullptr;
    command_bytes_ = 0;
    if (commands_ != nullptr) {
        std::exchange(commands_, nullptr)->seal();
    }
    for (auto& [mask, stream] : streams_) {
        if (stream.open != nullptr) {
            stream.open->seal();
        }
        stream = {};
    }
}

/// Runs the user's constructors for a row that the latest writer has opened. That writer is out of
/// reach meanwhile, so that whatever they stage gets another. It comes back only if they neither
/// staged nor threw: its segments would now be out of order.
template <class Finish>
void Stager::with_writer_aside(Finish finish) {
    std::unique_ptr<Writer> writer = take(0);
    const std::size_t changes = changes_;
    finish();
    if (changes_ == changes) {
        put_first(std::move(writer));
    }
}

const RowSink& Stager::open_sink(const std::shared_ptr<Inbox>& inbox, const Shape& shape) {
    Writer& writer = writer_for(inbox);
    if (!writer.ready_for(*inbox, shape)) {
        writer.prepare(shape);
    }
    return writer.sink();
}

Entity Stager::stage(const std::shared_ptr<Inbox>& inbox, const Shape& shape,
                     std::span<const Value> values) {
    const StagedRow row = open_sink(inbox, shape).next_row();
    with_writer_aside([&] {
        construct_row(inbox->registry(), shape, values, Row{row.row},
                      [&](std::size_t argument) { return row.columns[argument]; });
        row.publish();
    });
    return row.provisional;
}

void Stager::stage(const std::shared_ptr<Inbox>& inbox, const Command& command) {
    Writer& writer = writer_for(inbox);
    writer.open_command(command, nullptr);
    writer.publish_command();
}

void Stager::stage_attach(const std::shared_ptr<Inbox>& inbox, Entity target,
                          const Component& component, Value value) {
    Writer& writer = writer_for(inbox);
    const Command& command = writer.open_command(
        {.kind = Command::Kind::attach, .component = component.id, .target = target}, &component);
    with_writer_aside([&] {
        if (command.value != nullptr) {
            value.construct(command.value, value.source);
        }
        writer.publish_command();
    });
}

Parcel& Stager::parcel_for(std::byte* channel, Parcel* (*make)()) {
    Parcel* parcel = parcels_;
    while (parcel != nullptr && parcel->channel != channel) {
        parcel = parcel->next_of_range;
    }
    if (parcel == nullptr) {
        parcel = make();
        parcel->channel = channel;
        parcel->tag = index(destination_.tag);
        parcel->next_of_range = std::exchange(parcels_, parcel);
        destination_.outbox->add(parcel);
    }
    return *parcel;
}

void Stager::close(const Inbox& inbox) noexcept {
    ++changes_;
    if (const std::size_t place = place_of(inbox); place < writers_.size()) {
        take(place).reset();
    }
}

Writer& Stager::writer_for(const std::shared_ptr<Inbox>& inbox) {
    if (const std::size_t place = place_of(*inbox); place == writers_.size()) {
        put_first(std::make_unique<Writer>(inbox, destination_));
    } else if (place > 0) {
        put_first(take(place));
    }
    return *writers_[0];
}

std::size_t Stager::place_of(const Inbox& inbox) const {
    const auto* const found = std::find_if(writers_.begin(), writers_.end(), [&](const Writer* w) {
        return w != nullptr && w->writes_to(inbox);
    });
    return static_cast<std::size_t>(found - writers_.begin());
}

std::unique_ptr<Writer> Stager::take(std::size_t place) noexcept {
    std::unique_ptr<Writer> writer(writers_[place]);
    std::copy(writers_.begin() + place + 1, writers_.end(), writers_.begin() + place);
    writers_.back() = nullptr;
    return writer;
}

void Stager::put_first(std::unique_ptr<Writer> writer) noexcept {
    ++changes_;
    const std::unique_ptr<Writer> evicted(writers_.back());
    std::copy_backward(writers_.begin(), writers_.end() - 1, writers_.end());
    writers_[0] = writer.release();
}

} // namespace weft::detail
