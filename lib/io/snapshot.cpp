#include "io/rewind.hpp"
#include "io/values.hpp"
#include "platform/platform.hpp"

#include <weft/io/snapshot.hpp>

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

namespace weft {

using namespace detail;

namespace {

/// Many copies as one parallel job, so that neither small tables nor large ones stay serial.
class CopyList {
public:
    void add(std::byte* to, const std::byte* from, std::size_t bytes) {
        constexpr std::size_t piece = std::size_t{256} << 10;
        for (std::size_t done = 0; done < bytes; done += piece) {
            pieces_.push_back({to + done, from + done, std::min(piece, bytes - done)});
        }
        bytes_ += bytes;
    }

    template <class Vector>
    void add_all(typename Vector::value_type* to, const Vector& from) {
        add(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from.data()),
            std::span(from).size_bytes());
    }

    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    void run(const Workers& workers) const noexcept {
        // What fits in a core's own cache is copied before another core has woken.
        workers.parallel_for_nothrow(pieces_.size(), bytes_ / 4, [&](std::size_t i) {
            std::memcpy(pieces_[i].to, pieces_[i].from, pieces_[i].bytes);
        });
    }

private:
    struct Piece {
        std::byte* to;
        const std::byte* from;
        std::size_t bytes;
    };

    std::vector<Piece> pieces_;
    std::size_t bytes_ = 0;
};

/// Its old contents are not wanted, so they need not move.
template <class T>
T* resize_afresh(Buffer<T>& buffer, std::size_t size) {
    buffer.clear();
    buffer.reserve(size > buffer.capacity() && buffer.capacity() > 0 ? size + size / 4 : size);
    buffer.resize(size);
    return buffer.data();
}

bool same_types(const Registry& a, const Registry& b) {
    bool same = a.size() == b.size() && a.tracked() == b.tracked();
    for (std::size_t i = 0; same && i < a.size(); ++i) {
        const auto id = static_cast<ComponentId>(i);
        same = same_type(a[id], b[id]);
        same &= a[id].codec.mode == b[id].codec.mode;
    }
    return same;
}

} // namespace

struct detail::SnapshotData {
    /// A column or a resource. It has one of the two, or neither if it is transient.
    struct Stored {
        Buffer<std::byte> copied;
        Bytes serialized;
    };
    struct TableImage {
        ComponentMask mask;
        Buffer<Entity> handles;
        std::vector<Stored> columns;
        std::vector<Tick> change_ticks;
    };

    static std::unique_ptr<SnapshotData>& of(Snapshot& snapshot) { return snapshot.image_; }
    static const SnapshotData* of(const Snapshot& snapshot) { return snapshot.image_.get(); }

    void take(Core& core);
    void put_back(Core& core) const;

    std::shared_ptr<const Registry> component_types; ///< Null while it holds nothing.
    std::shared_ptr<const Registry> resource_types;
    std::size_t bytes = 0;

    std::vector<TableImage> tables;
    EntityIndex::Slots slots;
    Forest forest;
    Tick clock{};
    Tick last_settled{};
    std::vector<Stored> resources;
    Clocks clocks;
    UnfinishedFrame frame;
    std::vector<SavedCursor> cursors;
    ProvisionalMap provisional_map;
    WorldId world{}; ///< Provisional handles mean nothing in another.
};

void SnapshotData::take(Core& core) {
    const Storage& storage = core.storage;
    CopyList copies;
    bytes = 0;
    const auto store = [&](Stored& stored, const Component& type, std::byte* values,
                           std::size_t count) {
        const std::size_t size = is_copied(type) ? count * type.size : 0;
        copies.add(resize_afresh(stored.copied, size), values, size);
        stored.serialized.clear();
        if (!is_copied(type) && type.codec.mode == StorageMode::serialized) {
            serialize_values(type.codec, values, count, stored.serialized);
            bytes += stored.serialized.size();
        }
    };

    tables.resize(storage.tables.size());
    for (const Table* table : storage.tables.all()) {
        TableImage& image = tables[index(table->id())];
        image.mask = table->mask();
        copies.add_all(resize_afresh(image.handles, table->size()),
                       std::span(table->entities(), table->size()));
        image.columns.resize(table->columns().size());
        for (std::size_t i = 0; const auto& [component, data] : table->columns()) {
            store(image.columns[i++], *component, data, table->size());
        }
        image.change_ticks = table->change_ticks().ticks();
    }
    resources.resize(core.resources.types()->size());
    for (const Component& type : core.resources.types()->all()) {
        store(resources[index(type.id)], type, core.stored_resource(type.id), 1);
    }

    const EntityIndex::Slots& live = storage.entities.slots();
    copies.add_all(resize_afresh(slots.entries, live.entries.size()), live.entries);
    copies.add_all(resize_afresh(slots.free, live.free.size()), live.free);
    slots.counts = live.counts;
    forest = storage.forest;
    clock = storage.now();
    last_settled = core.last_settled;
    clocks = core.clocks;
    frame = UnfinishedFrame::of(core, UnfinishedFrame::For::snapshot);
    provisional_map = core.provisional_map;
    world = core.id;
    cursors.clear();
    for (const std::shared_ptr<Cursor>& cursor : core.cursors.living()) {
        cursors.push_back({cursor, *cursor});
    }

    copies.run(core.workers);
    bytes += copies.bytes() + forest.bytes();
    resource_types = core.resources.types();
    component_types = core.registry;
}

void SnapshotData::put_back(Core& core) const {
    Storage& storage = core.storage;
    CopyList copies;
    std::vector<std::pair<std::byte*, Values>> columns;
    std::vector<std::pair<std::byte*, Values>> singles;

    Tables::Transaction new_tables(storage.tables);
    std::vector<Table*> order;
    for (const TableImage& image : tables) {
        Table& table = *order.emplace_back(&new_tables.table_for(image.mask));
        const std::size_t rows = image.handles.size();
        table.reserve_more(rows - std::min(rows, table.size()), core.parallel_copy());
        table.change_ticks().reserve_like(image.change_ticks);
        copies.add_all(table.entities(), image.handles);
        for (std::size_t i = 0; const auto& [component, data] : table.columns()) {
            const Stored& stored = image.columns[i++];
            copies.add_all(data, stored.copied);
            if (!is_copied(*component)) {
                columns.emplace_back(
                    data, Values::decode(*component, component->codec, rows, stored.serialized));
            }
        }
    }
    for (const Component& type : core.resources.types()->all()) {
        const Stored& stored = resources[index(type.id)];
        copies.add_all(core.resources.value(type.id), stored.copied);
        if (!is_copied(type) && type.codec.mode == StorageMode::serialized) {
            singles.emplace_back(
                core.resources.value(type.id),
                Values::decode(movable_type(type), type.codec, 1, stored.serialized));
        }
    }
    const auto [entries, free] = storage.entities.reserve_like(slots);
    copies.add_all(entries, slots.entries);
    copies.add_all(free, slots.free);
    storage.forest.reserve_like(forest);
    std::vector<TypeMapping> mappings;
    for (const ComponentId id : frame.ids) {
        mappings.push_back({&(*core.registry)[id]});
    }
    Rewind rewind(
        core, {clocks, frame, mappings, cursors, core.id == world ? &provisional_map : nullptr});

    // Nothing fails from here on.
    new_tables.keep();
    storage.tables.empty_and_keep(order);
    storage.entities.resize_like(slots);
    copies.run(core.workers);
    for (auto& [place, values] : columns) {
        values.move_to(place);
    }
    for (auto& [place, value] : singles) {
        value.replace(place);
    }
    for (std::size_t i = 0; i < order.size(); ++i) {
        order[i]->set_size(tables[i].handles.size());
        if (component_types->records_writes() == core.registry->records_writes()) {
            order[i]->change_ticks().assign(tables[i].change_ticks);
        } else { // The other world declared other refs.
            order[i]->change_ticks().touch_all(Row{}, order[i]->size(), clock);
        }
    }
    storage.forest = forest;
    storage.set_clock(clock);
    core.last_settled = last_settled;
    rewind.finish();
}

Snapshot::Snapshot() = default;
Snapshot::Snapshot(Snapshot&& other) noexcept = default;
Snapshot& Snapshot::operator=(Snapshot&& other) noexcept = default;
Snapshot::~Snapshot() = default;

Snapshot::Snapshot(const Snapshot& other)
    : image_(other.empty() ? nullptr : std::make_unique<SnapshotData>(*other.image_)) {}

Snapshot& Snapshot::operator=(const Snapshot& other) {
    return *this = Snapshot(other);
}

bool Snapshot::empty() const {
    return image_ == nullptr || image_->component_types == nullptr;
}

std::size_t Snapshot::bytes() const {
    return empty() ? 0 : image_->bytes;
}

Snapshot snapshot(const World& world) {
    Snapshot taken;
    snapshot(world, taken);
    return taken;
}

void snapshot(const World& world, Snapshot& into) {
    std::unique_ptr<SnapshotData>& image = SnapshotData::of(into);
    image = image != nullptr ? std::move(image) : std::make_unique<SnapshotData>();
    image->component_types = nullptr;

    Core& core = Core::of(world);
    const StructuralCall call(core, "snapshot");
    for (const Registry* types : {core.registry.get(), core.resources.types().get()}) {
        for (const Component& type : types->all()) {
            if (!type.codec.is_trivial) {
                require_stated(type, types != core.registry.get(), "snapshot");
            }
        }
    }
    image->take(core);
}

void restore(World& world, const Snapshot& from) {
    Core& core = Core::of(world);
    if (from.empty()) {
        throw Error("weft: restore was given an empty Snapshot");
    }
    const SnapshotData& image = *SnapshotData::of(from);
    if (image.component_types != core.registry &&
        !(same_types(*image.component_types, *core.registry) &&
          same_types(*image.resource_types, *core.resources.types()))) {
        throw Error("weft: restore was given a Snapshot of a world that registered or tracks other "
                    "types, or "
                    "another order; save and load match types by name");
    }
    const StructuralCall call(core, "restore");
    image.put_back(core);
}

} // namespace weft

namespace weft {

RollbackRing::RollbackRing(std::size_t capacity) : capacity_(capacity) {
    if (capacity == 0 || capacity > std::numeric_limits<std::uint32_t>::max()) {
        throw Error("weft: a RollbackRing cannot hold " + std::to_string(capacity) + " frames");
    }
}

void RollbackRing::record(const World& world) {
    size_ = size();
    slots_.resize(capacity_ + 1);
    snapshot(world, slots_[next_]);
    next_ = (next_ + 1) % slots_.size();
    size_ = std::min(size_ + 1, capacity_);
}

void RollbackRing::rewind(World& world, std::size_t back) {
    if (back >= size()) {
        throw Error("weft: a RollbackRing that holds " + std::to_string(size()) +
                    " frames cannot go " + std::to_string(back) + " back from the newest");
    }
    const std::size_t slot = (next_ + capacity_ - back) % slots_.size();
    restore(world, slots_[slot]);
    next_ = (slot + 1) % slots_.size();
    size_ -= back;
}

} // namespace weft
