#include "storage/row_block.hpp"

#include <bit>
#include <cstring>

#if defined(__SSE2__)
#include <immintrin.h>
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

/// Returns the word without that member. It writes in any case, and keeps only a real one.
std::uint64_t list_lowest(std::uint64_t word, int base, std::uint16_t*& out) {
    *out = static_cast<std::uint16_t>(base + std::countr_zero(word | std::uint64_t{1} << 63));
    out += word != 0 ? 1 : 0;
    return word & (word - 1);
}

/// A loop over a word's members mispredicts its end, so the first few steps are taken in any case.
template <int SureSteps>
std::uint16_t* list_sparse(std::span<const std::uint64_t, RowBlock::word_count> words,
                           std::uint16_t* out) {
    for (int base = 0; std::uint64_t word : words) {
        for (int i = 0; i < SureSteps; ++i) {
            word = list_lowest(word, base, out);
        }
        while (word != 0) {
            word = list_lowest(word, base, out);
        }
        base += 64;
    }
    return out;
}

} // namespace

void RowBlock::recount() {
    std::uint64_t total = 0;
    for (std::uint64_t word : words) {
#if defined(__x86_64__) && !defined(__POPCNT__)
        // The library's would be a call for each word. This vectorises.
        word -= word >> 1 & 0x5555'5555'5555'5555;
        word = (word & 0x3333'3333'3333'3333) + (word >> 2 & 0x3333'3333'3333'3333);
        word = (word + (word >> 4)) & 0x0f0f'0f0f'0f0f'0f0f;
        word = (word + (word >> 8)) & 0x00ff'00ff'00ff'00ff;
        word += word >> 16;
        total += (word + (word >> 32)) & 0xff;
#else
        total += static_cast<std::uint64_t>(std::popcount(word));
#endif
    }
    count = total;
}

std::span<const std::uint16_t> RowBlock::list(Picks& buffer) const {
    std::uint16_t* out = buffer.data();
    if (count < word_count / 4) {
        return {out, list_sparse<0>(words, out)};
    }
    if (count < 2 * word_count) {
        return {out, list_sparse<4>(words, out)};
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

namespace {

std::uint64_t pack_word(const std::uint8_t* flags) {
    std::uint64_t word = 0;
#if defined(__AVX2__)
    for (std::size_t i = 0; i < 64; i += 32) {
        const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags + i));
        word |= std::uint64_t{static_cast<std::uint32_t>(
                    _mm256_movemask_epi8(_mm256_slli_epi64(bytes, 7)))}
                << i;
    }
#elif defined(__SSE2__)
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

} // namespace

void RowBlock::assign(const std::uint8_t* flags) {
    for (std::size_t i = 0; i < word_count; ++i) {
        words[i] = pack_word(flags + 64 * i);
    }
    recount();
}

} // namespace weft::detail
