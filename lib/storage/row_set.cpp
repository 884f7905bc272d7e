#include "storage/row_set.hpp"

#include "platform/bits.hpp"
#include "storage/row_merge.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace weft::detail {

namespace {

/// For each value of a byte, which of its bits are set, and how many.
struct ByteMembers {
    std::array<std::array<std::uint16_t, 8>, 256> bits{};
    std::array<std::uint8_t, 256> counts{};

    constexpr ByteMembers() {
        for (std::size_t byte = 0; byte < 256; ++byte) {
            for (std::uint16_t bit = 0; bit < 8; ++bit) {
                if ((byte >> bit & 1) != 0) {
                    bits[byte][counts[byte]++] = bit;
                }
            }
        }
    }
};

constexpr ByteMembers byte_members;

/// Returns the word without that member. It writes in any case, and keeps only a real one.
std::uint64_t list_lowest(std::uint64_t word, int base, std::uint16_t*& out) {
    *out = static_cast<std::uint16_t>(base + std::countr_zero(word | std::uint64_t{1} << 63));
    out += word != 0 ? 1 : 0;
    return word & (word - 1);
}

using Words = std::span<const std::uint64_t, RowBlock::word_count>;

/// A loop over a word's members mispredicts its end, so the first few steps are taken in any case.
template <int SureSteps>
void list_word(std::uint64_t word, int base, std::uint16_t*& out) {
    for (int i = 0; i < SureSteps; ++i) {
        word = list_lowest(word, base, out);
    }
    while (word != 0) {
        word = list_lowest(word, base, out);
    }
}

/// For fewer members than words.
std::uint16_t* list_few(Words words, std::uint16_t* out) {
    unsigned used = 0;
    for (std::size_t i = 0; i < words.size(); ++i) {
        used |= unsigned{words[i] != 0} << i;
    }
    for (; used != 0; used &= used - 1) {
        const int i = std::countr_zero(used);
        list_word<2>(words[static_cast<std::size_t>(i)], 64 * i, out);
    }
    return out;
}

std::uint16_t* list_sparse(Words words, std::uint16_t* out) {
    for (int base = 0; const std::uint64_t word : words) {
        list_word<4>(word, base, out);
        base += 64;
    }
    return out;
}

/// Merges two sets word by word.
template <class Combine>
RowSet merge(const RowBlocks& a, const RowBlocks& b, Combine combine) {
    const std::size_t within_a = combine(1, 0) != 0 ? a.size() : std::min(a.size(), b.size());
    RowBlocks out((a.empty() ? b : a).get_allocator());
    out.reserve(combine(0, 1) != 0 ? std::max(a.size(), b.size()) : within_a);
    walk_merge(
        a, b, combine,
        [&](const RowBlock& x, const RowBlock& y) { out.emplace_back(x).combine(y, combine); },
        [&](std::span<const RowBlock> kept) { out.insert(out.end(), kept.begin(), kept.end()); });
    return RowSet(std::move(out));
}

std::uint64_t key_of(Location start) {
    return std::uint64_t{index(start.table)} << 32 | index(start.row);
}

} // namespace

void RowBlock::recount() {
    count = count_bits(Words(words));
}

RowBlock RowBlock::up_to(Location start, Row end) {
    RowBlock block{start, std::min(block_rows, index(end) - index(start.row))};
    std::fill_n(block.words.begin(), block.count / 64, ~std::uint64_t{0});
    if (block.count % 64 != 0) {
        block.words[block.count / 64] = (std::uint64_t{1} << block.count % 64) - 1;
    }
    return block;
}

std::size_t RowBlock::rank(std::size_t rows) const {
    if (rows == block_rows) {
        return count;
    }
    std::uint64_t total = count_bits(words[rows / 64] & ((std::uint64_t{1} << rows % 64) - 1));
    for (std::size_t i = 0; i < rows / 64; ++i) {
        total += count_bits(words[i]);
    }
    return total;
}

std::span<const std::uint16_t> RowBlock::list(RowIndices& buffer) const {
    std::uint16_t* out = buffer.data();
    if (count < word_count) {
        return {out, list_few(words, out)};
    }
    if (count < 2 * word_count) {
        return {out, list_sparse(words, out)};
    }

    // No branch on the data: it writes eight rows for each byte, and keeps those that are members.
    std::array<std::uint16_t, 8> base{};
    for (const std::uint64_t word : words) {
        for (std::size_t shift = 0; shift < 64; shift += 8) {
            const auto byte = static_cast<std::uint8_t>(word >> shift);
            std::array<std::uint16_t, 8> rows = byte_members.bits[byte];
            for (std::size_t i = 0; i < 8; ++i) {
                rows[i] += base[i];
                base[i] += 8;
            }
            std::memcpy(out, rows.data(), sizeof rows);
            out += byte_members.counts[byte];
        }
    }
    return {buffer.data(), out};
}

void RowBlock::assign(const std::uint8_t* flags) {
    count = pack_flags(flags, std::span(words));
}

RowSet::RowSet(RowBlocks blocks) : blocks_(std::move(blocks)) {
    for (RowBlock& block : blocks_) {
        if (block.count == 0) {
            block.recount();
            empty_blocks_ += block.count == 0 ? 1U : 0U;
        }
        size_ += block.count;
    }
    drop_empty_blocks();
    constexpr std::size_t tolerated_spares = 16; // So that a small capture is not copied.
    if (2 * blocks_.size() + tolerated_spares < blocks_.capacity()) {
        try_shrink(blocks_);
    }
}

std::span<const RowBlock> RowSet::blocks_of(TableId table) const {
    return std::ranges::equal_range(blocks_, table, {}, [](auto& b) { return b.first.table; });
}

bool RowSet::contains(Location location) const {
    const Location start = RowBlock::start_for(location);
    const auto block = std::ranges::lower_bound(blocks_, start, {}, &RowBlock::first);
    return block != blocks_.end() && block->first == start && block->has(location.row);
}

void RowSet::add(const RowSet& other) {
    constexpr std::size_t most_insertions = 8;
    if (blocks_.empty() || other.blocks_.size() > most_insertions) {
        *this = *this | other;
        return;
    }
    const auto find = [&](Location first) {
        return std::ranges::lower_bound(blocks_, first, {}, &RowBlock::first);
    };
    const auto is_new = [&](const RowBlock& block) {
        const auto at = find(block.first);
        return at == blocks_.end() || at->first != block.first;
    };
    reserve_more(blocks_, static_cast<std::size_t>(std::ranges::count_if(other.blocks_, is_new)));
    for (const RowBlock& block : other.blocks_) {
        if (is_new(block)) {
            blocks_.insert(find(block.first), {.first = block.first});
            ++empty_blocks_;
        }
        RowBlock& own = *find(block.first);
        empty_blocks_ -= own.count == 0 ? 1U : 0U;
        size_ -= own.count;
        own.combine(block, std::bit_or{});
        size_ += own.count;
    }
}

void RowSet::subtract(const RowBlock& members) noexcept {
    RowBlock& own = *std::ranges::lower_bound(blocks_, members.first, {}, &RowBlock::first);
    own.combine(members, std::bit_xor{});
    size_ -= members.count;
    empty_blocks_ += own.count == 0 ? 1U : 0U;
}

void RowSet::drop_empty_blocks() noexcept {
    if (empty_blocks_ > 0) {
        std::erase_if(blocks_, [](const RowBlock& block) { return block.count == 0; });
        empty_blocks_ = 0;
    }
}

RowSet operator|(const RowSet& a, const RowSet& b) {
    return merge(a.blocks_, b.blocks_, std::bit_or<std::uint64_t>{});
}

RowSet operator&(const RowSet& a, const RowSet& b) {
    return merge(a.blocks_, b.blocks_, std::bit_and<std::uint64_t>{});
}

RowSet operator-(const RowSet& a, const RowSet& b) {
    return merge(a.blocks_, b.blocks_, BitAndNot{});
}

RowBlock& RowSetBuilder::switch_to(Location start) {
    std::size_t place = blocks_.size();
    if (!places_ && !blocks_.empty() && start < blocks_.back().first) {
        places_.emplace(blocks_.get_allocator().pool());
    }
    if (places_) {
        for (std::size_t i = places_->size(); i < blocks_.size(); ++i) {
            places_->emplace(key_of(blocks_[i].first), i);
        }
        place = places_->try_emplace(key_of(start), place).first->second;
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
        std::ranges::transform(words, block.words, words.begin(), std::bit_or{});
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
    if (places_) {
        std::ranges::sort(blocks_, {}, &RowBlock::first);
    }
    return RowSet(std::move(blocks_));
}

} // namespace weft::detail
