#include "storage/adjacency.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

// The index of a long list uses open addressing, with two buckets for each end that the list has
// room for. A bucket holds an offset in the list. One that leads to a gap does not end a search,
// and can be used again.

constexpr std::uint32_t empty_bucket = 0xffff'ffff;

std::size_t buckets_for(std::size_t capacity) {
    return 2 * capacity;
}

/// From the key's own bucket on, the first that is empty or leads to `wanted`.
std::size_t probe(const LinkLists& lists, const LinkList& list, Slot key, Slot wanted) {
    const std::size_t first = lists.index_of(list) + LinkLists::first_bucket;
    const std::size_t count = buckets_for(list.capacity);
    std::uint64_t hash = index(key) * 0x9e37'79b9'7f4a'7c15;
    hash = (hash ^ hash >> 32) * 0x9e37'79b9'7f4a'7c15;
    for (std::size_t bucket = (hash >> 32) * count >> 32;;
         bucket = bucket + 1 < count ? bucket + 1 : 0) {
        const std::uint32_t offset = lists.indexes[first + bucket];
        if (offset == empty_bucket || lists.others[list.begin + offset] == wanted) {
            return first + bucket;
        }
    }
}

bool is_in_use(std::span<const LinkList> page) {
    return std::ranges::any_of(page, [](const LinkList& l) { return l.size + l.reserved > 0; });
}

} // namespace

/// What some lists take of the arena and of the indexes.
struct Adjacency::Room {
    void add(std::size_t capacity) {
        places += capacity;
        if (capacity > LinkList::most_searched) {
            places += 1;
            index_words += LinkLists::first_bucket + buckets_for(capacity);
        }
    }

    std::size_t places = 0;
    std::size_t index_words = 0;
};

std::size_t LinkLists::find(Slot slot, Slot other) const {
    const LinkList* const list = list_of(slot);
    if (list == nullptr) {
        return no_end;
    }
    if (list->is_indexed()) {
        const std::uint32_t offset = indexes[probe(*this, *list, other, other)];
        return offset != empty_bucket ? list->begin + offset : no_end;
    }
    // With no early exit, which would be mispredicted. It is there once at most.
    std::uint32_t found = 0;
    for (std::uint32_t offset = 0; offset < list->size; ++offset) {
        found += others[std::size_t{list->begin} + offset] == other ? offset + 1 : 0;
    }
    return found > 0 ? list->begin + found - 1 : no_end;
}

void Adjacency::assign(const Adjacency& other, CopyBytes copy) {
    const auto assign_array = [&](auto& to, const auto& from) {
        if (resize_afresh(to, from.size()); !from.empty()) {
            copy(bytes_of(to[0]), bytes_of(from[0]), std::span(from).size_bytes());
        }
    };
    assign_array(page_of_, other.page_of_);
    assign_array(paged_.words, other.paged_.words);
    assign_array(paged_.summary, other.paged_.summary);
    assign_array(lists_, other.lists_);
    assign_array(others_, other.others_);
    assign_array(payloads_, other.payloads_);
    assign_array(indexes_, other.indexes_);
    payload_size_ = other.payload_size_;
    longest_ = other.longest_;
}

// Making room.

void Adjacency::reserve(Slot slot) {
    if (lists().list_of(slot) == nullptr) {
        add_page(index(slot) / LinkLists::page_slots);
    }
    LinkList& list = list_of(slot);
    if (std::size_t{list.size} + list.reserved == list.capacity && list.capacity < longest_) {
        too_short_.push_back(slot);
    }
    ++list.reserved;
}

void Adjacency::RangeSet::cover(std::size_t ranges) {
    words.resize(std::max(words.size(), divide_up(ranges, 64)), 0);
    summary.resize(divide_up(words.size(), 64), 0);
}

void Adjacency::RangeSet::add(std::size_t range) noexcept {
    words[range / 64] |= std::uint64_t{1} << range % 64;
    summary[range / 64 / 64] |= std::uint64_t{1} << range / 64 % 64;
}

void Adjacency::cover(std::size_t ranges) {
    paged_.cover(ranges);
    page_of_.resize(std::max(page_of_.size(), ranges), LinkLists::no_page);
}

void Adjacency::set_page(std::size_t range, std::size_t first_list) noexcept {
    page_of_[range] = static_cast<std::uint32_t>(first_list / LinkLists::page_slots);
    paged_.add(range);
}

void Adjacency::add_page(std::size_t range) {
    cover(range + 1);
    lists_.resize(lists_.size() + LinkLists::page_slots, LinkList{});
    set_page(range, lists_.size() - LinkLists::page_slots);
}

/// A list that is filled at once gets just the room that it needs.
std::size_t Adjacency::next_capacity(const LinkList& list, Fit fit) const {
    const std::size_t count = lists().ends_in(list).count;
    const std::size_t needed = std::min<std::size_t>(count + list.reserved, longest_);
    if (fit == Fit::tight) {
        return needed;
    }
    if (std::size_t{list.size} + list.reserved > list.capacity) {
        return std::clamp<std::size_t>(count + count / 2 + 1, needed, longest_);
    }
    return std::min<std::size_t>(list.capacity, needed + needed / 2 + (needed > 0 ? 1 : 0));
}

void Adjacency::make_room() {
    Room room{others_.size(), indexes_.size()};
    for (const Slot slot : too_short_) {
        room.add(next_capacity(list_of(slot), Fit::roomy));
    }
    if (room.places > std::min<std::size_t>(others_.capacity(), no_limit) ||
        room.places * payload_size_ > payloads_.capacity() ||
        room.index_words > std::min<std::size_t>(indexes_.capacity(), no_limit)) {
        return repack(Fit::roomy);
    }
    for (std::size_t i = 0; i < too_short_.size(); ++i) {
        prefetch_ends(too_short_[std::min(i + ends_distance, too_short_.size() - 1)]);
        LinkList& list = list_of(too_short_[i]);
        relocate(list, *this, next_capacity(list, Fit::roomy));
    }
    too_short_.clear();
}

void Adjacency::repack(Fit fit) {
    Room room;
    std::size_t pages = 0;
    std::size_t ranges = 0;
    for (std::size_t range = 0; range < page_of_.size(); ++range) {
        if (is_in_use(page(range))) {
            ++pages;
            ranges = range + 1;
            for (const LinkList& list : page(range)) {
                room.add(next_capacity(list, fit));
            }
        }
    }
    if (std::max(room.places, room.index_words) > no_limit) {
        throw Error("weft: a relation cannot hold so many links; split it into several");
    }

    // The spare room lasts long enough to pay for all that the next repacking reads.
    const std::size_t spare =
        fit == Fit::roomy ? (room.places + pages * LinkLists::page_slots) / 2 + ranges / 8 : 0;
    Adjacency packed(payload_size_, longest_);
    packed.others_.reserve(room.places + spare);
    packed.payloads_.reserve((room.places + spare) * payload_size_);
    packed.indexes_.reserve(room.index_words > 0 ? room.index_words + spare : 0);
    packed.cover(ranges);
    packed.lists_.reserve(pages * LinkLists::page_slots);
    for (std::size_t range = 0; range < ranges; ++range) {
        if (is_in_use(page(range))) {
            packed.set_page(range, packed.lists_.size());
            for (const LinkList& list : page(range)) {
                packed.relocate(packed.lists_.emplace_back(list), *this, next_capacity(list, fit));
            }
        }
    }
    *this = std::move(packed);
}

/// Puts one of `from`'s lists at the end of this arena, which has room for it.
void Adjacency::relocate(LinkList& list, const Adjacency& from, std::size_t capacity) noexcept {
    const LinkEnds ends = from.lists().ends_in(list);
    list.capacity = static_cast<std::uint32_t>(capacity);
    if (list.is_indexed()) {
        others_.push_back(static_cast<Slot>(indexes_.size()));
        indexes_.resize(indexes_.size() + LinkLists::first_bucket + buckets_for(capacity));
    }
    list.begin = static_cast<std::uint32_t>(others_.size());
    others_.resize(others_.size() + capacity);
    payloads_.resize(others_.size() * payload_size_);
    refill(list, from, ends);
}

/// Copies ends to a list's room, which may be where they are, and leaves out the gaps.
void Adjacency::refill(LinkList& list, const Adjacency& from, const LinkEnds& ends) noexcept {
    list.size = static_cast<std::uint32_t>(ends.count);
    if (ends.count == ends.end - ends.begin) {
        move_ends(list.begin, from, ends.begin, ends.count);
    } else {
        std::size_t to = list.begin;
        from.lists().for_each(ends, [&](Slot, std::size_t at) { move_ends(to++, from, at, 1); });
    }
    if (list.is_indexed()) {
        std::uint32_t* const words = &indexes_[lists().index_of(list)];
        words[LinkLists::leading_gaps] = words[LinkLists::all_gaps] = 0;
        std::fill_n(words + LinkLists::first_bucket, buckets_for(list.capacity), empty_bucket);
        for (std::uint32_t offset = 0; offset < list.size; ++offset) {
            add_to_index(list, offset);
        }
    }
}

void Adjacency::move_ends(std::size_t to, const Adjacency& from, std::size_t first,
                          std::size_t count) noexcept {
    if (count > 0) {
        std::memmove(&others_[to], &from.others_[first], count * sizeof(Slot));
        if (payload_size_ > 0) {
            std::memmove(payload(to), from.payload(first), count * payload_size_);
        }
    }
}

void Adjacency::add_to_index(const LinkList& list, std::uint32_t offset) noexcept {
    indexes_[probe(lists(), list, others_[list.begin + offset], erased_end)] = offset;
}

void Adjacency::cancel() noexcept {
    for (LinkList& list : lists_) {
        list.reserved = 0;
    }
    too_short_.clear();
}

void Adjacency::trim() noexcept try {
    repack(Fit::tight);
} catch (const std::bad_alloc&) { // It stays as it was.
}

// Editing.

void Adjacency::append(Slot slot, Slot other, const std::byte* from) noexcept {
    LinkList& list = list_of(slot);
    const std::size_t place = std::size_t{list.begin} + list.size;
    others_[place] = other;
    if (payload_size_ > 0) {
        copy_small(payload(place), from, payload_size_);
    }
    if (list.is_indexed()) {
        add_to_index(list, list.size);
    }
    ++list.size;
    --list.reserved;
}

void Adjacency::erase(Slot slot, std::size_t place) noexcept {
    LinkList& list = list_of(slot);
    if (!list.is_indexed()) {
        --list.size;
        return move_ends(place, *this, place + 1, list.begin + list.size - place);
    }

    others_[place] = erased_end;
    std::uint32_t* const words = &indexes_[lists().index_of(list)];
    std::uint32_t& leading = words[LinkLists::leading_gaps];
    while (leading < list.size && others_[list.begin + leading] == erased_end) {
        ++leading;
    }
    ++words[LinkLists::all_gaps];
    close_gaps_if_many(list);
}

void Adjacency::release(Slot slot) noexcept {
    LinkList& list = list_of(slot);
    --list.reserved;
    if (list.is_indexed()) {
        close_gaps_if_many(list);
    }
}

/// To rebuild the index takes time in proportion to the list's room. So the list gives up room too,
/// and what it must keep for reservations counts as if it were ends.
void Adjacency::close_gaps_if_many(LinkList& list) noexcept {
    const LinkEnds ends = lists().ends_in(list);
    if (list.size - ends.count > ends.count + list.reserved) {
        list.capacity = static_cast<std::uint32_t>(std::min<std::size_t>(
            list.capacity, ends.count + std::max<std::size_t>(ends.count, list.reserved)));
        refill(list, *this, ends);
    }
}

void Adjacency::clear(Slot slot) noexcept {
    if (lists().list_of(slot) != nullptr) {
        LinkList& list = list_of(slot);
        list.size = 0;
        list.capacity = std::min(list.capacity, LinkList::most_searched);
    }
}

void Adjacency::arrange(Slot slot, std::span<const Slot> others, std::byte* scratch) noexcept {
    if (others.empty() || lists().ends_of(slot).count != others.size()) {
        return;
    }
    for (std::size_t i = 0; i < others.size(); ++i) {
        const std::size_t place = lists().find(slot, others[i]);
        if (place == LinkLists::no_end) {
            return;
        }
        std::copy_n(payload(place), payload_size_, scratch + i * payload_size_);
    }
    LinkList& list = list_of(slot);
    std::ranges::copy(others, &others_[list.begin]);
    std::copy_n(scratch, others.size() * payload_size_, payload(list.begin));
    refill(list, *this, {list.begin, list.begin + others.size(), others.size()});
}

void Adjacency::validate() const {
    for (const LinkList& list : lists_) {
        require_invariant(list.reserved == 0 && list.size <= std::min(list.capacity, longest_) &&
                              std::size_t{list.begin} + list.capacity <= others_.size(),
                          "a list of links is within its room, and has no reservation");
    }
    for_each_list([&](Slot slot, const LinkEnds& ends) {
        std::size_t count = 0;
        lists().for_each(ends, [&](Slot other, std::size_t place) {
            require_invariant(lists().find(slot, other) == place,
                              "a list has each link once, and can find it");
            ++count;
        });
        require_invariant(count == ends.count && count > 0 && others_[ends.begin] != erased_end,
                          "a list counts its gaps");
    });
}

} // namespace weft::detail
