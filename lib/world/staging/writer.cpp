#include "world/staging/writer.hpp"

#include <algorithm>

namespace weft::detail {

Writer::Writer(std::shared_ptr<Inbox> inbox, Destination destination)
    : epoch_(inbox->epoch()), inbox_(std::move(inbox)), destination_(destination) {}

void Writer::prepare(const Shape& shape) {
    shape_ = nullptr;
    if (const Epoch now = inbox_->epoch(); now != epoch_) {
        seal_all();
        epoch_ = now;
    }
    Route& route = route_for(shape);
    Stream& stream = *route.stream;
    if (stream.open == nullptr || stream.open->published() == stream.open->capacity) {
        open_segment(stream, route.mask);
    }
    segment_ = stream.open;
    if (route.columns_of != segment_->first_serial) {
        for (std::size_t i = 0; i < shape.types.size(); ++i) {
            const ComponentId id = inbox_->registry().id_of(*shape.types[i]);
            const auto column =
                std::find_if(segment_->columns.begin(), segment_->columns.end(),
                             [&](const Column& c) { return c.component->id == id; });
            route.columns[i] = column != segment_->columns.end() ? column->data : nullptr;
        }
        route.columns_of = segment_->first_serial;
    }
    columns_ = route.columns.data();
    shape_ = &shape;
}

Writer::Route& Writer::route_for(const Shape& shape) {
    if (const auto found = routes_.find(&shape); found != routes_.end()) {
        return found->second;
    }
    const ComponentMask mask = inbox_->registry().mask_of(shape.types);
    Route route{mask, &streams_[mask], std::vector<std::byte*>(shape.types.size()),
                Serial{provisional_bit}};
    return routes_.emplace(&shape, std::move(route)).first->second;
}

void Writer::open_segment(Stream& stream, const ComponentMask& mask) {
    std::unique_ptr<Segment> owner = inbox_->make_segment(mask, stream.next_capacity);
    Segment* const segment = owner.get();
    if (destination_.outbox != nullptr) {
        destination_.outbox->add(inbox_, destination_.tag, std::move(owner));
    } else {
        Bundle bundle;
        bundle.add(std::move(owner));
        inbox_->post(bundle, epoch_);
    }
    if (stream.open != nullptr) {
        stream.open->seal();
    }
    stream = {segment, std::size_t{8} * segment->capacity};
}

void Writer::seal_all() noexcept {
    for (auto& [mask, stream] : streams_) {
        if (stream.open != nullptr) {
            stream.open->seal();
        }
        stream = {};
    }
}

} // namespace weft::detail
