#include "storage/row_block.hpp"

#include <bit>
#include <cstring>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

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

} // namespace

void RowBlock::recount() {
    int total = 0;
    for (const std::uint64_t word : words) {
        total += std::popcount(word);
    }
    count = static_cast<std::size_t>(total);
}

std::span<const std::uint16_t> RowBlock::list(Picks& buffer) const {
    std::uint16_t* out = buffer.data();
    if (count < word_count / 2) {
        for (std::size_t i = 0; i < word_count; ++i) {
            for (std::uint64_t word = words[i]; word != 0; word &= word - 1) {
                *out++ = static_cast<std::uint16_t>(i * 64 + std::size_t(std::countr_zero(word)));
            }
        }
        return {buffer.data(), out};
    }
    // With more members, the loop above mispredicts once a word. This one has no branch on the
    // data: it writes eight rows for each byte, and keeps those that are members.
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

std::uint64_t pack_flags(const std::uint8_t* flags) {
    std::uint64_t word = 0;
#if defined(__SSE2__)
    for (std::size_t i = 0; i < 64; i += 16) {
        const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(flags + i));
        word |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_slli_epi64(bytes, 7))) << i;
    }
#else
    for (std::size_t i = 0; i < 64; i += 8) {
        std::uint64_t bytes = 0;
        for (std::size_t j = 0; j < 8; ++j) {
            bytes |= std::uint64_t{flags[i + j]} << (8 * j);
        }
        // The product gathers the low bit of each byte in its top byte.
        word |= (bytes * 0x0102'0408'1020'4080) >> 56 << i;
    }
#endif
    return word;
}

} // namespace weft::detail
