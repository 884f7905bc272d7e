#include "exec/match_list.hpp"

#include <algorithm>

namespace weft::detail {

void MatchList::clear() {
    chunks_.resize(0);
    size_ = 0;
    blocks_ = 0;
}

void MatchList::assign(const Tables& tables, const ComponentMask& with,
                       const ComponentMask& without, const RowSet* within) {
    clear();
    if (within == nullptr) {
        if (tables_version_ != tables.version()) {
            tables_.resize(0);
            for (const std::size_t types = tables.type_count();
                 const Table* table : tables.candidates(with)) {
                if (table->mask().matches(with, without, types)) {
                    tables_.push_back(table);
                }
            }
            tables_version_ = tables.version();
        }
        // With the sums in registers: this loop is a good part of a small pass.
        std::size_t size = 0;
        std::size_t blocks = 0;
        for (const Table* table : tables_) {
            if (const std::size_t rows = table->size(); rows > 0) {
                chunks_.push_back({table, nullptr, size, blocks, 0});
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

void MatchList::assign_union(std::span<const MatchList* const> others) {
    clear();
    InlineVector<const Chunk*, 16> cursors;
    for (const MatchList* other : others) {
        cursors.push_back(other->chunks_.begin());
    }
    for (const Table* latest = nullptr;; add(*latest, nullptr)) {
        const Table* next = nullptr;
        for (std::size_t i = 0; i < others.size(); ++i) {
            const Chunk*& chunk = cursors[i];
            const Chunk* const end = others[i]->chunks_.end();
            chunk += chunk != end && chunk->table == latest ? 1 : 0;
            if (chunk != end && (next == nullptr || chunk->table->id() < next->id())) {
                next = chunk->table;
            }
        }
        if (next == nullptr) {
            return;
        }
        latest = next;
    }
}

const MatchList::Chunk* MatchList::chunk_for(const Table& table) const {
    const Chunk* const chunk = std::partition_point(
        chunks_.begin(), chunks_.end(), [&](const Chunk& l) { return l.table->id() < table.id(); });
    return chunk != chunks_.end() && chunk->table == &table ? chunk : nullptr;
}

const MatchList::Chunk* MatchList::chunk_at(std::size_t number) const {
    if (number == 0) {
        return chunks_.begin();
    }
    return std::partition_point(chunks_.begin(), chunks_.end(),
                                [&](const Chunk& chunk) { return chunk.begin <= number; }) -
           1;
}

std::size_t MatchList::number_pieces(std::size_t step) {
    std::size_t pieces = 0;
    for (Chunk& chunk : std::span(chunks_.data(), chunks_.size())) {
        chunk.first_piece = pieces;
        pieces += divide_up(size_of(chunk), step);
    }
    return pieces;
}

RowSet MatchList::rows() const {
    RowSetBuilder rows;
    for (const Chunk& chunk : chunks_) {
        if (chunk.members != nullptr) {
            rows.add(std::span(chunk.members, 1));
        } else {
            rows.add_range({chunk.table->id(), Row{}}, chunk.table->size());
        }
    }
    return std::move(rows).finish();
}

std::vector<Location> MatchList::locations() const {
    std::vector<Location> all;
    all.reserve(size_);
    const RowSet members = rows();
    RowIndices picks;
    for (const RowBlock& block : members.blocks()) {
        for (const std::size_t offset : block.list(picks)) {
            all.push_back({block.first.table, block.first.row + offset});
        }
    }
    return all;
}

void MatchList::blank_blocks(std::vector<RowBlock>& blocks) const {
    blocks.clear();
    blocks.resize(blocks_);
    for (RowBlock* block = blocks.data(); const Chunk& chunk : chunks_) {
        if (chunk.members != nullptr) {
            block++->first = chunk.members->first;
            continue;
        }
        for (std::size_t row = 0; row < chunk.table->size(); row += block_rows) {
            block++->first = {chunk.table->id(), static_cast<Row>(row)};
        }
    }
}

} // namespace weft::detail
