#pragma once

// When work goes parallel, and how it is cut. No result depends on these.

#include <chrono>
#include <cstddef>

namespace weft::detail::tuning {

// Passes, whose closures are measured.

/// Below this much work, waking another thread loses more than it gains.
inline constexpr double ns_worth_workers = 50'000;
/// The least work that makes the clock cheap beside it, and its reading worth believing.
inline constexpr double ns_worth_timing = 5'000;
/// Work that is too small to time is still timed after about this many runs, in case it has grown.
inline constexpr int untimed_runs = 31;
/// Enough pieces that a thread which comes late, or meets costly rows, holds nobody up.
inline constexpr std::size_t ranges_per_thread = 32;

/// A world keeps this many plans, of about 2 kB each. Any other pass is planned each time it runs.
inline constexpr std::size_t most_plans = 4096;
/// So that keys which are made at run time do not crowd out the plans of other closures.
inline constexpr std::size_t most_plans_per_closure = 16;

/// The threads that can use a Bias at one time.
inline constexpr std::size_t most_seats = 256;

// Frames.

/// What steps must gain by overlapping to pay for their tasks.
inline constexpr std::chrono::microseconds worth_overlapping{30};
/// Planning compares each pair of steps that may overlap, so only this many in a row can.
inline constexpr std::size_t most_overlapping = 128;
/// The rows that each fused system takes at a time, when their data does not fit in the cache.
inline constexpr std::size_t streaming_turn = 128;
/// How often a large fused group tries the loop that was the slower one.
inline constexpr unsigned frames_between_trials = 32;

// Weft's own loops, whose cost is known.

/// About twice what one thread moves in the time that it takes to wake another.
inline constexpr std::size_t bytes_worth_workers = std::size_t{512} << 10;
/// Workers wake each other, so once a loop is spread, one more of them costs its caller little.
inline constexpr std::size_t bytes_per_worker = std::size_t{32} << 10;
/// The pieces into which a long copy is cut.
inline constexpr std::size_t bytes_per_copy = std::size_t{256} << 10;
/// Beside more rows than this, the fixed cost of a Transaction is small.
inline constexpr std::size_t most_rows_of_short_commit = 1024;
/// For loops that spend nanoseconds on each item.
inline constexpr std::size_t light_items_per_task = 2048;

// Memory that is kept for reuse, in each size class.

/// Enough for the buffers of ten million entities, and the lists of a million commands.
inline constexpr std::size_t spare_staging_bytes = std::size_t{512} << 20;
/// Enough for a few sets over a million rows. Beside work on longer lists, malloc costs little.
inline constexpr std::size_t spare_set_bytes = std::size_t{1} << 20;
/// Enough for the pages of a 16-byte toggled component on a million rows.
inline constexpr std::size_t spare_page_bytes = std::size_t{16} << 20;

} // namespace weft::detail::tuning
