#pragma once

// Operations on bitmaps for which processors have instructions of their own.

#include "platform/platform.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#if defined(__SSE2__) || defined(_M_X64)
#include <immintrin.h>
#endif

namespace weft::detail {

inline std::uint64_t count_bits(std::uint64_t word) {
#if defined(__x86_64__) && !defined(__POPCNT__)
    // The library's would be a call for each word. This vectorises.
    word -= word >> 1 & 0x5555'5555'5555'5555;
    word = (word & 0x3333'3333'3333'3333) + (word >> 2 & 0x3333'3333'3333'3333);
    word = (word + (word >> 4)) & 0x0f0f'0f0f'0f0f'0f0f;
    word = (word + (word >> 8)) & 0x00ff'00ff'00ff'00ff;
    word += word >> 16;
    return (word + (word >> 32)) & 0xff;
#else
    return static_cast<std::uint64_t>(std::popcount(word));
#endif
}

/// A bit for each of 64 bytes that are 0 or 1.
inline std::uint64_t pack_flags(const std::uint8_t* flags) {
    std::uint64_t word = 0;
#if defined(__SSE2__) || defined(_M_X64)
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

#if defined(WEFT_MAY_HAVE_AVX2)

template <std::size_t N>
WEFT_WITH_AVX2 std::size_t count_bits_with_avx2(std::span<const std::uint64_t, N> words) {
    std::size_t count = 0;
    for (const std::uint64_t word : words) {
        count += static_cast<std::size_t>(__builtin_popcountll(word));
    }
    return count;
}

template <std::size_t N>
WEFT_WITH_AVX2 std::size_t pack_flags_with_avx2(const std::uint8_t* flags,
                                                std::span<std::uint64_t, N> words) {
    std::size_t count = 0;
    for (std::uint64_t& word : words) {
        std::uint64_t packed = 0;
        for (std::size_t i = 0; i < 64; i += 32, flags += 32) {
            const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags));
            const int mask = _mm256_movemask_epi8(_mm256_slli_epi64(bytes, 7));
            packed |= std::uint64_t{static_cast<std::uint32_t>(mask)} << i;
        }
        word = packed;
        count += static_cast<std::size_t>(__builtin_popcountll(packed));
    }
    return count;
}

#endif

// These two choose their instructions at run time.

template <std::size_t N>
std::size_t count_bits(std::span<const std::uint64_t, N> words) {
#if defined(WEFT_MAY_HAVE_AVX2)
    if (has_avx2()) {
        return count_bits_with_avx2(words);
    }
#endif
    std::uint64_t count = 0;
    for (const std::uint64_t word : words) {
        count += count_bits(word);
    }
    return count;
}

/// Fills `words` from 64 flags each, and returns how many of those were 1.
template <std::size_t N>
std::size_t pack_flags(const std::uint8_t* flags, std::span<std::uint64_t, N> words) {
#if defined(WEFT_MAY_HAVE_AVX2)
    if (has_avx2()) {
        return pack_flags_with_avx2(flags, words);
    }
#endif
    for (std::size_t i = 0; i < N; ++i) {
        words[i] = pack_flags(flags + 64 * i);
    }
    return count_bits(std::span<const std::uint64_t, N>(words));
}

} // namespace weft::detail
