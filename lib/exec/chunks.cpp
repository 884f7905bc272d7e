#include "exec/chunks.hpp"

#include "platform/atomic_ref.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace weft::detail {

namespace {

/// Whether a chunk has every row of its block, so that the vector loop can take it.
bool is_full(const MatchList::Chunk& chunk) {
    return chunk.members->count == chunk.table->rows_in_block(chunk.members->first.row);
}

/// Each piece costs a copy and a merge of its total, so only long passes get more than 16. The bits
/// of a fold follow from these numbers.
std::size_t length_of_few_pieces(std::size_t rows) {
    const std::size_t pieces = std::clamp<std::size_t>(rows / 16'384, 16, 64);
    return std::max<std::size_t>(divide_up(rows, pieces), 16);
}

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

    /// The rows of a block that match, among `within` or else all. Null if there are none. Unless a
    /// set or a page has just those, they are put in `result`.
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

inline std::span<const Table* const> MatchList::candidates(const Tables& tables,
                                                           const ComponentMask& with,
                                                           const ComponentMask& without) {
    if (!keeps_tables_) {
        return tables.candidates(with);
    }
    if (tables_version_ != tables.version()) {
        tables_.clear();
        std::ranges::copy_if(
            tables.candidates(with), std::back_inserter(tables_),
            [&](const Table* table) { return table->mask().matches(with, without); });
        tables_version_ = tables.version();
    }
    return tables_;
}

void MatchList::assign(const Tables& tables, const Access& access, const RowSet* within) {
    clear();
    if (access.toggled != nullptr) {
        return assign_toggled(tables, access, within);
    }
    const ComponentMask& with = access.with;
    const ComponentMask& without = access.without;
    if (within == nullptr) {
        const auto matches = [&, types = tables.type_count()](const Table* table) {
            return table->mask().matches(with, without, types);
        };
        const bool is_reused = keeps_tables_;
        // With the sums in registers: this loop is a good part of a small pass.
        std::size_t size = 0;
        std::size_t blocks = 0;
        for (const Table* table : candidates(tables, with, without)) {
            if (const std::size_t rows = table->size(); rows > 0 && (is_reused || matches(table))) {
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

void MatchList::assign_toggled(const Tables& tables, const Access& access, const RowSet* within) {
    const ComponentMask with = access.with - *access.toggled;
    ToggledKeys keys(access, tables.type_count());
    const auto enter = [&](const Table& table) {
        return table.mask().matches(with, access.without, tables.type_count()) && keys.enter(table);
    };
    combined_.clear();
    RowBlock result;
    const auto add_block = [&](const Table& table, Row first, const RowBlock* among) {
        if (const RowBlock* const members = keys.match(first, among, result)) {
            add(table, members);
            if (members == &result) {
                combined_.push_back(result);
            }
        }
    };
    if (within != nullptr) {
        within->for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
            for (const RowBlock& block : blocks.first(enter(tables[id]) ? blocks.size() : 0)) {
                add_block(tables[id], block.first.row, &block);
            }
        });
    } else {
        for (const Table* table : candidates(tables, with, access.without)) {
            const std::size_t rows = enter(*table) ? table->size() : 0;
            chunks_.reserve(chunks_.size() + divide_up(rows, block_rows));
            for (std::size_t first = 0; first < rows; first += block_rows) {
                add_block(*table, Row{} + first, nullptr);
            }
        }
    }
    // Only now do those stay where they are.
    for (std::size_t i = 0, next = 0; next < combined_.size(); ++i) {
        if (chunks_[i].members == &result) {
            chunks_[i].members = &combined_[next++];
        }
    }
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

void ChunkRunner::restart() {
    MatchList& matches = *matches_;
    // A few costly entities must still spread, so a short pass has no groups, and short pieces.
    const Kernel& loops = kernel_->kernel();
    group_mask_ = ~(loops.group_rows - 1);
    switch (loops.cuts) {
    case SplitPolicy::anywhere: break;
    case SplitPolicy::between_groups:
        step_ = matches.size() >= 4 * loops.group_rows ? loops.group_rows : 1;
        group_mask_ = step_ > 1 ? group_mask_ : 0;
        break;
    case SplitPolicy::fixed_pieces:
        step_ = std::clamp<std::size_t>(std::bit_floor(matches.size() / 32), 1, block_rows);
        break;
    case SplitPolicy::fixed_blocks: step_ = block_rows; break;
    case SplitPolicy::few_pieces: step_ = length_of_few_pieces(matches.size()); break;
    }
    if (loops.prepare != nullptr) {
        loops.prepare(kernel_->object(), matches.size(),
                      pieces_span_chunks() ? divide_up(matches.size(), step_)
                                           : matches.number_pieces(step_));
    }
    if (loops.captures > 0) {
        captures_.resize(loops.captures);
        for (RowBlocks& blocks : captures_) {
            blocks = matches.blank_blocks(*captures_.get_allocator().pool());
        }
    }
}

inline std::size_t ChunkRunner::cut_before(std::size_t number) const {
    return pieces_span_chunks() && number < matches_->size() ? number - number % step_
                                                             : matches_->round_down(number, step_);
}

void ChunkRunner::run(Range range) {
    if (step_ > 1 && range.size() < matches_->size()) {
        range = {cut_before(range.begin), cut_before(range.end)};
    }
    BoundKernel::Columns columns;
    kernel_->start_columns(columns);
    if (matches_->is_of_blocks()) {
        return run_blocks(range, columns);
    }
    if (range.size() == matches_->size() && kernel_->kernel().prepare == nullptr &&
        captures_.empty()) {
        return run_whole_tables(columns);
    }
    matches_->walk(range, [&](const MatchList::ChunkSlice& slice) {
        kernel_->find_columns(*slice.chunk->table, columns);
        run(slice, columns.data());
    });
}

/// A pass that is not split may be over many short tables, so this loop does the least it can.
void ChunkRunner::run_whole_tables(BoundKernel::Columns& columns) const {
    const Kernel::Loop loop = kernel_->kernel().dense;
    std::byte* const object = kernel_->object();
    Rows rows = dense_rows(columns.data(), 0, 0);
    for (const MatchList::Chunk& chunk : matches_->chunks()) {
        kernel_->find_columns(*chunk.table, columns);
        rows.count = chunk.table->size();
        rows.grouped = rows.count & group_mask_;
        loop(object, rows);
    }
}

void ChunkRunner::run_rows(const MatchList::ChunkSlice& slice, std::byte* const* columns) {
    const std::size_t end = slice.skip + slice.count;
    for (std::size_t row = slice.skip; row < end;) {
        const std::size_t count = std::min(end - row, block_rows - row % block_rows);
        const bool shared = count < block_rows && slice.count < slice.chunk->table->size();
        run_block(dense_rows(columns, row, count), slice.chunk->first_block + row / block_rows,
                  shared);
        row += count;
    }
}

/// `rows` are those of the whole slice.
void ChunkRunner::run_pieces(const MatchList::ChunkSlice& slice, Rows rows) const {
    const std::size_t end = slice.skip + slice.count;
    for (std::size_t at = slice.skip; at < end; at += rows.count) {
        rows.number = slice.chunk->begin + at;
        if (pieces_span_chunks()) {
            rows.count = std::min(step_ - rows.number % step_, end - at);
            rows.piece = rows.number / step_;
        } else {
            rows.count = std::min(step_, end - at);
            rows.piece = slice.chunk->first_piece + at / step_;
        }
        kernel_->kernel().dense(kernel_->object(), rows);
        if (rows.indices != nullptr) {
            rows.indices += rows.count;
        } else {
            rows.first += rows.count;
        }
    }
}

/// Scattered rows are slow to arrive, so each block's are asked for while the one before runs, and
/// its bitmap while the one before that does.
void ChunkRunner::run_blocks(Range range, BoundKernel::Columns& columns) {
    std::array<RowIndices, 2> indices;
    const auto indices_of = [&](const MatchList::Chunk* chunk) -> RowIndices& {
        return indices[chunk->first_block % 2];
    };
    const auto has_next = [&](const MatchList::Chunk* chunk) {
        return chunk->begin + chunk->members->count < range.end;
    };
    const auto ask_for = [&](const MatchList::Chunk* chunk) {
        if (has_next(chunk)) {
            chunk[1].members->prefetch();
        }
        if (!is_full(*chunk)) {
            kernel_->prefetch(*chunk->table, chunk->members->first.row,
                              chunk->members->list(indices_of(chunk)));
        }
    };
    matches_->walk(range, [&](const MatchList::ChunkSlice& slice) {
        const MatchList::Chunk* const chunk = slice.chunk;
        if (chunk->begin <= range.begin) {
            ask_for(chunk);
        }
        if (has_next(chunk)) {
            ask_for(chunk + 1);
        }
        run_members(slice, is_full(*chunk) ? nullptr : indices_of(chunk).data(), columns);
    });
}

void ChunkRunner::run_members(const MatchList::ChunkSlice& slice, BoundKernel::Columns& columns) {
    RowIndices indices;
    const MatchList::Chunk& chunk = *slice.chunk;
    run_members(slice, is_full(chunk) ? nullptr : chunk.members->list(indices).data(), columns);
}

/// `indices` list all members of the chunk, or are null if it is full.
void ChunkRunner::run_members(const MatchList::ChunkSlice& slice, const std::uint16_t* indices,
                              BoundKernel::Columns& columns) {
    const MatchList::Chunk& chunk = *slice.chunk;
    BoundKernel::Presence presence;
    Rows rows = dense_rows(columns.data(), indices != nullptr ? 0 : slice.skip, slice.count);
    rows.indices = indices != nullptr ? indices + slice.skip : nullptr;
    rows.presence = kernel_->find_block(*chunk.table, chunk.members->first.row, columns, presence);
    if (kernel_->kernel().prepare != nullptr) {
        run_pieces(slice, rows);
    } else {
        run_block(rows, chunk.first_block, slice.count < chunk.members->count);
    }
}

/// Runs rows that all lie in one block. It is `shared` if another range has rows there too.
void ChunkRunner::run_block(Rows rows, std::size_t block, bool shared) {
    const Kernel::Loop loop = rows.indices != nullptr || rows.presence != nullptr
                                  ? kernel_->kernel().sparse
                                  : kernel_->kernel().dense;
    if (captures_.empty()) {
        return loop(kernel_->object(), rows);
    }

    // The loop writes a byte for each row, which vectorises as setting bits would not.
    InlineVector<std::uint8_t, 4 * block_rows> flags(captures_.size() * block_rows);
    if (rows.count < block_rows) {
        std::fill_n(flags.data(), flags.size(), 0);
    }
    rows.flags = flags.data() + rows.first % block_rows;
    loop(kernel_->object(), rows);

    for (std::size_t n = 0; n < captures_.size(); ++n) {
        RowBlock part{};
        RowBlock& whole = captures_[n][block];
        (shared ? part : whole).assign(&flags[n * block_rows]);
        for (std::size_t i = 0; part.count > 0 && i < RowBlock::word_count; ++i) {
            // Pairs with nothing: the words are read only after the workers have been joined.
            as_atomic(whole.words[i]).fetch_or(part.words[i], std::memory_order_relaxed);
        }
    }
}

OrderedRunner::OrderedRunner(const BoundKernel& kernel, const Storage& storage,
                             std::span<const Location> rows, MemoryPool& pool)
    : kernel_(&kernel), storage_(&storage), rows_(rows),
      piece_rows_(kernel.kernel().cuts == SplitPolicy::few_pieces ? rows.size() + 1 : 1) {
    captures_.reserve(kernel.kernel().captures);
    while (captures_.size() < kernel.kernel().captures) {
        captures_.emplace_back(pool);
    }
    if (const auto prepare = kernel.kernel().prepare) {
        prepare(kernel.object(), rows.size(), divide_up(rows.size(), piece_rows_));
    }
}

void OrderedRunner::run(Range range) {
    BoundKernel::Columns columns;
    InlineVector<std::uint8_t, 4 * block_rows> flags(captures_.size() * block_rows);
    for (std::size_t i = range.begin; i < range.end; ++i) {
        const Location stop = rows_[i];
        const Table& table = storage_->tables[stop.table];
        kernel_->start_columns(columns);
        const std::size_t row = kernel_->find_row(table, stop.row, columns);
        kernel_->kernel().dense(kernel_->object(), {.columns = columns.data(),
                                                    .first = row,
                                                    .count = 1,
                                                    .flags = flags.data(),
                                                    .number = i,
                                                    .piece = i / piece_rows_});
        for (std::size_t n = 0; n < captures_.size(); ++n) {
            if (flags[n * block_rows] != 0) {
                captures_[n].add(stop);
            }
        }
    }
}

} // namespace weft::detail
