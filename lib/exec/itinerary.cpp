#include "exec/itinerary.hpp"

#include <algorithm>

namespace weft::detail {

Itinerary::Itinerary(const Tables& tables, const ComponentMask& with, const ComponentMask& without,
                     const RowSet* within) {
    if (within == nullptr) {
        for (const Table* table : tables.candidates(with)) {
            if (table->size() > 0 && table->mask().matches(with, without)) {
                add(*table, nullptr);
            }
        }
        return;
    }
    within->for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        if (tables[id].mask().matches(with, without)) {
            for (const RowBlock& block : blocks) {
                add(tables[id], &block);
            }
        }
    });
}

void Itinerary::add(const Table& table, const RowBlock* members) {
    const Leg leg{&table, members, size_, blocks_};
    legs_.push_back(leg);
    size_ += size_of(leg);
    blocks_ += members != nullptr ? 1 : divide_up(table.size(), block_rows);
}

const Itinerary::Leg* Itinerary::leg_at(std::size_t number) const {
    if (number == 0) {
        return legs_.begin();
    }
    return std::partition_point(legs_.begin(), legs_.end(),
                                [&](const Leg& leg) { return leg.begin <= number; }) -
           1;
}

std::vector<RowBlock> Itinerary::blank_blocks() const {
    std::vector<RowBlock> blocks;
    blocks.reserve(blocks_);
    for (const Leg& leg : legs_) {
        if (leg.members != nullptr) {
            blocks.push_back({.first = leg.members->first});
            continue;
        }
        for (std::size_t row = 0; row < leg.table->size(); row += block_rows) {
            blocks.push_back({.first = {leg.table->id(), static_cast<Row>(row)}});
        }
    }
    return blocks;
}

} // namespace weft::detail
