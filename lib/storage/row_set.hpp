#pragma once

#include "storage/entity_index.hpp"
#include "storage/memory_pool.hpp"

#include <weft/detail/kernel.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace weft::detail {

/// Rows within one block, counted from its first row.
using RowIndices = std::array<std::uint16_t, block_rows>;

/// As `std::bit_and` and `std::bit_or`, for a difference.
struct BitAndNot {
    constexpr std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const { return a & ~b; }
};

/// A bit for each of `block_rows` consecutive rows of one table.
struct RowBlock {
    static constexpr std::size_t word_count = block_rows / 64;

    Location first; ///< Its row is a multiple of `block_rows`.
    std::size_t count = 0;
    std::array<std::uint64_t, word_count> words{};

    /// Where the block that covers `location` starts.
    static Location start_for(Location location) {
        return {location.table, static_cast<Row>(index(location.row) / block_rows * block_rows)};
    }

    [[nodiscard]] bool has(Row row) const {
        return (words[index(row) % block_rows / 64] >> (index(row) % 64) & 1) != 0;
    }

    /// Leaves `count` for `recount` to mend.
    void add(Row row) {
        words[index(row) % block_rows / 64] |= std::uint64_t{1} << (index(row) % 64);
    }

    /// Leaves `count` for `recount` to mend.
    void remove(Row row) {
        words[index(row) % block_rows / 64] &= ~(std::uint64_t{1} << (index(row) % 64));
    }

    void recount();

    /// The rows of the block at `start` that are below `end`, which is not before it.
    static RowBlock up_to(Location start, Row end);

    /// `count` consecutive rows, which lie in one block.
    static RowBlock run_of(Location first, std::size_t count) {
        RowBlock rows = up_to(start_for(first), first.row + count);
        rows.combine(up_to(start_for(first), first.row), BitAndNot{});
        return rows;
    }

    /// How many members come before this many of its rows.
    [[nodiscard]] std::size_t rank(std::size_t rows) const;

    /// The first member. It must have one.
    [[nodiscard]] Row lowest() const {
        std::size_t i = 0;
        while (words[i] == 0) {
            ++i;
        }
        return first.row + (64 * i + static_cast<std::size_t>(std::countr_zero(words[i])));
    }

    /// Replaces each word with `operation(word, other's word)`.
    template <class Operation>
    void combine(const RowBlock& other, Operation operation) {
        for (std::size_t i = 0; i < word_count; ++i) {
            words[i] = operation(words[i], other.words[i]);
        }
        recount();
    }

    /// Adds rows of the same block that are no members yet. Both must be counted.
    void add_others(const RowBlock& others) {
        for (std::size_t i = 0; i < word_count; ++i) {
            words[i] |= others.words[i];
        }
        count += others.count;
    }

    void prefetch() const {
        for (const std::size_t word : {std::size_t{0}, word_count / 2, word_count - 1}) {
            detail::prefetch(&words[word]);
        }
    }

    /// From a byte for each row, 0 or 1.
    void assign(const std::uint8_t* flags);

    /// Lists the members in ascending order, in `buffer`.
    std::span<const std::uint16_t> list(RowIndices& buffer) const;

    /// Calls `visit(Row)` for each member, in ascending order.
    template <class Visit>
    void for_each(Visit visit) const {
        RowIndices buffer;
        for (const std::size_t offset : list(buffer)) {
            visit(first.row + offset);
        }
    }

    /// Calls `visit(Row first, std::size_t count)` for each run of consecutive members, in order.
    template <class Visit>
    void for_each_run(Visit visit) const {
        if (count == block_rows) {
            return visit(first.row, block_rows);
        }
        RowIndices buffer;
        const std::span<const std::uint16_t> rows = list(buffer);
        for (std::size_t begin = 0, end = 1; begin < rows.size(); ++end) {
            if (end == rows.size() || rows[end] != rows[end - 1] + 1) {
                visit(first.row + rows[begin], end - begin);
                begin = end;
            }
        }
    }

    friend bool operator==(const RowBlock& a, const RowBlock& b) = default;
};

using RowBlocks = PoolVector<RowBlock>;

/// A set of rows: a bitmap of each table, of which only the blocks with members are stored, in
/// storage order. It describes entities only until their rows move.
class RowSet {
public:
    RowSet() = default;

    /// Takes blocks in storage order. Counts those whose count is 0, and drops the empty ones.
    explicit RowSet(RowBlocks blocks);

    /// Becomes empty, and hands over its memory.
    [[nodiscard]] RowBlocks release() noexcept {
        size_ = empty_blocks_ = 0;
        return std::exchange(blocks_, {});
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] std::span<const RowBlock> blocks() const { return blocks_; }
    [[nodiscard]] std::span<const RowBlock> blocks_of(TableId table) const;
    [[nodiscard]] bool contains(Location location) const;

    // Edits in place, whose cost follows the argument. They can leave empty blocks, which must be
    // dropped before any other use.

    /// If it throws, nothing has changed.
    void add(const RowSet& other);
    /// These must all be members.
    void subtract(const RowBlock& members) noexcept;
    void drop_empty_blocks() noexcept;

    /// Calls `visit(TableId, std::span<const RowBlock>)` for each table that has members.
    template <class Visit>
    void for_each_table(Visit visit) const {
        for (std::size_t at = 0; at < blocks_.size();) {
            const std::span<const RowBlock> blocks = blocks_of(blocks_[at].first.table);
            visit(blocks.front().first.table, blocks);
            at += blocks.size();
        }
    }

    friend RowSet operator|(const RowSet& a, const RowSet& b);
    friend RowSet operator&(const RowSet& a, const RowSet& b);
    friend RowSet operator-(const RowSet& a, const RowSet& b);
    friend bool operator==(const RowSet& a, const RowSet& b) = default;

private:
    RowBlocks blocks_;
    std::size_t size_ = 0;
    std::size_t empty_blocks_ = 0;
};

/// Gathers rows in any order, and any number of times each.
class RowSetBuilder {
public:
    explicit RowSetBuilder(MemoryPool& pool) : blocks_(pool) {}

    void add(Location location) { block_for(location).add(location.row); }
    void add(std::span<const RowBlock> blocks);
    void add_range(Location first, std::size_t count);
    RowSet finish() &&;

private:
    RowBlock& block_for(Location location) {
        const Location start = RowBlock::start_for(location);
        return latest_ != nullptr && latest_->first == start ? *latest_ : switch_to(start);
    }
    RowBlock& switch_to(Location start);

    RowBlocks blocks_;
    RowBlock* latest_ = nullptr;
    /// Nothing for as long as the blocks have come in storage order.
    std::optional<std::pmr::unordered_map<std::uint64_t, std::size_t>> places_;
};

} // namespace weft::detail
