#pragma once

#include <cstdint>

namespace stress {

constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 31)) * 0x9e37'79b9'7f4a'7c15;
    x = (x ^ (x >> 29)) * 0xd6e8'feb8'6659'fd93;
    return x ^ (x >> 32);
}

/// The same numbers from a seed with any standard library, and nearly free to make.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(mix(seed + 1)) {}

    std::uint64_t next() { return mix(++state_); }
    std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(next() % limit); }
    bool one_in(std::uint32_t n) { return below(n) == 0; }

private:
    std::uint64_t state_;
};

} // namespace stress
