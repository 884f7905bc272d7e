#pragma once

#include "exec/partitioner.hpp"
#include "storage/row_set.hpp"
#include "storage/table.hpp"
#include "support/containers.hpp"

#include <span>
#include <vector>

namespace weft::detail {

/// The entities that a pass visits, numbered in storage order, so that a Range can name any part.
class Itinerary {
public:
    /// A whole table, or the members of one block of a set. Never empty.
    struct Leg {
        const Table* table;
        const RowBlock* members; ///< Null for a whole table.
        std::size_t begin;       ///< The number of its first entity.
        std::size_t first_block; ///< Its place in `blank_blocks`.
        std::size_t first_piece; ///< Set by `number_pieces`.
    };

    /// Part of a leg: `count` of its entities, from its `skip`-th on.
    struct Stretch {
        const Leg* leg;
        std::size_t skip;
        std::size_t count;
    };

    Itinerary() = default;
    /// `within` may be null; if not, it must outlive the itinerary.
    Itinerary(const Tables& tables, const ComponentMask& with, const ComponentMask& without,
              const RowSet* within) {
        assign(tables, with, without, within);
    }

    /// The same again, in the memory that it has.
    void assign(const Tables& tables, const ComponentMask& with, const ComponentMask& without,
                const RowSet* within);

    /// The whole tables that are on any of these, which must have only whole tables.
    void assign_union(std::span<const Itinerary* const> others);

    /// For an itinerary of whole tables. Null if this one is not on it.
    [[nodiscard]] const Leg* leg_for(const Table& table) const;

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool is_of_set() const { return size_ > 0 && legs_[0].members != nullptr; }

    /// The nearest place to cut, at or before `number`, that is a multiple of `step` into its leg.
    [[nodiscard]] std::size_t round_down(std::size_t number, std::size_t step) const {
        return number == size_ ? number : number - (number - leg_at(number)->begin) % step;
    }

    /// Numbers the pieces that cutting each leg at every `step` makes, and returns how many.
    std::size_t number_pieces(std::size_t step);

    [[nodiscard]] RowSet rows() const;
    [[nodiscard]] std::vector<Location> locations() const;

    /// Sets `blocks` to an empty one for each that the itinerary passes through.
    void blank_blocks(std::vector<RowBlock>& blocks) const;

    /// Calls `visit(Stretch)` for each leg that the range meets.
    template <class Visit>
    void walk(Range range, Visit visit) const {
        for (const Leg* leg = leg_at(range.begin); range.begin < range.end; ++leg) {
            const std::size_t end = std::min(range.end, leg->begin + size_of(*leg));
            visit(Stretch{leg, range.begin - leg->begin, end - range.begin});
            range.begin = end;
        }
    }

private:
    static std::size_t size_of(const Leg& leg) {
        return leg.members != nullptr ? leg.members->count : leg.table->size();
    }

    void clear();
    void add(const Table& table, const RowBlock* members) {
        const std::size_t begin = size_;
        const std::size_t first_block = blocks_;
        size_ += members != nullptr ? members->count : table.size();
        blocks_ += members != nullptr ? 1 : divide_up(table.size(), block_rows);
        legs_.push_back({&table, members, begin, first_block, 0});
    }
    [[nodiscard]] const Leg* leg_at(std::size_t number) const;

    InlineVector<Leg, 32> legs_;
    std::size_t size_ = 0;
    std::size_t blocks_ = 0;
};

} // namespace weft::detail
