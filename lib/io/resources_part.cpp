// The resources, with the places of the steps in those that are channels.

#include "io/state_parts.hpp"

namespace weft::detail {
namespace {

/// While it lasts, each channel shows the messages that a copy of the world holds.
class ShownChannels : NonCopyable {
public:
    explicit ShownChannels(Channels& channels) : channels_(&channels) {}
    ~ShownChannels() { channels_->show_as_before(); }

    [[nodiscard]] StoredChannel show(ChannelLog& channel, ChannelLog::Extent extent) const {
        StoredChannel stored = channels_->show_stored(channel, extent);
        stored.name = channel.resource().stored_name;
        return stored;
    }

private:
    Channels* channels_;
};

bool is_transient(const ChannelLog& channel) {
    return channel.resource().codec.mode == StorageMode::transient;
}

void require_all_read(Core& core, ChannelLog& channel, const char* call) {
    if (const std::uint64_t unread = channel.total() - core.channels.first_unread(channel);
        unread > 0) {
        throw Error(std::string("weft: ") + call + " would lose " + std::to_string(unread) +
                    " unread messages of " + channel.resource().name +
                    ", which is transient; register it without that storage mode");
    }
}

/// Calls `visit(IndexStamp&, number)` for the Grids and GroupBys that are transient.
template <class Visit>
void for_each_transient_index(const Core& core, Visit visit) {
    for (std::size_t number = 0; const ResourceSource& source : core.description.resources) {
        if (source.stamp_of != nullptr && source.codec.mode == StorageMode::transient) {
            visit(source.stamp_of(core.resources.value(core.resources.id_of(*source.type))),
                  number++);
        }
    }
}

/// Throws Error, with no prefix, if the Builder's only value has gone into a world.
Values builders_value(const Component& type, const ResourceSource& source) {
    const ResourceSource::Value fresh = source.make(*source.original);
    if (fresh == nullptr) {
        throw Error("it lacks the resource '" + type.stored_name +
                    "', and the Builder's value was moved into the world; "
                    "give the Builder a value that it can copy, or none");
    }
    const ComponentType& movable = type.movable();
    Values value(movable, 1);
    value.build([&](std::byte* place, std::size_t /*i*/) {
        if (auto* const from = static_cast<std::byte*>(fresh.get()); movable.move != nullptr) {
            movable.move(place, from);
        } else {
            std::memcpy(place, from, type.size);
        }
    });
    return value;
}

} // namespace

std::size_t ResourcesPart::take(Core& core, CopyList& copies, WriteContext& context) {
    const ShownChannels shown(core.channels);
    channels.clear();
    values.resize(core.resources.types()->size());
    std::size_t bytes = 0;
    for (const Component& type : core.resources.types()->all()) {
        Bytes& stored = values[index(type.id)];
        stored.resize(is_copied(type) ? type.size : 0);
        copies.add(stored.data(), core.stored_resource(type.id), stored.size());

        if (ChannelLog* const channel = type.is_local() ? nullptr : core.channels.find(type.id)) {
            const ChannelType& kind = channel->type();
            if (is_transient(*channel) && kind.item_bytes == 0) {
                require_all_read(core, *channel, "snapshot");
            }
            channels.push_back(shown.show(*channel, ChannelLog::Extent::all));
            if (is_transient(*channel) && kind.item_bytes > 0) {
                const ChannelWindow& window = channel->window();
                const std::byte* const items = kind.items(channel->value());
                stored.assign(items + (window.begin - window.first_kept) * kind.item_bytes,
                              items + (channel->total() - window.first_kept) * kind.item_bytes);
                bytes += stored.size();
            }
        }
        if (is_encoded_in_snapshots(type)) {
            encode_values(type, {core.stored_resource(type.id), 1}, context, stored);
            bytes += stored.size();
        }
    }
    builds.clear();
    for_each_transient_index(core, [&](const IndexStamp& stamp, std::size_t) {
        builds.push_back(current_build(stamp));
    });
    return bytes;
}

void ResourcesPart::encode(Core& core, Encoding& encoding) {
    const bool is_file = encoding.purpose() == Encoding::For::file;
    const bool has_frame_clock = encoding.purpose() != Encoding::For::hash_without_frame_clock;
    std::vector<const Component*> kept;
    for (const Component& type : core.resources.types()->all()) {
        require_storable(*core.resources.types(), type, encoding.call());
        if (type.has_stored_values()) {
            kept.push_back(&type);
        }
    }
    for (ChannelLog& channel : core.channels.all()) {
        if (is_file && is_transient(channel)) {
            require_all_read(core, channel, encoding.call());
        }
    }
    sort_by_name(kept, encoding.call());

    const ShownChannels shown(core.channels);
    for (const Component* type : kept) {
        if (ChannelLog* const channel = core.channels.find(type->id)) {
            StoredChannel& places = encoding.manifest().channels.emplace_back(
                shown.show(*channel, is_file           ? ChannelLog::Extent::all
                                     : has_frame_clock ? ChannelLog::Extent::hashed
                                                       : ChannelLog::Extent::simulation));
            if (!is_file) { // To a hash, a reader that has seen all is as good as none.
                std::erase_if(places.readers,
                              [](const auto& reader) { return reader.unread == 0; });
                std::ranges::for_each(places.readers, [](auto& reader) { reader.patience = 0; });
            }
        }
        static constexpr Time no_time;
        const bool is_left_out =
            !has_frame_clock && core.resources.value(type->id) == bytes_of(*core.time);
        std::byte* const value = is_left_out ? bytes_of(no_time) : core.stored_resource(type->id);
        const bool is_ready = type->codec.mode == StorageMode::plain && type->value_mask.empty() &&
                              type->references.empty();
        const Section section = is_ready ? Encoding::borrow(std::span(value, type->size))
                                         : encoding.encode(*type, {value, 1});
        encoding.manifest().resources.push_back({stored_type(*type), section});
    }
}

std::optional<Difference> ResourcesPart::compare(const WorldCopy& a, const WorldCopy& b,
                                                 Aspect aspect) {
    if (aspect == Aspect::values) {
        return compare_values({}, a.resources(), b.resources());
    }
    const auto [first, second] =
        std::ranges::mismatch(a.manifest().channels, b.manifest().channels);
    if (first == a.manifest().channels.end()) {
        return std::nullopt;
    }
    return Difference{{}, first->name, "the steps have read other messages of " + first->name};
}

ResourcesPart::Change::Change(Restoring& restoring, const ResourcesPart& saved)
    : builds(restoring.is_own_snapshot ? std::span(saved.builds)
                                       : std::span<const IndexStamp::Build>()) {
    const Resources& live = restoring.core.resources;
    auto places = saved.channels.begin();
    for (const Component& type : live.types()->all()) {
        const Bytes& stored = saved.values[index(type.id)];
        ChannelLog* const channel =
            type.is_local() ? nullptr : restoring.core.channels.find(type.id);
        if (channel != nullptr) {
            add_channel(restoring.core, *channel, &*places++, stored);
        } else if (!type.is_stored()) {
            // A scratch world does not bind the transient channels, which are its lender's.
            const bool is_channel =
                restoring.core.description.resources[index(type.id)].channel != nullptr;
            places += is_channel && !type.is_local() ? 1 : 0;
            continue;
        }
        if (is_encoded_in_snapshots(type)) {
            values.emplace_back(live.value(type.id),
                                Decoder(type).decode(stored, 1, restoring.context));
        } else if (channel == nullptr) {
            copies.add_all(live.value(type.id), stored);
        }
    }
}

ResourcesPart::Change::Change(Restoring& restoring, Decoding& decoded) {
    Core& core = restoring.core;
    ComponentMask loaded;
    for (auto& [id, value] : decoded.resources) {
        loaded.add(id);
        values.emplace_back(core.resources.value(id), std::move(value));
    }
    for (const ResourceSource& source : core.description.resources) {
        const Component& type = (*core.resources.types())[core.resources.id_of(*source.type)];
        if (!loaded.has(type.id) && type.has_stored_values()) {
            values.emplace_back(core.resources.value(type.id), builders_value(type, source));
        }
    }
    const std::vector<StoredChannel>& stored = decoded.manifest.channels;
    for (ChannelLog& channel : core.channels.all()) {
        if (const Component& type = channel.resource(); !type.is_local()) {
            const auto places = std::ranges::find(stored, type.stored_name, &StoredChannel::name);
            add_channel(core, channel,
                        places != stored.end() && loaded.has(type.id) ? &*places : nullptr, {});
        }
    }
}

void ResourcesPart::Change::add_channel(Core& core, ChannelLog& channel,
                                        const StoredChannel* places,
                                        std::span<const std::byte> items) {
    if (const std::size_t size = channel.type().item_bytes; is_transient(channel) && size > 0) {
        channel.type().reserve(channel.value(), items.size() / size);
    }
    channels.push_back({&channel, places, items,
                        places != nullptr ? core.channels.reserve(channel, *places) : Readers()});
}

void ResourcesPart::Change::apply(Core& core) noexcept {
    copies.run(core.workers);
    for (auto& [old, value] : values) {
        value.replace(old);
    }
    for (const auto& [channel, places, items, readers] : channels) {
        if (!channel->resource().has_stored_values()) {
            channel->type().assign(channel->value(), items);
        }
        core.channels.restore(*channel, places);
    }
    for_each_transient_index(core, [&](IndexStamp& stamp, std::size_t number) {
        expect_build(stamp, number < builds.size() ? builds[number] : IndexStamp::Build::unknown);
    });
    for (const Component& type : core.resources.types()->all()) {
        core.resources.writes(type.id).note();
    }
}

} // namespace weft::detail
