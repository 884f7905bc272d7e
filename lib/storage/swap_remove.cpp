#include "storage/swap_remove.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace weft::detail {

namespace {

template <std::size_t Size>
void copy_sized(std::byte* to, const std::byte* from, std::span<const RowMove> moves) {
    for (const RowMove move : moves) {
        std::memcpy(to + index(move.to) * Size, from + index(move.from) * Size, Size);
    }
}

void copy_rows(const Column& to, const Column& from, std::span<const RowMove> moves) {
    const std::size_t size = to.component->size;
    if (const RowMove first = moves.front(); first.to + (moves.size() - 1) == moves.back().to &&
                                             first.from + (moves.size() - 1) == moves.back().from) {
        std::memcpy(to.at(first.to), from.at(first.from), moves.size() * size);
        return;
    }
    // A copy of known size is a load and a store; one of unknown size is a call.
    switch (size) {
    case 4: return copy_sized<4>(to.data, from.data, moves);
    case 8: return copy_sized<8>(to.data, from.data, moves);
    case 12: return copy_sized<12>(to.data, from.data, moves);
    case 16: return copy_sized<16>(to.data, from.data, moves);
    case 24: return copy_sized<24>(to.data, from.data, moves);
    case 32: return copy_sized<32>(to.data, from.data, moves);
    default:
        for (const RowMove move : moves) {
            std::memcpy(to.at(move.to), from.at(move.from), size);
        }
    }
}

} // namespace

void copy_trivial(const Table& to, const Table& from, std::span<const RowMove> moves) noexcept {
    for (const Column& column : from.columns()) {
        const Column target = to.column(*column.component);
        if (column.component->is_trivial() && target.data != nullptr) {
            copy_rows(target, column, moves);
        }
    }
}

void move_rest(Table& to, const Table& from, std::span<const RowMove> moves) noexcept {
    for (const RowMove move : moves) {
        for (const Column& column : from.columns()) {
            const Column target = to.column(*column.component);
            if (target.data == nullptr) {
                column.component->drop(column.at(move.from));
            } else if (!column.component->is_trivial()) {
                column.component->relocate(target.at(move.to), column.at(move.from));
            }
        }
        to.change_ticks().inherit(move.to, from.change_ticks(), move.from);
    }
}

namespace {

/// Walks the rows that are in none of the blocks, in ascending order.
class Survivors {
public:
    /// Starts at `row`. `blocks` are those that end after it.
    Survivors(std::span<const RowBlock> blocks, std::size_t row)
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

/// A walk that starts at survivor number `n` of the table.
Survivors survivors_from(std::span<const RowBlock> leaving, std::span<const std::size_t> ranks,
                         std::size_t n) {
    // The first block with more than n survivors before its end.
    const auto block = std::partition_point(leaving.begin(), leaving.end(), [&](const RowBlock& b) {
        const auto i = static_cast<std::size_t>(&b - leaving.data());
        return index(b.first.row) + block_rows - ranks[i + 1] <= n;
    });
    // The row, if that block did not come before it.
    const std::size_t row = n + ranks[static_cast<std::size_t>(block - leaving.begin())];
    const std::size_t start = block == leaving.end() ? row : std::min(row, index(block->first.row));
    Survivors survivors({block, leaving.end()}, start);
    survivors.skip(row - start);
    return survivors;
}

} // namespace

SwapRemovePlan::SwapRemovePlan(Table& table, std::size_t size, std::span<const RowBlock> leaving)
    : table_(&table), leaving_(leaving), ranks_(leaving.size() + 1) {
    for (std::size_t i = 0; i < leaving.size(); ++i) {
        ranks_[i + 1] = ranks_[i] + leaving[i].count;
    }
    new_size_ = size - ranks_.back();

    const auto at_mark = std::partition_point(leaving.begin(), leaving.end(), [&](const auto& b) {
        return index(b.first.row) + block_rows <= new_size_;
    });
    std::size_t holes = ranks_[static_cast<std::size_t>(at_mark - leaving.begin())];
    if (at_mark != leaving.end()) {
        RowIndices picks;
        for (const std::size_t offset : at_mark->list(picks)) {
            holes += index(at_mark->first.row) + offset < new_size_ ? 1U : 0U;
        }
    }
    survivors_below_end_ = new_size_ - holes;
}

std::span<const RowMove> SwapRemovePlan::moves(std::size_t block,
                                               std::span<const std::uint16_t> picks,
                                               RowMoves& buffer) const {
    const Row first = leaving_[block].first.row;
    if (index(first) >= new_size_) {
        return {};
    }
    Survivors survivors = survivors_from(leaving_, ranks_, survivors_below_end_ + ranks_[block]);
    std::size_t count = 0;
    for (; count < picks.size() && index(first + picks[count]) < new_size_; ++count) {
        buffer[count] = {.to = first + picks[count], .from = survivors.take()};
    }
    return {buffer.data(), count};
}

} // namespace weft::detail
