#include "exec/match_list.hpp"

#include <algorithm>

namespace weft::detail {

void Itinerary::clear() {
    legs_.resize(0);
    size_ = 0;
    blocks_ = 0;
}

void Itinerary::assign(const Tables& tables, const ComponentMask& with,
                       const ComponentMask& without, const RowSet* within) {
    clear();
    if (within == nullptr) {
        // With the sums in registers: this loop is a good part of a small pass.
        const std::size_t types = tables.type_count();
        std::size_t size = 0;
        std::size_t blocks = 0;
        for (const Table* table : tables.candidates(with)) {
            if (const std::size_t rows = table->size();
                rows > 0 && table->mask().matches(with, without, types)) {
                legs_.push_back({table, nullptr, size, blocks, 0});
                size += rows;
                blocks += divide_up(rows, block_rows);
            }
        }
        size_ = size;
        blocks_ = blocks;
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

void Itinerary::assign_union(std::span<const Itinerary* const> others) {
    clear();
    InlineVector<const Leg*, 16> cursors;
    for (const Itinerary* other : others) {
        cursors.push_back(other->legs_.begin());
    }
    for (const Table* latest = nullptr;; add(*latest, nullptr)) {
        const Table* next = nullptr;
        for (std::size_t i = 0; i < others.size(); ++i) {
            const Leg*& leg = cursors[i];
            const Leg* const end = others[i]->legs_.end();
            leg += leg != end && leg->table == latest ? 1 : 0;
            if (leg != end && (next == nullptr || leg->table->id() < next->id())) {
                next = leg->table;
            }
        }
        if (next == nullptr) {
            return;
        }
        latest = next;
    }
}

const Itinerary::Leg* Itinerary::leg_for(const Table& table) const {
    const Leg* const leg = std::partition_point(
        legs_.begin(), legs_.end(), [&](const Leg& l) { return l.table->id() < table.id(); });
    return leg != legs_.end() && leg->table == &table ? leg : nullptr;
}

const Itinerary::Leg* Itinerary::leg_at(std::size_t number) const {
    if (number == 0) {
        return legs_.begin();
    }
    return std::partition_point(legs_.begin(), legs_.end(),
                                [&](const Leg& leg) { return leg.begin <= number; }) -
           1;
}

std::size_t Itinerary::number_pieces(std::size_t step) {
    std::size_t pieces = 0;
    for (Leg& leg : std::span(legs_.data(), legs_.size())) {
        leg.first_piece = pieces;
        pieces += divide_up(size_of(leg), step);
    }
    return pieces;
}

RowSet Itinerary::rows() const {
    RowSetBuilder rows;
    for (const Leg& leg : legs_) {
        leg.members != nullptr ? rows.add(std::span(leg.members, 1))
                               : rows.add_range({leg.table->id(), Row{}}, leg.table->size());
    }
    return std::move(rows).finish();
}

std::vector<Location> Itinerary::locations() const {
    std::vector<Location> all;
    all.reserve(size_);
    const RowSet members = rows();
    Picks picks;
    for (const RowBlock& block : members.blocks()) {
        for (const std::size_t offset : block.list(picks)) {
            all.push_back({block.first.table, block.first.row + offset});
        }
    }
    return all;
}

void Itinerary::blank_blocks(std::vector<RowBlock>& blocks) const {
    blocks.clear();
    blocks.resize(blocks_);
    for (RowBlock* block = blocks.data(); const Leg& leg : legs_) {
        if (leg.members != nullptr) {
            block++->first = leg.members->first;
            continue;
        }
        for (std::size_t row = 0; row < leg.table->size(); row += block_rows) {
            block++->first = {leg.table->id(), static_cast<Row>(row)};
        }
    }
}

} // namespace weft::detail
