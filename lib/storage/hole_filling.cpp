#include "storage/hole_filling.hpp"

#include <algorithm>
#include <bit>

namespace weft::detail {

namespace {

/// Walks the rows that are in none of the blocks, in ascending order.
class Stayers {
public:
    /// Starts at `row`. `blocks` are those that end after it.
    Stayers(std::span<const RowBlock> blocks, std::size_t row)
        : blocks_(blocks), word_start_(row / 64 * 64), word_(load() >> (row % 64) << (row % 64)) {}

    void skip(std::size_t count) {
        while (count >= static_cast<std::size_t>(std::popcount(word_))) {
            count -= static_cast<std::size_t>(std::popcount(word_));
            next_word();
        }
        for (; count > 0; --count) {
            word_ &= word_ - 1;
        }
    }

    Row take() {
        while (word_ == 0) {
            next_word();
        }
        const auto bit = static_cast<std::size_t>(std::countr_zero(word_));
        word_ &= word_ - 1;
        return static_cast<Row>(word_start_ + bit);
    }

private:
    [[nodiscard]] std::uint64_t load() const {
        const bool covered = !blocks_.empty() && index(blocks_.front().first.row) <= word_start_;
        return ~(covered ? blocks_.front().words[word_start_ % block_rows / 64] : 0);
    }

    void next_word() {
        word_start_ += 64;
        if (!blocks_.empty() && word_start_ >= index(blocks_.front().first.row) + block_rows) {
            blocks_ = blocks_.subspan(1);
        }
        word_ = load();
    }

    std::span<const RowBlock> blocks_;
    std::size_t word_start_;
    std::uint64_t word_;
};

/// A walk that starts at stayer number `n` of the table.
Stayers stayers_from(std::span<const RowBlock> leavers, std::span<const std::size_t> ranks,
                     std::size_t n) {
    // The first block with more than n stayers before its end.
    const auto block = std::partition_point(leavers.begin(), leavers.end(), [&](const RowBlock& b) {
        const auto i = static_cast<std::size_t>(&b - leavers.data());
        return index(b.first.row) + block_rows - ranks[i + 1] <= n;
    });
    // The row, if that block did not come before it.
    const std::size_t row = n + ranks[static_cast<std::size_t>(block - leavers.begin())];
    const std::size_t start = block == leavers.end() ? row : std::min(row, index(block->first.row));
    Stayers stayers({block, leavers.end()}, start);
    stayers.skip(row - start);
    return stayers;
}

} // namespace

HoleFilling::HoleFilling(Table& table, std::size_t size, std::span<const RowBlock> leavers)
    : table_(&table), leavers_(leavers), ranks_(leavers.size() + 1) {
    for (std::size_t i = 0; i < leavers.size(); ++i) {
        ranks_[i + 1] = ranks_[i] + leavers[i].count;
    }
    new_size_ = size - ranks_.back();

    const auto at_mark = std::partition_point(leavers.begin(), leavers.end(), [&](const auto& b) {
        return index(b.first.row) + block_rows <= new_size_;
    });
    std::size_t holes = ranks_[static_cast<std::size_t>(at_mark - leavers.begin())];
    if (at_mark != leavers.end()) {
        Picks picks;
        for (const std::size_t offset : at_mark->list(picks)) {
            holes += index(at_mark->first.row) + offset < new_size_ ? 1U : 0U;
        }
    }
    stayers_below_mark_ = new_size_ - holes;
}

std::span<const RowMove> HoleFilling::moves(std::size_t block, std::span<const std::uint16_t> picks,
                                            RowMoves& buffer) const {
    const Row first = leavers_[block].first.row;
    if (index(first) >= new_size_) {
        return {};
    }
    Stayers stayers = stayers_from(leavers_, ranks_, stayers_below_mark_ + ranks_[block]);
    std::size_t count = 0;
    for (; count < picks.size() && index(first + picks[count]) < new_size_; ++count) {
        buffer[count] = {.to = first + picks[count], .from = stayers.take()};
    }
    return {buffer.data(), count};
}

} // namespace weft::detail
