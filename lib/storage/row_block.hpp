#pragma once

#include "storage/location.hpp"
#include "support/prefetch.hpp"

#include <weft/detail/kernel.hpp>

#include <array>
#include <cstdint>
#include <span>

namespace weft::detail {

/// Rows within one block, counted from its first row.
using Picks = std::array<std::uint16_t, block_rows>;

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

    void recount();

    void prefetch() const {
        for (const std::size_t word : {std::size_t{0}, word_count / 2, word_count - 1}) {
            detail::prefetch(&words[word]);
        }
    }

    /// From a byte for each row, 0 or 1.
    void assign(const std::uint8_t* flags);

    /// Lists the members in ascending order, in `buffer`.
    std::span<const std::uint16_t> list(Picks& buffer) const;
};

} // namespace weft::detail
