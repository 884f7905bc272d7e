#include "storage/entity_index.hpp"

#include "storage/invariant.hpp"

#include <weft/error.hpp>

#include <algorithm>

namespace weft::detail {

void Grant::copy(std::size_t first, std::span<Entity> to) const {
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

std::size_t EntityIndex::bytes() const {
    return entries_.capacity() * sizeof(IndexEntry) + free_.capacity() * sizeof(Entity);
}

void EntityIndex::reserve_births(std::size_t count) {
    const std::size_t fresh = count - std::min(count, free_.size());
    if (fresh > limits_.entities - entries_.size()) {
        throw Error("weft: cannot add " + std::to_string(count) + " to the " +
                    std::to_string(living_) + " entities of this world: it holds at most " +
                    std::to_string(limits_.entities - retired_));
    }
    reserve_more(entries_, fresh);
    directory_->entries = entries_;
}

Grant EntityIndex::next_handles(std::size_t count) const {
    return {std::span(free_).last(std::min(count, free_.size())),
            make_handle(static_cast<Slot>(entries_.size()), fresh_generation_)};
}

void EntityIndex::begin_births(std::size_t count) noexcept {
    entries_.resize(entries_.size() + count - std::min(count, free_.size()));
    directory_->entries = entries_;
}

void EntityIndex::end_births(std::size_t count) noexcept {
    free_.resize(free_.size() - std::min(count, free_.size()));
    living_ += count;
}

std::span<Entity> EntityIndex::begin_deaths(std::size_t count) noexcept {
    free_.resize(free_.size() + count);
    living_ -= count;
    return std::span(free_).last(count);
}

void EntityIndex::retire_worn_slots() noexcept {
    retired_ += std::erase_if(
        free_, [&](Entity handle) { return generation_of(handle) > limits_.generation; });
}

void EntityIndex::shrink() noexcept {
    // A slot past half of its life is kept: every fresh slot would inherit its age.
    const auto can_forget = [&](const IndexEntry& entry) {
        return entry.location.table == TableId::none &&
               index(entry.generation) < index(limits_.generation) / 2;
    };
    while (!entries_.empty() && can_forget(entries_.back())) {
        fresh_generation_ = std::max(fresh_generation_, next(entries_.back().generation));
        entries_.pop_back();
    }
    std::erase_if(free_, [&](Entity handle) { return index(slot_of(handle)) >= entries_.size(); });
    try_shrink(entries_);
    directory_->entries = entries_;
    try_shrink(free_);
}

void EntityIndex::validate() const {
    require_invariant(directory_->entries.data() == entries_.data() &&
                          directory_->entries.size() == entries_.size(),
                      "the directory is up to date");
    const auto occupied =
        std::count_if(entries_.begin(), entries_.end(), [](const IndexEntry& entry) {
            return entry.location.table != TableId::none;
        });
    require_invariant(static_cast<std::size_t>(occupied) == living_,
                      "each living entity has one slot");
    require_invariant(living_ + free_.size() + retired_ == entries_.size(),
                      "each slot is occupied, free or retired");

    std::vector<bool> listed(entries_.size());
    for (const Entity handle : free_) {
        const std::size_t slot = index(slot_of(handle));
        require_invariant(slot < entries_.size() && !listed[slot], "a free slot is listed once");
        require_invariant(entries_[slot].location.table == TableId::none, "a free slot is empty");
        require_invariant(generation_of(handle) == next(entries_[slot].generation) &&
                              generation_of(handle) <= limits_.generation,
                          "a free slot's next handle is new");
        listed[slot] = true;
    }
}

} // namespace weft::detail
