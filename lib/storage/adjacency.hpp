#pragma once

// One direction of a relation: for each slot, the ends of its links, oldest first. An end is the
// slot at the other side, and a few bytes of payload.
//
// All lists lie in one arena, each in one piece, with the slots in one array and the payloads in
// another. A list that outgrows its room moves to the end of the arena. When that is full, all
// lists are packed into a new one in the order of their slots, so a pass reads them much as it
// would read compressed sparse rows.
//
// A short list is searched, and closes a gap at once. A long one has a hash index from the other
// slot to the place in the list, and closes its gaps only when they are the majority. So each edit
// takes amortised constant time, however long the list.
//
// The headers of neighbouring slots share a page, which is made when one of them gets a link.

#include "storage/table.hpp"

#include <weft/detail/link_lists.hpp>

#include <bit>
#include <limits>
#include <vector>

namespace weft::detail {

class Adjacency {
public:
    static constexpr std::uint32_t no_limit = std::numeric_limits<std::uint32_t>::max();

    /// No list will ever be longer than `longest`.
    explicit Adjacency(std::size_t payload_size = 0, std::uint32_t longest = no_limit)
        : payload_size_(payload_size), longest_(longest) {}

    /// Becomes a copy of the other, in the memory that it has, once `copy` has done its work.
    void assign(const Adjacency& other, CopyBytes copy);

    /// Good until the next `reserve`, `make_room` or `trim`.
    [[nodiscard]] LinkLists lists() const {
        return {page_of_, lists_.data(), others_.data(), payloads_.data(), indexes_.data()};
    }
    [[nodiscard]] std::byte* payload(std::size_t place) const {
        return payloads_.data() + place * payload_size_;
    }
    /// How many lists `lists()` has, some of which are empty.
    [[nodiscard]] std::size_t list_count() const { return lists_.size(); }
    [[nodiscard]] std::size_t bytes() const {
        return capacity_bytes(page_of_) + capacity_bytes(paged_.words) +
               capacity_bytes(paged_.summary) + capacity_bytes(lists_) + capacity_bytes(others_) +
               capacity_bytes(payloads_) + capacity_bytes(indexes_) + capacity_bytes(too_short_);
    }

    /// Calls `visit(Slot, LinkEnds)` for each list that has any, in the order of the slots.
    template <class Visit>
    void for_each_list(Visit visit) const {
        paged_.for_each([&](std::size_t range) {
            for (std::size_t slot = range * LinkLists::page_slots;
                 const LinkList& list : page(range)) {
                if (list.size > 0) {
                    visit(static_cast<Slot>(slot), lists().ends_in(list));
                }
                ++slot;
            }
        });
    }

    /// Calls `visit(Slot own, Slot other, std::byte* payload)` for each end of those lists.
    template <class Visit>
    void for_each_end(Visit visit) const {
        for_each_list([&](Slot own, const LinkEnds& ends) {
            lists().for_each(
                ends, [&](Slot other, std::size_t place) { visit(own, other, payload(place)); });
        });
    }

    // Adding ends takes a `reserve` for each and then one `make_room`, which may throw and change
    // nothing that shows. Each reservation ends with `append` or `release`, or all with `cancel`.

    void reserve(Slot slot);
    /// Throws Error if the arena would pass its limit.
    void make_room();
    /// The slot must not list the other one yet. It copies the payload.
    void append(Slot slot, Slot other, const std::byte* from) noexcept;
    void release(Slot slot) noexcept;
    void cancel() noexcept;

    /// The place must be in the slot's list.
    void erase(Slot slot, std::size_t place) noexcept;
    /// For a slot with no reservation.
    void clear(Slot slot) noexcept;

    /// Puts the slot's list in this order, if that has each of its ends once. `scratch` has room
    /// for their payloads.
    void arrange(Slot slot, std::span<const Slot> others, std::byte* scratch) noexcept;

    /// Gives back spare memory, unless there is none for the smaller copy.
    void trim() noexcept;

    // A loop over scattered slots asks for a header first, and later for what that leads to.

    static constexpr std::size_t header_distance = 16;
    static constexpr std::size_t ends_distance = 8;

    void prefetch_header(Slot slot) const { prefetch(lists().list_of(slot)); }
    void prefetch_ends(Slot slot) const {
        if (const LinkList* const list = lists().list_of(slot)) {
            for (const std::size_t place : {list->begin, list->begin + list->size}) {
                prefetch(others_.data() + place);
                prefetch(payload(place));
            }
        }
    }

    /// Throws Error if the lists contradict themselves.
    void validate() const;

private:
    enum class Fit : bool { roomy, tight };
    struct Room;

    /// A bit for each range, and one for each word of those, so that a walk skips the empty ones.
    struct RangeSet {
        void cover(std::size_t ranges);
        void add(std::size_t range) noexcept;

        template <class Visit>
        void for_each(Visit visit) const {
            for (std::size_t top = 0; top < summary.size(); ++top) {
                for (std::uint64_t used = summary[top]; used != 0; used &= used - 1) {
                    const std::size_t word = 64 * top + lowest(used);
                    for (std::uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
                        visit(64 * word + lowest(bits));
                    }
                }
            }
        }
        static std::size_t lowest(std::uint64_t bits) {
            return static_cast<std::size_t>(std::countr_zero(bits));
        }

        Buffer<std::uint64_t> words;
        Buffer<std::uint64_t> summary;
    };

    /// Empty if the range has none.
    [[nodiscard]] std::span<const LinkList> page(std::size_t range) const {
        const LinkList* const first =
            lists().list_of(static_cast<Slot>(range * LinkLists::page_slots));
        return {first, first != nullptr ? LinkLists::page_slots : 0};
    }
    /// For a slot that has a page.
    LinkList& list_of(Slot slot) {
        return lists_[page_of_[index(slot) / LinkLists::page_slots] * LinkLists::page_slots +
                      index(slot) % LinkLists::page_slots];
    }

    void add_page(std::size_t range);
    void cover(std::size_t ranges);
    void set_page(std::size_t range, std::size_t first_list) noexcept;
    [[nodiscard]] std::size_t next_capacity(const LinkList& list, Fit fit) const;
    void repack(Fit fit);
    void relocate(LinkList& list, const Adjacency& from, std::size_t capacity) noexcept;
    void refill(LinkList& list, const Adjacency& from, const LinkEnds& ends) noexcept;
    void move_ends(std::size_t to, const Adjacency& from, std::size_t first,
                   std::size_t count) noexcept;
    void close_gaps_if_many(LinkList& list) noexcept;
    void add_to_index(const LinkList& list, std::uint32_t offset) noexcept;

    Buffer<std::uint32_t> page_of_;
    RangeSet paged_; ///< The ranges that have a page.
    Buffer<LinkList> lists_;
    Buffer<Slot> others_;
    mutable Buffer<std::byte> payloads_; ///< Passes write the values in them.
    Buffer<std::uint32_t> indexes_;
    std::vector<Slot> too_short_; ///< Those whose reservations wait for `make_room`.
    std::size_t payload_size_;
    std::uint32_t longest_;
};

} // namespace weft::detail
