#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>

namespace example {

/// A hash of values that have no padding, in the order they are added.
class StateHash {
public:
    template <class... Values>
    void add(const Values&... values) {
        (add_words(std::bit_cast<std::array<std::uint32_t, sizeof(Values) / 4>>(values)), ...);
    }

    [[nodiscard]] std::uint64_t value() const { return value_; }

    /// Sixteen hexadecimal digits.
    [[nodiscard]] std::string text() const {
        std::string digits;
        for (int shift = 60; shift >= 0; shift -= 4) {
            digits += "0123456789abcdef"[value_ >> shift & 15];
        }
        return digits;
    }

private:
    template <class Words>
    void add_words(const Words& words) {
        for (const std::uint32_t word : words) {
            value_ = std::rotl((value_ ^ word) * 0x9e37'79b9'7f4a'7c15, 31);
        }
    }

    std::uint64_t value_ = 1;
};

} // namespace example
