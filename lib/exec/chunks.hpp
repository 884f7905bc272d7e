#pragma once

// The rows that a pass visits, as chunks, and the loops that call its closure for them.

#include "exec/bound_kernel.hpp"
#include "exec/partitioner.hpp"

#include <span>
#include <vector>

namespace weft::detail {

/// The entities that a pass visits, numbered in storage order, so that a Range can name any part.
class MatchList {
public:
    /// A whole table, or some members of one block. Never empty. A list has only one of the two
    /// kinds: blocks if there is a set, or a toggled component is named.
    struct Chunk {
        const Table* table;
        const RowBlock* members; ///< Null for a whole table.
        std::size_t begin;       ///< The number of its first entity.
        std::size_t first_block; ///< Its place in `blank_blocks`.
        std::size_t first_piece; ///< Set by `number_pieces`.
    };

    /// Part of a chunk: `count` of its entities, from its `skip`-th on.
    struct ChunkSlice {
        const Chunk* chunk;
        std::size_t skip;
        std::size_t count;
    };

    /// For a list that is assigned again and again: it then remembers which tables match.
    void keep_tables() { keeps_tables_ = true; }

    /// Lists the entities afresh, in the memory that it has. The keys must be the same each time.
    /// `within` may be null; if not, it must outlive the use of the list.
    void assign(const Tables& tables, const Access& access, const RowSet* within);

    /// The whole of each table that is on any of these.
    void assign_union(std::span<const MatchList* const> others);

    /// Those in one table.
    [[nodiscard]] std::span<const Chunk> chunks_of(const Table& table) const;

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::span<const Chunk> chunks() const { return {chunks_.begin(), chunks_.end()}; }
    [[nodiscard]] bool is_of_blocks() const { return size_ > 0 && chunks_[0].members != nullptr; }

    /// The nearest place to cut, at or before `number`, that is a multiple of `step` into its
    /// chunk.
    [[nodiscard]] std::size_t round_down(std::size_t number, std::size_t step) const {
        return number == size_ ? number : number - (number - chunk_at(number)->begin) % step;
    }

    /// Numbers the pieces that cutting each chunk at every `step` makes, and returns how many.
    std::size_t number_pieces(std::size_t step);

    /// Null if there is none.
    [[nodiscard]] Entity first() const;
    [[nodiscard]] RowSet rows(MemoryPool& pool) const;
    /// The numbers must ascend.
    [[nodiscard]] RowSet rows_numbered(std::span<const std::size_t> numbers,
                                       MemoryPool& pool) const;
    [[nodiscard]] std::vector<Location> locations() const;

    /// An empty block for each that the match list passes through.
    [[nodiscard]] RowBlocks blank_blocks(MemoryPool& pool) const;

    /// Calls `visit(ChunkSlice)` for each chunk that the range meets.
    template <class Visit>
    void walk(Range range, Visit visit) const {
        for (const Chunk* chunk = chunk_at(range.begin); range.begin < range.end; ++chunk) {
            const std::size_t end = std::min(range.end, chunk->begin + size_of(*chunk));
            visit(ChunkSlice{chunk, range.begin - chunk->begin, end - range.begin});
            range.begin = end;
        }
    }

private:
    static std::size_t size_of(const Chunk& chunk) {
        return chunk.members != nullptr ? chunk.members->count : chunk.table->size();
    }

    void clear();
    /// All that match, and unless it keeps them, perhaps others.
    std::span<const Table* const> candidates(const Tables& tables, const ComponentMask& with,
                                             const ComponentMask& without);
    void assign_toggled(const Tables& tables, const Access& access, const RowSet* within);
    void add(const Table& table, const RowBlock* members) {
        const std::size_t begin = size_;
        const std::size_t first_block = blocks_;
        size_ += members != nullptr ? members->count : table.size();
        blocks_ += members != nullptr ? 1 : divide_up(table.size(), block_rows);
        chunks_.push_back({&table, members, begin, first_block, 0});
    }
    [[nodiscard]] const Chunk* chunk_at(std::size_t number) const;

    bool keeps_tables_ = false;
    std::vector<const Table*> tables_; ///< All that match, empty or not,
    std::uint64_t tables_version_ = 0; ///< as of this.
    InlineVector<Chunk, 32> chunks_;
    std::vector<RowBlock> combined_; ///< The members that are not just those of a set or a page.
    std::size_t size_ = 0;
    std::size_t blocks_ = 0;
};

/// Runs a closure along a match list, range by range, and gathers what it captures.
class ChunkRunner {
public:
    ChunkRunner(const BoundKernel& kernel, MatchList& matches, MemoryPool& pool)
        : kernel_(&kernel), matches_(&matches), captures_(pool) {}

    /// Before each run, once the match list has been assigned.
    void restart();

    /// Each chunk is cut only at multiples of this, which is a power of two. With few pieces, it is
    /// their length.
    [[nodiscard]] std::size_t step() const { return step_; }

    /// Several threads may call these at once, for rows that do not overlap.
    void run(Range range);
    /// For rows of a whole table, cut at steps. The columns must be that table's.
    void run(const MatchList::ChunkSlice& slice, std::byte* const* columns) {
        if (kernel_->kernel().prepare != nullptr) {
            run_pieces(slice, {columns, slice.skip, slice.count});
        } else if (captures_.empty()) {
            kernel_->kernel().dense(kernel_->object(),
                                    dense_rows(columns, slice.skip, slice.count));
        } else {
            run_rows(slice, columns);
        }
    }
    /// For members of a block, cut at steps. It sets those of the columns that lie in the table.
    void run_members(const MatchList::ChunkSlice& slice, BoundKernel::Columns& columns);

    /// Once every range has run: the rows for which the closure's `n`-th bool was true.
    RowSet take_capture(std::size_t n) { return RowSet(std::move(captures_[n])); }
    void set_capture(std::size_t n, RowSet rows) {
        captures_.resize(kernel_->kernel().captures);
        captures_[n] = rows.release();
    }

private:
    [[nodiscard]] Rows dense_rows(std::byte* const* columns, std::size_t first,
                                  std::size_t count) const {
        return {columns, first, count, count & group_mask_};
    }
    [[nodiscard]] bool pieces_span_chunks() const {
        return kernel_->kernel().cuts == SplitPolicy::few_pieces;
    }
    [[nodiscard]] std::size_t cut_before(std::size_t number) const;
    void run_whole_tables(BoundKernel::Columns& columns) const;
    void run_rows(const MatchList::ChunkSlice& slice, std::byte* const* columns);
    void run_pieces(const MatchList::ChunkSlice& slice, Rows rows) const;
    void run_blocks(Range range, BoundKernel::Columns& columns);
    void run_members(const MatchList::ChunkSlice& slice, const std::uint16_t* indices,
                     BoundKernel::Columns& columns);
    void run_block(Rows rows, std::size_t block, bool shared);

    const BoundKernel* kernel_;
    MatchList* matches_;
    PoolVector<RowBlocks> captures_;
    std::size_t group_mask_ = 0; ///< Rounds a count down to what the vector loop takes.
    std::size_t step_ = 1;
};

/// Runs a closure for one row at a time, in an order of the caller's choosing.
class OrderedRunner {
public:
    OrderedRunner(const BoundKernel& kernel, const Storage& storage, std::span<const Location> rows,
                  MemoryPool& pool);

    void run(Range range);

    RowSet take_capture(std::size_t n) { return std::move(captures_[n]).finish(); }

private:
    const BoundKernel* kernel_;
    const Storage* storage_;
    std::span<const Location> rows_;
    std::size_t piece_rows_;
    std::vector<RowSetBuilder> captures_;
};

} // namespace weft::detail
