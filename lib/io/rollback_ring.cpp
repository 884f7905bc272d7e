#include <weft/io/snapshot.hpp>

#include <algorithm>
#include <limits>
#include <string>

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
