#include "pass/match_list.hpp"

#include <algorithm>
#include <limits>

namespace weft::detail {

namespace {

/// The toggled components of two keys, in one table at a time.
class ToggledKeys {
public:
    ToggledKeys(const Access& access, std::size_t types) {
        (access.with & *access.toggled)
            .for_each([&](ComponentId id) { ids_.push_back(id); }, types);
        required_ = ids_.size();
        (access.without & *access.toggled)
            .for_each([&](ComponentId id) { ids_.push_back(id); }, types);
    }

    /// How many rows of the table match, unless that takes a look at its blocks.
    [[nodiscard]] std::optional<std::size_t> count(const Table& table) const {
        if (ids_.size() != 1) {
            return ids_.size() == 0 ? std::optional(table.size()) : std::nullopt;
        }
        const std::size_t holders = table.count_holders(ids_[0]);
        return required_ > 0 ? holders : table.size() - holders;
    }

    /// Returns false if no row of the table can match.
    bool enter(const Table& table) {
        table_ = &table;
        columns_.resize(0);
        for (std::size_t i = 0; i < ids_.size(); ++i) {
            const ToggledColumn* const column = table.toggled().find(ids_[i]);
            if (column != nullptr && column->has_pages()) {
                columns_.push_back(column);
            } else if (i < required_) {
                return false;
            }
        }
        return true;
    }

    /// The rows of a block that match, among `within` or else among all. Null if there are none. If
    /// no set and no page has exactly the matching rows, they are put in `result`.
    const RowBlock* match(Row first, const RowBlock* within, RowBlock& result) const {
        const RowBlock* rows = within;
        const auto combine = [&](const Page& page, auto operation) {
            result = *rows;
            result.combine(page.members(), operation);
            rows = &result;
        };
        for (std::size_t i = 0; i < required_; ++i) {
            const Page* const page = columns_[i]->page(first);
            if (page == nullptr) {
                return nullptr;
            }
            if (rows == nullptr) {
                rows = &page->members();
            } else {
                combine(*page, std::bit_and{});
            }
        }
        if (rows == nullptr) {
            result = RowBlock::up_to({table_->id(), first}, table_->end());
            rows = &result;
        }
        for (std::size_t i = required_; i < columns_.size(); ++i) {
            if (const Page* const page = columns_[i]->page(first)) {
                combine(*page, BitAndNot{});
            }
        }
        return rows->count > 0 ? rows : nullptr;
    }

private:
    InlineVector<ComponentId, 8> ids_; ///< The required ones, and then the excluded.
    std::size_t required_;
    const Table* table_ = nullptr;
    InlineVector<const ToggledColumn*, 8> columns_; ///< Of those that have pages there.
};

} // namespace

void MatchList::clear() {
    chunks_.resize(0);
    size_ = 0;
    blocks_ = 0;
}

/// `walk(keys, add_block)` offers the blocks.
template <class Walk>
void MatchList::assign_toggled(const PassPlan& plan, Walk walk) {
    clear();
    ToggledKeys keys(plan.access(), plan.all_tables().type_count());
    combined_.clear();
    RowBlock result;
    walk(keys, [&](const Table& table, Row first, const RowBlock* among) {
        if (const RowBlock* const members = keys.match(first, among, result)) {
            add(table, members);
            if (members == &result) {
                combined_.push_back(result);
            }
        }
    });
    // `combined_` has stopped growing, so pointers into it are now stable.
    for (std::size_t i = 0, next = 0; next < combined_.size(); ++i) {
        if (chunks_[i].members == &result) {
            chunks_[i].members = &combined_[next++];
        }
    }
}

void MatchList::assign_next(const PassPlan& plan, Progress& progress, std::size_t most) {
    assign_toggled(plan, [&](ToggledKeys& keys, auto add_block) {
        auto& [number, row] = progress;
        for (const std::span tables = plan.tables(); number < tables.size(); ++number, row = 0) {
            const Table& table = *tables[number];
            if (keys.count(table) == 0 || !keys.enter(table)) {
                continue;
            }
            chunks_.reserve(std::min(most, chunks_.size() + divide_up(table.size(), block_rows)));
            for (; row < table.size(); row += block_rows) {
                if (chunks_.size() == most) {
                    return;
                }
                add_block(table, Row{} + row, nullptr);
            }
        }
    });
}

std::size_t MatchList::count(const PassPlan& plan) {
    std::optional<ToggledKeys> keys;
    if (plan.access().toggled != nullptr) {
        keys.emplace(plan.access(), plan.all_tables().type_count());
    }
    std::size_t total = 0;
    for (const Table* table : plan.tables()) {
        if (const auto known = keys ? keys->count(*table) : std::optional(table->size())) {
            total += *known;
        } else if (RowBlock result; keys->enter(*table)) {
            for (std::size_t first = 0; first < table->size(); first += block_rows) {
                const RowBlock* const members = keys->match(Row{} + first, nullptr, result);
                total += members != nullptr ? members->count : 0;
            }
        }
    }
    return total;
}

void MatchList::assign(const PassPlan& plan, const RowSet* within) {
    if (Progress start; plan.access().toggled != nullptr && within == nullptr) {
        return assign_next(plan, start, std::numeric_limits<std::size_t>::max());
    }
    if (plan.access().toggled != nullptr) {
        return assign_toggled(plan, [&](ToggledKeys& keys, auto add_block) {
            within->for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
                if (const Table& table = plan.all_tables()[id];
                    plan.visits(table) && keys.enter(table)) {
                    for (const RowBlock& block : blocks) {
                        add_block(table, block.first.row, &block);
                    }
                }
            });
        });
    }
    clear();
    if (within != nullptr) {
        return within->for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
            if (const Table& table = plan.all_tables()[id]; plan.visits(table)) {
                for (const RowBlock& block : blocks) {
                    add(table, &block);
                }
            }
        });
    }
    // The sums stay in registers: this loop is a good part of a small pass.
    std::size_t size = 0;
    std::size_t blocks = 0;
    for (const Table* table : plan.tables()) {
        if (const std::size_t rows = table->size(); rows > 0) {
            chunks_.push_back({table, nullptr, size, blocks, 0});
            size += rows;
            blocks += divide_up(rows, block_rows);
        }
    }
    size_ = size;
    blocks_ = blocks;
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
            while (chunk != end && chunk->table == latest) {
                ++chunk;
            }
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

std::span<const MatchList::Chunk> MatchList::chunks_of(const Table& table) const {
    const auto id_of = [](const Chunk& chunk) { return chunk.table->id(); };
    const Chunk* const first = std::ranges::lower_bound(chunks_, table.id(), {}, id_of);
    if (first == chunks_.end() || first->table != &table) {
        return {};
    }
    return {first, first->members == nullptr
                       ? first + 1
                       : std::ranges::upper_bound(first, chunks_.end(), table.id(), {}, id_of)};
}

const MatchList::Chunk* MatchList::chunk_at(std::size_t number) const {
    return number == 0 ? chunks_.begin()
                       : std::ranges::upper_bound(chunks_, number, {}, &Chunk::begin) - 1;
}

std::size_t MatchList::number_pieces(std::size_t step) {
    std::size_t pieces = 0;
    for (Chunk& chunk : std::span(chunks_.data(), chunks_.size())) {
        chunk.first_piece = pieces;
        pieces += divide_up(size_of(chunk), step);
    }
    return pieces;
}

Entity MatchList::first() const {
    if (size_ == 0) {
        return {};
    }
    const RowBlock* const members = chunks_[0].members;
    return chunks_[0].table->entity(members != nullptr ? members->lowest() : Row{});
}

RowSet MatchList::rows(MemoryPool& pool) const {
    RowSetBuilder rows(pool);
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
    for (const Chunk& chunk : chunks_) {
        const TableId id = chunk.table->id();
        if (chunk.members != nullptr) {
            chunk.members->for_each([&](Row row) { all.push_back({id, row}); });
            continue;
        }
        for (Row row{}; row < chunk.table->end(); row = row + 1) {
            all.push_back({id, row});
        }
    }
    return all;
}

std::vector<Entity> MatchList::handles() const {
    std::vector<Entity> all;
    all.reserve(size_);
    for (const Chunk& chunk : chunks_) {
        const Entity* const handles = chunk.table->entities();
        if (chunk.members != nullptr) {
            chunk.members->for_each([&](Row row) { all.push_back(handles[index(row)]); });
        } else {
            all.insert(all.end(), handles, handles + chunk.table->size());
        }
    }
    return all;
}

RowSet MatchList::rows_numbered(std::span<const std::size_t> numbers, MemoryPool& pool) const {
    RowSetBuilder rows(pool);
    RowIndices indices;
    const Chunk* listed = nullptr;
    for (const std::size_t number : numbers) {
        const Chunk* const chunk = chunk_at(number);
        const std::size_t skip = number - chunk->begin;
        if (chunk->members == nullptr) {
            rows.add({chunk->table->id(), Row{} + skip});
            continue;
        }
        if (chunk != listed) {
            chunk->members->list(indices);
            listed = chunk;
        }
        rows.add({chunk->table->id(), chunk->members->first.row + indices[skip]});
    }
    return std::move(rows).finish();
}

RowBlocks MatchList::blank_blocks(MemoryPool& pool) const {
    RowBlocks blocks(pool);
    blocks.reserve(blocks_);
    for (const Chunk& chunk : chunks_) {
        if (chunk.members != nullptr) {
            blocks.push_back({.first = chunk.members->first});
            continue;
        }
        for (std::size_t row = 0; row < chunk.table->size(); row += block_rows) {
            blocks.push_back({.first = {chunk.table->id(), static_cast<Row>(row)}});
        }
    }
    return blocks;
}

} // namespace weft::detail
