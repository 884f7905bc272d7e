#include "world/structure/arrivals.hpp"

#include "world/core.hpp"

#include <algorithm>

namespace weft::detail {

Arrivals::Arrivals(Core& core, std::span<CommandBuffer* const> buffers, Growth& growth,
                   HookQueue& hooks)
    : core_(&core) {
    arrivals_.reserve(buffers.size());
    for (CommandBuffer* buffer : buffers) {
        if (buffer->commands == nullptr) {
            arrivals_.push_back({buffer, &growth.table_for(buffer->mask), Row{}, 0});
        }
    }
    // Handles go out table by table, and in order of staging within each. Unlike the order of the
    // buffers, that does not depend on where a pass was split.
    std::stable_sort(arrivals_.begin(), arrivals_.end(), [](const Arrival& a, const Arrival& b) {
        return a.table->id() < b.table->id();
    });
    runs_.reserve(arrivals_.size());
    for (Arrival& arrival : arrivals_) {
        arrival.to = growth.append(*arrival.table, arrival.count());
        arrival.number = std::exchange(count_, count_ + arrival.count());
        bytes_ += 2 * arrival.count() * arrival.table->row_bytes();
        runs_.push_back({arrival.buffer->first_serial + index(arrival.from()),
                         arrival.count(),
                         arrival.number,
                         {arrival.table->id(), arrival.to}});
    }
    std::sort(runs_.begin(), runs_.end(),
              [](const ProvisionalMap::Run& a, const ProvisionalMap::Run& b) {
                  return a.serial < b.serial;
              });

    room_.emplace(core.storage.entities, count_);
    const HandleRange new_handles = core.storage.entities.next_handles(count_);
    core.provisional_map.reserve(new_handles, markable());

    // Commands may yet change what a new entity has, so it is announced with all that is watched.
    // A hook skips it if it turns out to lack the component.
    const ComponentMask& watched = core.observers.gains_watched;
    for (std::size_t i = 0; i < (watched.empty() ? 0 : count_); ++i) {
        hooks.gain(new_handles[i], watched);
    }
}

std::optional<Arrivals::Target> Arrivals::find(Entity handle) const {
    const EntityIndex& entities = core_->storage.entities;
    if (const Location* const location = entities.find(handle)) {
        return Target{handle, *location};
    }
    const ProvisionalMap::Run* const run = ProvisionalMap::find(runs_, handle);
    if (run == nullptr) {
        return std::nullopt;
    }
    const std::size_t offset = run->offset_of(handle);
    return Target{entities.next_handles(count_)[run->number + offset],
                  {run->first.table, run->first.row + offset}};
}

RowSet Arrivals::rows() const {
    RowSetBuilder rows;
    for (const Arrival& arrival : arrivals_) {
        rows.add_range({arrival.table->id(), arrival.to}, arrival.count());
    }
    return std::move(rows).finish();
}

Buffer<Entity> Arrivals::handles() const {
    Buffer<Entity> handles(count_);
    core_->storage.entities.next_handles(count_).copy(0, handles);
    return handles;
}

std::size_t Arrivals::markable() const {
    return core_->references.empty() ? 0 : count_;
}

void Arrivals::apply() noexcept {
    EntityIndex& entities = core_->storage.entities;
    core_->provisional_map.record(std::move(runs_), entities.next_handles(count_), markable(),
                                  core_->parallel_copy());
    entities.begin_allocation(count_);
    core_->workers.parallel_for_nothrow(arrivals_.size(), bytes_,
                                        [&](std::size_t i) { land_trivial(arrivals_[i]); });
    entities.end_allocation(count_);

    for (const Arrival& arrival : arrivals_) {
        Table& table = *arrival.table;
        // Row by row, so that the order of the user's moves does not depend on where buffers end.
        for (std::size_t i = 0; !table.is_trivial() && i < arrival.count(); ++i) {
            for (const Column& staged : arrival.buffer->columns) {
                if (!staged.component->is_trivial()) {
                    land(arrival, staged, i, 1);
                }
            }
        }
        table.change_ticks().touch_all(arrival.to, arrival.count(), core_->storage.now());
        table.set_size(table.size() + arrival.count());
        arrival.buffer->taken = arrival.buffer->cut;
    }
}

void Arrivals::land_trivial(const Arrival& arrival) const noexcept {
    core_->storage.name_rows({arrival.table->id(), arrival.to}, arrival.count(),
                             core_->provisional_map.new_handles(), arrival.number);
    for (const Column& staged : arrival.buffer->columns) {
        if (staged.component->is_trivial()) {
            land(arrival, staged, 0, arrival.count());
        }
    }
}

void Arrivals::land(const Arrival& arrival, const Column& staged, std::size_t first,
                    std::size_t count) const noexcept {
    std::byte* const place = arrival.table->column(*staged.component).at(arrival.to + first);
    staged.component->relocate(place, staged.at(arrival.from() + first), count);
}

} // namespace weft::detail
