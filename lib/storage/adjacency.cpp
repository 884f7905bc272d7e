#include "storage/adjacency.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

constexpr std::size_t most_cells = std::numeric_limits<std::uint32_t>::max();

/// A long list has a cell of counts before its ends, and its index after them.
std::size_t cells_for(std::size_t capacity) {
    return capacity > LinkList::most_searched ? 1 + 2 * capacity : capacity;
}

/// The index of a long list: open addressing, with two buckets for each end that it has room for.
/// A bucket holds a place in the list. One whose end is erased does not end a search, and can be
/// used again.
class EndIndex {
public:
    static constexpr std::uint32_t empty = 0xffff'ffff;

    EndIndex(const LinkEnd* arena, const LinkList& list)
        : ends_(arena + list.begin), buckets_(bytes_of(ends_[list.capacity])),
          count_(2 * std::size_t{list.capacity}) {}

    [[nodiscard]] const LinkEnd* find(Slot other) const {
        const std::uint32_t place = load(probe(other, other));
        return place != empty ? &ends_[place] : nullptr;
    }

    void insert(std::uint32_t place) const {
        const std::size_t bucket = probe(ends_[place].other, LinkEnd::erased);
        std::memcpy(buckets_ + bucket * sizeof place, &place, sizeof place);
    }

    void clear() const { std::memset(buckets_, 0xff, count_ * sizeof empty); }

private:
    [[nodiscard]] std::uint32_t load(std::size_t bucket) const {
        std::uint32_t place = 0;
        std::memcpy(&place, buckets_ + bucket * sizeof place, sizeof place);
        return place;
    }

    /// From the key's own bucket on, the first that is empty or leads to `wanted`.
    [[nodiscard]] std::size_t probe(Slot key, Slot wanted) const {
        std::uint64_t hash = index(key) * 0x9e37'79b9'7f4a'7c15;
        hash = (hash ^ hash >> 32) * 0x9e37'79b9'7f4a'7c15;
        std::size_t bucket = (hash >> 32) * count_ >> 32;
        while (load(bucket) != empty && ends_[load(bucket)].other != wanted) {
            bucket = bucket + 1 < count_ ? bucket + 1 : 0;
        }
        return bucket;
    }

    const LinkEnd* ends_;
    std::byte* buckets_;
    std::size_t count_;
};

/// Copies the ends that are not erased to a list's room, which may be where they are.
void refill(LinkEnd* arena, LinkList& list, const LinkEnds& ends) {
    list.size = 0;
    ends.for_each([&](LinkEnd end) { arena[list.begin + list.size++] = end; });
    if (list.is_indexed()) {
        arena[list.begin - 1] = {};
        const EndIndex end_index(arena, list);
        end_index.clear();
        for (std::uint32_t place = 0; place < list.size; ++place) {
            end_index.insert(place);
        }
    }
}

/// Puts a list at the end of an arena that has room for it.
void relocate(Buffer<LinkEnd>& arena, LinkList& list, const LinkEnds& ends, std::size_t capacity) {
    list.capacity = static_cast<std::uint32_t>(capacity);
    list.begin = static_cast<std::uint32_t>(arena.size() + (list.is_indexed() ? 1 : 0));
    arena.resize(arena.size() + cells_for(capacity));
    refill(arena.data(), list, ends);
}

bool is_in_use(std::span<const LinkList> page) {
    return std::ranges::any_of(page, [](const LinkList& l) { return l.size + l.reserved > 0; });
}

} // namespace

const LinkEnd* LinkLists::find(Slot slot, Slot other) const {
    const LinkList* const list = list_of(slot);
    if (list == nullptr) {
        return nullptr;
    }
    if (list->is_indexed()) {
        return EndIndex(arena, *list).find(other);
    }
    for (const LinkEnd& end : std::span(arena + list->begin, list->size)) {
        if (end.other == other) {
            return &end;
        }
    }
    return nullptr;
}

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

void Adjacency::add_page(std::size_t range) {
    page_of_.resize(std::max(page_of_.size(), range + 1), LinkLists::no_page);
    lists_.resize(lists_.size() + LinkLists::page_slots);
    page_of_[range] = static_cast<std::uint32_t>(lists_.size() / LinkLists::page_slots - 1);
}

/// A list that is filled at once gets just the room that it needs.
std::size_t Adjacency::next_capacity(const LinkList& list, Fit fit) const {
    const std::size_t count = lists().ends_in(list).count;
    const std::size_t needed = std::min<std::size_t>(count + list.reserved, longest_);
    if (fit == Fit::tight) {
        return needed;
    }
    return is_too_short(list) ? std::clamp<std::size_t>(count + count / 2 + 1, needed, longest_)
                              : std::min<std::size_t>(list.capacity, needed + needed / 2);
}

void Adjacency::make_room() {
    std::size_t cells = arena_.size();
    for (const Slot slot : too_short_) {
        cells += cells_for(next_capacity(list_of(slot), Fit::roomy));
    }
    if (cells > std::min(arena_.capacity(), most_cells)) {
        return repack(Fit::roomy);
    }
    for (std::size_t i = 0; i < too_short_.size(); ++i) {
        prefetch_ends(too_short_[std::min(i + 8, too_short_.size() - 1)]);
        LinkList& list = list_of(too_short_[i]);
        relocate(arena_, list, lists().ends_in(list), next_capacity(list, Fit::roomy));
    }
    too_short_.clear();
}

void Adjacency::repack(Fit fit) {
    std::size_t cells = 0;
    std::size_t pages = 0;
    std::size_t ranges = 0;
    for (std::size_t range = 0; range < page_of_.size(); ++range) {
        if (is_in_use(page(range))) {
            ++pages;
            ranges = range + 1;
            for (const LinkList& list : page(range)) {
                cells += cells_for(next_capacity(list, fit));
            }
        }
    }
    if (cells > most_cells) {
        throw Error("weft: a relation cannot hold so many links; split it into several");
    }

    // The spare room lasts long enough to pay for all that the next repacking reads.
    const std::size_t spare = (cells + pages * LinkLists::page_slots) / 2 + ranges / 8;
    Adjacency packed(longest_);
    packed.arena_.reserve(std::min(cells + (fit == Fit::roomy ? spare : 0), most_cells));
    packed.page_of_.resize(ranges, LinkLists::no_page);
    packed.lists_.reserve(pages * LinkLists::page_slots);
    for (std::size_t range = 0; range < ranges; ++range) {
        if (is_in_use(page(range))) {
            packed.page_of_[range] =
                static_cast<std::uint32_t>(packed.lists_.size() / LinkLists::page_slots);
            for (const LinkList& list : page(range)) {
                relocate(packed.arena_, packed.lists_.emplace_back(list), lists().ends_in(list),
                         next_capacity(list, fit));
            }
        }
    }
    *this = std::move(packed);
}

void Adjacency::append(Slot slot, LinkEnd end) noexcept {
    LinkList& list = list_of(slot);
    arena_[list.begin + list.size] = end;
    if (list.is_indexed()) {
        EndIndex(arena_.data(), list).insert(list.size);
    }
    ++list.size;
    --list.reserved;
}

void Adjacency::cancel() noexcept {
    for (LinkList& list : lists_) {
        list.reserved = 0;
    }
    too_short_.clear();
}

void Adjacency::erase(Slot slot, const LinkEnd& end) noexcept {
    LinkList& list = list_of(slot);
    LinkEnd* const ends = arena_.data() + list.begin;
    const auto place = static_cast<std::size_t>(&end - ends);
    if (!list.is_indexed()) {
        std::copy(ends + place + 1, ends + list.size, ends + place);
        --list.size;
        return;
    }

    ends[place].other = LinkEnd::erased;
    std::size_t leading = index(ends[-1].other);
    while (leading < list.size && ends[leading].other == LinkEnd::erased) {
        ++leading;
    }
    const std::size_t erased = index(ends[-1].value) + 1;
    ends[-1] = {static_cast<Slot>(leading), static_cast<LinkValueId>(erased)};
    if (2 * erased > list.size) {
        close_gaps(list);
    }
}

/// It gives up room too, since to rebuild the index takes time in proportion to that.
void Adjacency::close_gaps(LinkList& list) noexcept {
    const LinkEnds ends = lists().ends_in(list);
    list.capacity = static_cast<std::uint32_t>(std::min<std::size_t>(
        list.capacity, ends.count + std::max<std::size_t>(ends.count, list.reserved)));
    refill(arena_.data(), list, ends);
}

void Adjacency::clear(Slot slot) noexcept {
    if (lists().list_of(slot) != nullptr) {
        LinkList& list = list_of(slot);
        list.size = 0;
        list.capacity = std::min(list.capacity, LinkList::most_searched);
    }
}

void Adjacency::trim() noexcept try {
    repack(Fit::tight);
} catch (const std::bad_alloc&) { // It stays as it was.
}

void Adjacency::renumber_values(FunctionRef<LinkValueId(LinkValueId)> renumber) noexcept {
    for (const LinkList& list : lists_) {
        for (LinkEnd& end : std::span(arena_).subspan(list.begin, list.size)) {
            if (end.other != LinkEnd::erased) {
                end.value = renumber(end.value);
            }
        }
    }
}

void Adjacency::validate() const {
    for (const LinkList& list : lists_) {
        require_invariant(list.reserved == 0 && list.size <= std::min(list.capacity, longest_) &&
                              std::size_t{list.begin} + list.capacity <= arena_.size(),
                          "a list of links is within its room, and has no reservation");
    }
    for_each_list([&](Slot slot, const LinkEnds& ends) {
        std::size_t count = 0;
        for (const LinkEnd& end : std::span(ends.first, ends.last)) {
            if (end.other != LinkEnd::erased) {
                require_invariant(lists().find(slot, end.other) == &end,
                                  "a list has each link once, and can find it");
                ++count;
            }
        }
        require_invariant(count == ends.count && count > 0 && ends.first->other != LinkEnd::erased,
                          "a list counts its erased links");
    });
}

} // namespace weft::detail
