#include "io/state_parts.hpp"
#include "world/guards.hpp"

#include <weft/io/snapshot.hpp>

#include <algorithm>
#include <limits>
#include <string>

namespace weft {

using namespace detail;

namespace {

bool same_types(const Registry& a, const Registry& b) {
    bool same = a.size() == b.size() && a.tracked() == b.tracked() && a.toggled() == b.toggled();
    for (std::size_t i = 0; same && i < a.size(); ++i) {
        const auto id = static_cast<ComponentId>(i);
        same = same_type(a[id], b[id]);
        same &= a[id].codec.mode == b[id].codec.mode && a[id].options == b[id].options;
    }
    return same;
}

} // namespace

struct detail::SnapshotData {
    static std::unique_ptr<SnapshotData>& of(Snapshot& snapshot) { return snapshot.data_; }
    static const SnapshotData* of(const Snapshot& snapshot) { return snapshot.data_.get(); }

    std::shared_ptr<const Registry> component_types; ///< Null while it holds nothing.
    std::shared_ptr<const Registry> resource_types;
    WorldId world{};
    std::size_t bytes = 0;
    StateParts parts;
};

Snapshot::Snapshot() = default;
Snapshot::Snapshot(Snapshot&& other) noexcept = default;
Snapshot& Snapshot::operator=(Snapshot&& other) noexcept = default;
Snapshot::~Snapshot() = default;

Snapshot::Snapshot(const Snapshot& other)
    : data_(other.empty() ? nullptr : std::make_unique<SnapshotData>(*other.data_)) {}

Snapshot& Snapshot::operator=(const Snapshot& other) {
    return *this = Snapshot(other);
}

bool Snapshot::empty() const {
    return data_ == nullptr || data_->component_types == nullptr;
}

std::size_t Snapshot::bytes() const {
    return empty() ? 0 : data_->bytes;
}

Snapshot snapshot(const World& world) {
    Snapshot taken;
    snapshot(world, taken);
    return taken;
}

void snapshot(const World& world, Snapshot& into) {
    std::unique_ptr<SnapshotData>& data = SnapshotData::of(into);
    data = data != nullptr ? std::move(data) : std::make_unique<SnapshotData>();
    data->component_types = nullptr;

    Core& core = Core::of(world);
    const ReadingCall call(core, "snapshot");
    for (const Registry* types :
         {core.registry.get(), &core.registry->relations(), core.resources.types().get()}) {
        for (const Component& type : types->all()) {
            if (!type.codec.is_trivial) {
                require_storable(*types, type, "snapshot");
            }
        }
    }
    data->bytes = data->parts.take(core);
    data->world = core.id;
    data->resource_types = core.resources.types();
    data->component_types = core.registry;
}

namespace {

/// `last_chance` is called when nothing can fail any more but the hooks.
void restore_from(World& world, const Snapshot& from, FunctionRef<void()> last_chance) {
    Core& core = Core::of(world);
    if (from.empty()) {
        throw Error("weft: restore was given an empty Snapshot");
    }
    const SnapshotData& data = *SnapshotData::of(from);
    if (data.component_types != core.registry &&
        !(same_types(*data.component_types, *core.registry) &&
          same_types(data.component_types->relations(), core.registry->relations()) &&
          same_types(*data.resource_types, *core.resources.types()))) {
        throw Error("weft: restore was given a Snapshot of a world that registered or tracks other "
                    "types, or another order, or that toggles others or has other relations; save "
                    "and load match types by name");
    }
    const Origin origin = data.world == core.id ? Origin::own_snapshot : Origin::elsewhere;
    StateParts::replace(
        core, "restore",
        [&](auto& replacement) { replacement.emplace(core, data.parts, origin, "restore"); },
        last_chance);
}

} // namespace

void restore(World& world, const Snapshot& from) {
    restore_from(world, from, [] {});
}

World blank_copy(const World& world) {
    Core& core = Core::of(world);
    WorldDescription description = core.description;
    description.memory = std::pmr::new_delete_resource();
    description.threads = 1;
    const ReadingCall call(core, "blank_copy");
    return core.make_scratch_world(std::move(description));
}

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
    restore_from(world, slots_[slot], [&] {
        next_ = (slot + 1) % slots_.size();
        size_ -= back;
    });
}

} // namespace weft
