#include "storage/row_set.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// Merges two sets word by word. What `combine` does with a missing block says whether to keep the
/// blocks that only one of them has.
template <class Combine>
RowSet merge(std::span<const RowBlock> a, std::span<const RowBlock> b, Combine combine) {
    const bool keep_a = combine(1, 0) != 0;
    const bool keep_b = combine(0, 1) != 0;
    std::vector<RowBlock> out;
    out.reserve(keep_b ? std::max(a.size(), b.size())
                       : std::min(a.size(), keep_a ? a.size() : b.size()));

    // Takes the blocks before `limit` off the front. The search keeps a small set cheap to combine
    // with a large one.
    const auto skip_to = [&](std::span<const RowBlock>& blocks, Location limit, bool keep) {
        const auto stop =
            std::partition_point(blocks.begin(), blocks.end(),
                                 [&](const RowBlock& block) { return block.first < limit; });
        if (keep) {
            out.insert(out.end(), blocks.begin(), stop);
        }
        blocks = {stop, blocks.end()};
    };
    while (!a.empty() && !b.empty()) {
        if (a.front().first < b.front().first) {
            skip_to(a, b.front().first, keep_a);
        } else if (b.front().first < a.front().first) {
            skip_to(b, a.front().first, keep_b);
        } else {
            RowBlock& block = out.emplace_back();
            block.first = a.front().first;
            for (std::size_t i = 0; i < RowBlock::word_count; ++i) {
                block.words[i] = combine(a.front().words[i], b.front().words[i]);
            }
            block.recount();
            a = a.subspan(1);
            b = b.subspan(1);
        }
    }
    const Location end{TableId::none, Row{}};
    skip_to(a, end, keep_a);
    skip_to(b, end, keep_b);
    return RowSet(std::move(out));
}

std::uint64_t key_of(Location start) {
    return std::uint64_t{index(start.table)} << 32 | index(start.row);
}

} // namespace

RowSet::RowSet(std::vector<RowBlock> blocks) : blocks_(std::move(blocks)) {
    for (RowBlock& block : blocks_) {
        if (block.count == 0) {
            block.recount();
        }
        size_ += block.count;
    }
    std::erase_if(blocks_, [](const RowBlock& block) { return block.count == 0; });
    constexpr std::size_t tolerated_spares = 16; // So that a small frame can reuse its captures.
    if (2 * blocks_.size() + tolerated_spares < blocks_.capacity()) {
        blocks_.shrink_to_fit();
    }
}

std::span<const RowBlock> RowSet::blocks_of(TableId table) const {
    const auto begin = std::partition_point(blocks_.begin(), blocks_.end(),
                                            [&](const auto& b) { return b.first.table < table; });
    return {begin, std::partition_point(begin, blocks_.end(),
                                        [&](const auto& b) { return b.first.table == table; })};
}

bool RowSet::contains(Location location) const {
    const Location start = RowBlock::start_for(location);
    const auto block = std::partition_point(blocks_.begin(), blocks_.end(),
                                            [&](const RowBlock& b) { return b.first < start; });
    return block != blocks_.end() && block->first == start && block->has(location.row);
}

bool RowSet::shares_table(const RowSet& other) const {
    bool shared = false;
    for_each_table([&](TableId table, std::span<const RowBlock> /*blocks*/) {
        shared = shared || !other.blocks_of(table).empty();
    });
    return shared;
}

RowSet operator|(const RowSet& a, const RowSet& b) {
    return merge(a.blocks_, b.blocks_, [](std::uint64_t x, std::uint64_t y) { return x | y; });
}

RowSet operator&(const RowSet& a, const RowSet& b) {
    return merge(a.blocks_, b.blocks_, [](std::uint64_t x, std::uint64_t y) { return x & y; });
}

RowSet operator-(const RowSet& a, const RowSet& b) {
    return merge(a.blocks_, b.blocks_, [](std::uint64_t x, std::uint64_t y) { return x & ~y; });
}

bool operator==(const RowSet& a, const RowSet& b) {
    return std::equal(a.blocks_.begin(), a.blocks_.end(), b.blocks_.begin(), b.blocks_.end(),
                      [](const RowBlock& x, const RowBlock& y) {
                          return x.first == y.first && x.words == y.words;
                      });
}

RowBlock& RowSetBuilder::switch_to(Location start) {
    std::size_t place = blocks_.size();
    if (!places_.empty() || (!blocks_.empty() && start < blocks_.back().first)) {
        for (std::size_t i = places_.size(); i < blocks_.size(); ++i) {
            places_.emplace(key_of(blocks_[i].first), i);
        }
        place = places_.try_emplace(key_of(start), place).first->second;
    }
    if (place == blocks_.size()) {
        blocks_.push_back({.first = start});
    }
    latest_ = &blocks_[place];
    return *latest_;
}

void RowSetBuilder::add(std::span<const RowBlock> blocks) {
    for (const RowBlock& block : blocks) {
        auto& words = block_for(block.first).words;
        for (std::size_t i = 0; i < words.size(); ++i) {
            words[i] |= block.words[i];
        }
    }
}

void RowSetBuilder::add_range(Location first, std::size_t count) {
    const std::size_t end = index(first.row) + count;
    for (std::size_t row = index(first.row); row < end;) {
        const std::size_t bits = std::min(end - row, 64 - row % 64);
        block_for({first.table, static_cast<Row>(row)}).words[row % block_rows / 64] |=
            ~std::uint64_t{0} >> (64 - bits) << (row % 64);
        row += bits;
    }
}

RowSet RowSetBuilder::finish() && {
    if (!places_.empty()) {
        std::sort(blocks_.begin(), blocks_.end(),
                  [](const RowBlock& a, const RowBlock& b) { return a.first < b.first; });
    }
    return RowSet(std::move(blocks_));
}

} // namespace weft::detail
