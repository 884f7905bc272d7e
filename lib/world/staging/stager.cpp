#include "world/staging/stager.hpp"

#include "storage/construction.hpp"

#include <algorithm>

namespace weft::detail {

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
