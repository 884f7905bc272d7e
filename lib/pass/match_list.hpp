#pragma once

#include "pass/pass_plan.hpp"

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

    /// Lists the plan's entities afresh, in the memory that the list has. `within` may be null; if
    /// not, it must outlive the use of the list.
    void assign(const PassPlan& plan, const RowSet* within);

    /// How far a search has come through a plan's tables.
    struct Progress {
        std::size_t table = 0;
        std::size_t row = 0;
    };
    /// For a plan that names a toggled component: lists only its next `most` blocks with matches.
    void assign_next(const PassPlan& plan, Progress& progress, std::size_t most);

    /// How many `assign` would list, with no set.
    [[nodiscard]] static std::size_t count(const PassPlan& plan);

    /// Lists the whole of each table that is on any of the other lists.
    void assign_union(std::span<const MatchList* const> others);

    /// The chunks that lie in one table.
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
    [[nodiscard]] std::vector<Entity> handles() const;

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
    template <class Walk>
    void assign_toggled(const PassPlan& plan, Walk walk);
    void add(const Table& table, const RowBlock* members) {
        const std::size_t begin = size_;
        const std::size_t first_block = blocks_;
        size_ += members != nullptr ? members->count : table.size();
        blocks_ += members != nullptr ? 1 : divide_up(table.size(), block_rows);
        chunks_.push_back({&table, members, begin, first_block, 0});
    }
    [[nodiscard]] const Chunk* chunk_at(std::size_t number) const;

    InlineVector<Chunk, 32> chunks_;
    std::vector<RowBlock> combined_; ///< The members of the chunks that combine several bitmaps.
    std::size_t size_ = 0;
    std::size_t blocks_ = 0;
};

} // namespace weft::detail
