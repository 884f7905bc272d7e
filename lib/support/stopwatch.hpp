#pragma once

#include <chrono>

namespace weft::detail {

using Instant = std::chrono::steady_clock::time_point;
using Nanoseconds = std::chrono::nanoseconds;

inline Instant now() {
    return std::chrono::steady_clock::now();
}

template <class Body>
Nanoseconds time_of(Body body) {
    const Instant start = now();
    body();
    return now() - start;
}

} // namespace weft::detail
