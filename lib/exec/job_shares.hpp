#pragma once

// Deals the jobs of one parallel loop to its threads. Each thread starts with a share of
// consecutive jobs, which is the same in the next loop of that length, so its rows are still in its
// core's cache. It takes them from the front. When it has none left, it steals the back half of the
// largest share.
//
// A share is one word, which says all there is to know about it. So a compare-and-swap that finds
// the word it expects is right, whatever has happened in between.

#include "platform/platform.hpp"
#include "support/containers.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace weft::detail {

class Rehearsal;

class JobShares : NonCopyable {
    struct Share;

public:
    /// One thread's way to the jobs.
    class Cursor {
    public:
        /// The next job of this thread's share, which follows the one that it took last.
        std::optional<std::size_t> take();
        /// What `take` gives, or else the first job of a share that it steals.
        std::optional<std::size_t> take_or_steal();

    private:
        friend JobShares;
        Cursor(JobShares& all, Share& own) : all_(&all), own_(&own) {}

        JobShares* all_;
        Share* own_;
    };

    /// There must be fewer than 2³² jobs. In a rehearsal, nobody steals.
    JobShares(std::size_t jobs, std::size_t threads, Rehearsal* rehearsal = nullptr);

    /// Gives the caller the share of that number, or another if that has an owner. Call it at most
    /// once for each thread that the constructor was told of.
    Cursor join(std::size_t thread);

    /// From now on, no job is handed out.
    void cancel() { is_cancelled_ = true; }

private:
    struct alignas(cache_line) Share {
        std::uint64_t jobs; ///< The first in the low half, and the end in the high one.
        std::uint32_t has_owner;
    };

    InlineVector<Share, 128> shares_;
    Rehearsal* rehearsal_;
    std::atomic<bool> is_cancelled_ = false;
};

} // namespace weft::detail
