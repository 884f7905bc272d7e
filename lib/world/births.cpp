#include "world/births.hpp"

#include <algorithm>

namespace weft::detail {

void Births::reserve(const Grant& grant) {
    if (grant.recycled.size() > recycled_.size()) {
        reserve_more(recycled_, grant.recycled.size() - recycled_.size());
    }
}

void Births::record(std::vector<Run> runs, const Grant& grant, CopyBytes copy) noexcept {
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

Entity Births::resolve(Entity provisional) const {
    const Run* const run = find(runs_, provisional);
    return run != nullptr ? grant()[run->number + run->offset_of(provisional)] : Entity{};
}

std::size_t Births::bytes() const {
    return runs_.capacity() * sizeof(Run) + recycled_.capacity() * sizeof(Entity);
}

} // namespace weft::detail
