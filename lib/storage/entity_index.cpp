#include "storage/entity_index.hpp"

#include <weft/error.hpp>

#include <algorithm>

namespace weft::detail {

void HandleRange::copy(std::size_t first, std::span<Entity> to) const {
    std::size_t i = 0;
    if (first < recycled.size()) {
        i = std::min(to.size(), recycled.size() - first);
        std::copy_n(recycled.data() + first, i, to.data());
    }
    const std::uint64_t base = first_fresh.bits() + first - recycled.size();
    for (; i < to.size(); ++i) {
        to[i] = Entity::from_bits(base + i);
    }
}

std::size_t EntityIndex::fresh_slots_for(std::size_t count) const {
    const std::size_t fresh = count - std::min(count, slots_.free.size());
    if (fresh > limits_.entities - slots_.entries.size()) {
        throw Error("weft: cannot add " + std::to_string(count) + " to the " +
                    std::to_string(slots_.counts.living) +
                    " entities of this world: it holds at most " +
                    std::to_string(limits_.entities - slots_.counts.retired));
    }
    return fresh;
}

void EntityIndex::reserve_slots(std::size_t count) {
    reserve_more(slots_.entries, fresh_slots_for(count));
    directory_->entries = slots_.entries;
}

HandleRange EntityIndex::next_handles(std::size_t count) const {
    return {std::span(slots_.free).last(std::min(count, slots_.free.size())),
            make_handle(static_cast<Slot>(slots_.entries.size()), slots_.counts.fresh_generation)};
}

void EntityIndex::begin_allocation(std::size_t count) noexcept {
    slots_.entries.resize(slots_.entries.size() + count - std::min(count, slots_.free.size()));
    directory_->entries = slots_.entries;
}

void EntityIndex::end_allocation(std::size_t count) noexcept {
    slots_.free.resize(slots_.free.size() - std::min(count, slots_.free.size()));
    slots_.counts.living += count;
}

std::span<Entity> EntityIndex::begin_frees(std::size_t count) noexcept {
    slots_.free.resize(slots_.free.size() + count);
    slots_.counts.living -= count;
    return std::span(slots_.free).last(count);
}

void EntityIndex::retire_exhausted_slots() noexcept {
    slots_.counts.retired += std::erase_if(
        slots_.free, [&](Entity handle) { return generation_of(handle) > limits_.generation; });
}

void EntityIndex::trim() noexcept {
    trim_entries();
    try_shrink(slots_.free);
}

void EntityIndex::trim_entries() noexcept {
    try_shrink(slots_.entries);
    directory_->entries = slots_.entries;
}

std::vector<Entity> EntityIndex::retired() const {
    std::vector<Entity> handles;
    if (slots_.counts.retired > 0) {
        std::vector<bool> is_free(slots_.entries.size());
        for (const Entity handle : slots_.free) {
            is_free[index(slot_of(handle))] = true;
        }
        for (std::size_t slot = 0; slot < is_free.size(); ++slot) {
            if (const IndexEntry& entry = slots_.entries[slot];
                entry.location.table == TableId::none && !is_free[slot]) {
                handles.push_back(make_handle(static_cast<Slot>(slot), entry.generation));
            }
        }
    }
    return handles;
}

EntityIndex::Slots EntityIndex::adopt(Slots slots) noexcept {
    std::swap(slots_, slots);
    directory_->entries = slots_.entries;
    return slots;
}

std::pair<IndexEntry*, Entity*> EntityIndex::reserve_like(const Slots& other) {
    slots_.free.reserve(other.free.size());
    slots_.entries.reserve(other.entries.size());
    directory_->entries = slots_.entries;
    return {slots_.entries.data(), slots_.free.data()};
}

void EntityIndex::resize_like(const Slots& other) noexcept {
    slots_.entries.resize(other.entries.size());
    slots_.free.resize(other.free.size());
    slots_.counts = other.counts;
    directory_->entries = slots_.entries;
}

void EntityIndex::validate() const {
    require_invariant(directory_->entries.data() == slots_.entries.data() &&
                          directory_->entries.size() == slots_.entries.size(),
                      "the directory is up to date");
    const auto is_occupied = [](const IndexEntry& e) { return e.location.table != TableId::none; };
    const auto occupied = std::ranges::count_if(slots_.entries, is_occupied);
    require_invariant(static_cast<std::size_t>(occupied) == slots_.counts.living,
                      "each living entity has one slot");
    require_invariant(slots_.counts.living + slots_.free.size() + slots_.counts.retired ==
                          slots_.entries.size(),
                      "each slot is occupied, free or retired");

    std::vector<bool> listed(slots_.entries.size());
    for (const Entity handle : slots_.free) {
        const std::size_t slot = index(slot_of(handle));
        require_invariant(slot < slots_.entries.size() && !listed[slot],
                          "a free slot is listed once");
        require_invariant(slots_.entries[slot].location.table == TableId::none,
                          "a free slot is empty");
        require_invariant(generation_of(handle) == next(slots_.entries[slot].generation) &&
                              generation_of(handle) <= limits_.generation,
                          "a free slot's next handle is new");
        listed[slot] = true;
    }
}

} // namespace weft::detail
