#include "world/staging/writer.hpp"

#include <algorithm>

namespace weft::detail {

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

} // namespace weft::detail
