#include "pass/chunk_runner.hpp"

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

} // namespace

void ChunkRunner::restart() {
    MatchList& matches = *matches_;
    // A few costly entities must still spread, so a short pass has short pieces.
    const Kernel& loops = kernel();
    group_mask_ = group_mask_for(loops, matches.size());
    switch (loops.cuts) {
    case SplitPolicy::anywhere: break;
    case SplitPolicy::between_groups: step_ = group_mask_ != 0 ? loops.group_rows : 1; break;
    case SplitPolicy::fixed_pieces:
        step_ = std::clamp<std::size_t>(std::bit_floor(matches.size() / 32), 1, block_rows);
        break;
    case SplitPolicy::fixed_blocks: step_ = block_rows; break;
    case SplitPolicy::few_pieces: step_ = length_of_few_pieces(matches.size()); break;
    }
    if (loops.prepare != nullptr) {
        loops.prepare(bound_->closure.object, matches.size(),
                      pieces_span_chunks() ? divide_up(matches.size(), step_)
                                           : matches.number_pieces(step_));
    }
    captures_.resize(loops.captures);
    for (RowBlocks& blocks : captures_) {
        blocks = matches.blank_blocks(pool());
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
    KernelCall call(*bound_);
    if (matches_->is_of_blocks()) {
        return run_blocks(range, call);
    }
    if (range.size() == matches_->size() && kernel().is_plain()) {
        for (const MatchList::Chunk& chunk : matches_->chunks()) {
            call.run_whole(*chunk.table, group_mask_);
        }
        return;
    }
    matches_->walk(range, [&](const MatchList::ChunkSlice& slice) {
        call.enter(*slice.chunk->table);
        run(slice, call);
    });
}

void ChunkRunner::run_capturing(const MatchList::ChunkSlice& slice, const KernelCall& call) {
    const std::size_t end = slice.skip + slice.count;
    for (std::size_t row = slice.skip; row < end;) {
        const std::size_t count = std::min(end - row, block_rows - row % block_rows);
        const bool is_shared = count < block_rows && slice.count < slice.chunk->table->size();
        run_block(dense_rows(row, count), slice.chunk->first_block + row / block_rows, is_shared,
                  call);
        row += count;
    }
}

/// `rows` says where the slice starts.
void ChunkRunner::run_pieces(const MatchList::ChunkSlice& slice, Rows rows,
                             const KernelCall& call) const {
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
        call.run(rows);
        if (rows.indices != nullptr) {
            rows.indices += rows.count;
        } else {
            rows.first += rows.count;
        }
    }
}

/// Scattered rows are slow to arrive. So a block's rows are asked for one block ahead, and its
/// bitmap two blocks ahead.
void ChunkRunner::run_blocks(Range range, KernelCall& call) {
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
            call.prefetch(*chunk->table, chunk->members->first.row,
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
        run_members(slice, is_full(*chunk) ? nullptr : indices_of(chunk).data(), call);
    });
}

void ChunkRunner::run_members(const MatchList::ChunkSlice& slice, KernelCall& call) {
    RowIndices indices;
    const MatchList::Chunk& chunk = *slice.chunk;
    run_members(slice, is_full(chunk) ? nullptr : chunk.members->list(indices).data(), call);
}

/// `indices` list all members of the chunk, or are null if it is full.
void ChunkRunner::run_members(const MatchList::ChunkSlice& slice, const std::uint16_t* indices,
                              KernelCall& call) {
    const MatchList::Chunk& chunk = *slice.chunk;
    Rows rows = dense_rows(indices != nullptr ? 0 : slice.skip, slice.count);
    rows.indices = indices != nullptr ? indices + slice.skip : nullptr;
    call.enter(*chunk.table, chunk.members->first.row);
    if (kernel().prepare != nullptr) {
        run_pieces(slice, rows, call);
    } else {
        run_block(rows, chunk.first_block, slice.count < chunk.members->count, call);
    }
}

/// Runs rows that all lie in one block. It `is_shared` if another range has rows there too.
void ChunkRunner::run_block(Rows rows, std::size_t block, bool is_shared, const KernelCall& call) {
    if (captures_.empty()) {
        return call.run(rows);
    }

    // The loop writes a byte for each row, which vectorises as setting bits would not.
    InlineVector<std::uint8_t, 4 * block_rows> flags(captures_.size() * block_rows);
    if (rows.count < block_rows) {
        std::fill_n(flags.data(), flags.size(), 0);
    }
    rows.flags = flags.data() + rows.first % block_rows;
    call.run(rows);

    for (std::size_t n = 0; n < captures_.size(); ++n) {
        RowBlock part{};
        RowBlock& whole = captures_[n][block];
        (is_shared ? part : whole).assign(&flags[n * block_rows]);
        for (std::size_t i = 0; part.count > 0 && i < RowBlock::word_count; ++i) {
            // Pairs with nothing: the words are read only after the workers have been joined.
            as_atomic(whole.words[i]).fetch_or(part.words[i], std::memory_order_relaxed);
        }
    }
}

void ChunkRunner::run_in_order(std::span<const Location> rows) {
    const std::size_t piece_rows = pieces_span_chunks() ? rows.size() + 1 : 1;
    if (const auto prepare = kernel().prepare) {
        prepare(bound_->closure.object, rows.size(), divide_up(rows.size(), piece_rows));
    }
    std::vector<RowSetBuilder> captured(kernel().captures, RowSetBuilder(pool()));
    InlineVector<std::uint8_t, 4 * block_rows> flags(captured.size() * block_rows);
    KernelCall call(*bound_);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        call.run_row(bound_->plan->all_tables()[rows[i].table], rows[i].row,
                     {.flags = flags.data(), .number = i, .piece = i / piece_rows});
        for (std::size_t n = 0; n < captured.size(); ++n) {
            if (flags[n * block_rows] != 0) {
                captured[n].add(rows[i]);
            }
        }
    }
    captures_.clear();
    for (RowSetBuilder& builder : captured) {
        captures_.push_back(std::move(builder).finish().release());
    }
}

} // namespace weft::detail
