#include "commit/provisional_map.hpp"

#include "staging/stand_in.hpp"

#include <weft/error.hpp>

#include <algorithm>

namespace weft::detail {

void ProvisionalMap::reserve(std::size_t ranges, const HandleRange& new_handles) {
    reserve_more(current_.entries, ranges);
    reserve_more(current_.recycled, new_handles.recycled.size());
}

void ProvisionalMap::record(std::span<const SerialRange> ranges, const HandleRange& new_handles,
                            bool is_local, CopyBytes copy) noexcept {
    if (ranges.empty()) {
        return;
    }
    auto& [entries, recycled] = current_;
    const std::size_t first_recycled = recycled.size();
    recycled.resize(first_recycled + new_handles.recycled.size());
    if (!new_handles.recycled.empty()) {
        copy(bytes_of(recycled[first_recycled]), bytes_of(new_handles.recycled[0]),
             new_handles.recycled.size_bytes());
    }
    const auto earlier = static_cast<std::ptrdiff_t>(entries.size());
    for (const SerialRange& range : ranges) {
        entries.push_back({range.serial, range.count, range.number, first_recycled,
                           new_handles.recycled.size(), new_handles.first_fresh});
    }
    if (earlier > 0 && ranges[0].serial < entries.begin()[earlier - 1].serial) {
        std::ranges::inplace_merge(entries, entries.begin() + earlier, {}, &Entry::serial);
    }
    local_commits_ += is_local ? 1 : 0;
    has_births_ |= !is_local;
    recent_turns_ = 2;
}

void ProvisionalMap::end_overlong_turn() noexcept {
    constexpr std::size_t most_local_commits = 10'000;
    if (local_commits_ > most_local_commits && current_.entries.size() > most_local_commits) {
        has_births_ = true;
        end_turn();
    }
}

void ProvisionalMap::end_turn() noexcept {
    recent_turns_ = std::max(recent_turns_ - 1, 0);
    if (!std::exchange(has_births_, false)) {
        return;
    }
    if (!previous_.entries.empty()) {
        const Entry& last = previous_.entries.back();
        expired_before_ = std::max(expired_before_, last.serial + last.count);
    }
    std::swap(previous_, current_);
    current_.entries.clear();
    current_.recycled.clear();
    local_commits_ = 0;
}

Entity ProvisionalMap::find(Entity provisional) const noexcept {
    for (const Turn* turn : {&current_, &previous_}) {
        if (const Entry* const entry = find_range(std::span(turn->entries), provisional)) {
            const HandleRange handles{
                std::span(turn->recycled).subspan(entry->first_recycled, entry->recycled),
                entry->first_fresh};
            return handles[entry->number + index(serial_of(provisional)) - index(entry->serial)];
        }
    }
    return {};
}

void ProvisionalMap::shrink() noexcept {
    for (Turn* turn : {&current_, &previous_}) {
        try_shrink(turn->entries);
        try_shrink(turn->recycled);
    }
}

std::size_t ProvisionalMap::bytes() const {
    return capacity_bytes(current_.entries) + capacity_bytes(current_.recycled) +
           capacity_bytes(previous_.entries) + capacity_bytes(previous_.recycled);
}

std::string why_unusable(const ProvisionalMap& map, Entity provisional) {
    if (is_stand_in(provisional)) {
        return "is from Prefab::handle, and means something only in a Prefab";
    }
    return map.has_expired(provisional)
               ? "has expired; to keep a handle from insert, resolve it after its commit, or put "
                 "it in a member of a component or resource"
               : "has not been committed; call insert_all first, or stage the change";
}

Entity committed_handle(const ProvisionalMap& map, Entity provisional) {
    if (const Entity real = map.find(provisional)) {
        return real;
    }
    throw_unusable(map, provisional);
}

void throw_unusable(const ProvisionalMap& map, Entity provisional) {
    throw Error("weft: the handle '" + text_of(provisional) + "' " +
                why_unusable(map, provisional));
}

Entity unexpired_handle(const ProvisionalMap& map, Entity provisional) {
    return map.has_expired(provisional) ? committed_handle(map, provisional)
                                        : latest_handle(map, provisional);
}

Entity latest_handle(const ProvisionalMap& map, Entity provisional) noexcept {
    const Entity real = map.find(provisional);
    return real ? real : provisional;
}

} // namespace weft::detail
