#pragma once

// One direction of a relation: for each slot, the other ends of its links, oldest first.
//
// All lists lie in one arena, each in one piece. A list that outgrows its room moves to the end of
// the arena. When that is full, all lists are packed into a new one in the order of their slots, so
// a pass reads them much as it would read compressed sparse rows.
//
// A short list is searched, and closes its gaps at once. A long one is followed by a hash index
// from the other slot to the place in the list. It only marks an end as erased, and closes its gaps
// when they are the majority. So each edit takes amortised constant time, however long the list.
//
// The headers of neighbouring slots share a page, which is made when one of them gets a link.

#include "storage/entity_index.hpp"

#include <weft/detail/link_lists.hpp>

#include <limits>
#include <vector>

namespace weft::detail {

class Adjacency {
public:
    /// No list will ever be longer than `longest`.
    explicit Adjacency(std::uint32_t longest = std::numeric_limits<std::uint32_t>::max())
        : longest_(longest) {}

    /// Good until the next `reserve`, `make_room` or `trim`.
    [[nodiscard]] LinkLists lists() const { return {page_of_, lists_.data(), arena_.data()}; }
    [[nodiscard]] std::size_t bytes() const {
        return capacity_bytes(page_of_) + capacity_bytes(lists_) + capacity_bytes(arena_) +
               capacity_bytes(too_short_);
    }

    /// Calls `visit(Slot, LinkEnds)` for each list that has any, in the order of the slots.
    template <class Visit>
    void for_each_list(Visit visit) const {
        const LinkLists all = lists();
        for (std::size_t range = 0; range < page_of_.size(); ++range) {
            for (std::size_t slot = range * LinkLists::page_slots;
                 const LinkList& list : page(range)) {
                if (list.size > 0) {
                    visit(static_cast<Slot>(slot), all.ends_in(list));
                }
                ++slot;
            }
        }
    }

    // Adding ends takes a `reserve` for each and then one `make_room`, which may throw and change
    // nothing that shows. Each reservation ends with `append` or `release`, or all with `cancel`.

    void reserve(Slot slot);
    /// Throws Error if the arena would pass its limit.
    void make_room();
    /// The slot must not list the other one yet.
    void append(Slot slot, LinkEnd end) noexcept;
    void release(Slot slot) noexcept { --list_of(slot).reserved; }
    void cancel() noexcept;

    /// The end must be in the slot's list.
    void erase(Slot slot, const LinkEnd& end) noexcept;
    /// For a slot with no reservation.
    void clear(Slot slot) noexcept;

    /// Gives back spare memory, unless there is none for the smaller copy.
    void trim() noexcept;

    /// Replaces each end's value with what `renumber` gives for it.
    void renumber_values(FunctionRef<LinkValueId(LinkValueId)> renumber) noexcept;

    // A loop over scattered slots asks for a header first, and later for what that leads to.

    void prefetch_header(Slot slot) const { prefetch(lists().list_of(slot)); }
    void prefetch_ends(Slot slot) const {
        if (const LinkList* const list = lists().list_of(slot)) {
            prefetch(arena_.data() + list->begin);
            prefetch(arena_.data() + list->begin + list->size);
        }
    }

    /// Throws Error if the lists contradict themselves.
    void validate() const;

private:
    enum class Fit : bool { roomy, tight };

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
    [[nodiscard]] bool is_too_short(const LinkList& list) const {
        return std::min<std::size_t>(std::size_t{list.size} + list.reserved, longest_) >
               list.capacity;
    }
    [[nodiscard]] std::size_t next_capacity(const LinkList& list, Fit fit) const;
    void repack(Fit fit);
    void close_gaps(LinkList& list) noexcept;

    std::vector<std::uint32_t> page_of_;
    std::vector<LinkList> lists_;
    Buffer<LinkEnd> arena_;
    std::vector<Slot> too_short_; ///< Those whose reservations wait for `make_room`.
    std::uint32_t longest_;
};

} // namespace weft::detail
