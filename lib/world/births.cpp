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

Entity Births::resolve(Entity provisional) const {
    const Serial serial = serial_of(provisional);
    const auto run = std::partition_point(
        runs_.begin(), runs_.end(), [&](const Run& r) { return r.serial + r.count <= serial; });
    if (!is_provisional(provisional) || run == runs_.end() || serial < run->serial) {
        return {};
    }
    Entity real;
    grant().copy(run->number + index(serial) - index(run->serial), {&real, 1});
    return real;
}

std::size_t Births::bytes() const {
    return runs_.capacity() * sizeof(Run) + recycled_.capacity() * sizeof(Entity);
}

} // namespace weft::detail
