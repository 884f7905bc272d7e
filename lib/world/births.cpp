#include "world/births.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail {

void Births::reserve(const Grant& grant, std::size_t markable) {
    substituted_.reserve(markable);
    if (grant.recycled.size() > recycled_.size()) {
        reserve_more(recycled_, grant.recycled.size() - recycled_.size());
    }
}

void Births::record(std::vector<Run> runs, const Grant& grant, std::size_t markable,
                    CopyBytes copy) noexcept {
    substituted_.assign(markable, 0);
    runs_ = std::move(runs);
    first_fresh_ = grant.first_fresh;
    recycled_.resize(grant.recycled.size());
    if (!recycled_.empty()) {
        copy(bytes_of(recycled_[0]), bytes_of(grant.recycled[0]), grant.recycled.size_bytes());
    }
}

const Births::Run* Births::find(std::span<const Run> runs, Entity handle) {
    const Serial serial = serial_of(handle);
    const auto run = std::partition_point(
        runs.begin(), runs.end(), [&](const Run& r) { return r.serial + r.count <= serial; });
    return is_provisional(handle) && run != runs.end() && run->serial <= serial ? &*run : nullptr;
}

Entity Births::resolve(Entity handle) const {
    if (const Run* const run = find(runs_, handle)) {
        return grant()[run->number + run->offset_of(handle)];
    }
    if (substituted_.empty() || !handle || is_provisional(handle)) {
        return {};
    }
    const std::lock_guard lock(substitutes_.mutex);
    if (!substitutes_.table) {
        std::vector<Entity> handles;
        for (std::size_t number = 0; number < substituted_.size(); ++number) {
            if (substituted_[number] != 0) {
                handles.push_back(grant()[number]);
            }
        }
        substitutes_.table.emplace(handles);
    }
    return substitutes_.table->contains(handle) ? handle : Entity{};
}

Entity Births::substitute(Entity provisional) noexcept {
    const Run* const run = find(runs_, provisional);
    if (run == nullptr) {
        return {};
    }
    const std::size_t number = run->number + run->offset_of(provisional);
    if (number < substituted_.size()) {
        // Pairs with nothing: the structure lock orders `resolve` after the commit.
        std::atomic_ref(substituted_[number]).store(1, std::memory_order_relaxed);
    }
    return grant()[number];
}

std::size_t Births::bytes() const {
    return runs_.capacity() * sizeof(Run) + recycled_.capacity() * sizeof(Entity) +
           substituted_.capacity();
}

} // namespace weft::detail
