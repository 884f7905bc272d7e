#pragma once

#include "exec/tuning.hpp"
#include "support/utility.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace weft::detail {

/// How fused systems take turns. The results are the same.
enum class FusedLoop : std::uint8_t {
    blocks,   ///< A block at a time, which is faster while the rows are in a cache.
    streaming ///< In short turns, with the next rows prefetched.
};

/// Finds the faster loop by timing both, since the size of a cache does not say how much of it
/// other cores and the rest of the frame leave.
class LoopChoice {
public:
    [[nodiscard]] FusedLoop next() const {
        // Each loop runs twice at first, because the first frame finds nothing in the cache.
        if (frames_ < 4) {
            return frames_ % 2 == 0 ? FusedLoop::blocks : FusedLoop::streaming;
        }
        // A tie goes to blocks, where each system is timed in full.
        const bool streaming_wins = streaming_ * margin < blocks_;
        const bool is_trial = frames_ % tuning::frames_between_trials == 0;
        return streaming_wins != is_trial ? FusedLoop::streaming : FusedLoop::blocks;
    }

    void record(FusedLoop loop, Nanoseconds spent, std::size_t rows) {
        // Noise only ever adds time, so an estimate falls at once, and rises slowly.
        double& estimate = loop == FusedLoop::streaming ? streaming_ : blocks_;
        const auto ns = static_cast<double>(std::max(spent, Nanoseconds{1}).count());
        estimate = std::min(ns / static_cast<double>(rows), estimate * margin);
        ++frames_;
    }

private:
    static constexpr double margin = 1.05;

    // In nanoseconds a row.
    double blocks_ = std::numeric_limits<double>::infinity();
    double streaming_ = std::numeric_limits<double>::infinity();
    std::uint64_t frames_ = 0;
};

} // namespace weft::detail
