#pragma once

#include "exec/workers.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

namespace weft::detail {

/// A stable counting sort. The items come in consecutive *parts*, each of which one thread counts
/// and then places, so the result does not depend on how many parts there are.
///
/// The caller describes its items with a function `deal(part, take)`, which calls
/// `take(bucket, put)` for each item of the part, in order. `put(place)` must store the item.
class CountingSort {
public:
    /// `counters` is the memory for a counter of each bucket in each part.
    explicit CountingSort(std::span<std::uint32_t> counters, std::size_t parts = 1)
        : counters_(counters), parts_(parts), buckets_(counters.size() / parts) {}

    [[nodiscard]] std::uint32_t* counts_of(std::size_t part) const {
        return counters_.data() + part * buckets_;
    }
    /// Returns the part's counts, all 0. For a caller who counts the items in a loop that it has
    /// anyway, and then calls `place`.
    [[nodiscard]] std::uint32_t* start_counting(std::size_t part) const {
        std::fill_n(counts_of(part), buckets_, 0);
        return counts_of(part);
    }

    /// `bytes` is roughly the memory that the items take. With null workers, it stays on this
    /// thread.
    template <class Deal>
    void count(const Workers* workers, std::size_t bytes, Deal deal) const noexcept {
        run_jobs(workers, parts_, bytes, [&](std::size_t part) {
            deal(part, [counts = start_counting(part)](std::size_t bucket, const auto& /*put*/) {
                ++counts[bucket];
            });
        });
    }

    /// The places count from `first`.
    template <class Deal>
    void place(const Workers* workers, std::size_t bytes, Deal deal,
               std::uint32_t first = 0) const noexcept {
        turn_counts_into_places(first);
        run_jobs(workers, parts_, bytes, [&](std::size_t part) {
            deal(part, [places = counts_of(part)](std::size_t bucket, const auto& put) {
                put(places[bucket]++);
            });
        });
    }

    template <class Deal>
    void sort(const Workers* workers, std::size_t bytes, Deal deal,
              std::uint32_t first = 0) const noexcept {
        count(workers, bytes, deal);
        place(workers, bytes, deal, first);
    }

    /// Afterwards: where each bucket ends.
    [[nodiscard]] std::span<const std::uint32_t> ends() const {
        return {counts_of(parts_ - 1), buckets_};
    }
    /// Afterwards, if the places count from 0: those of one bucket.
    [[nodiscard]] Range range_of(std::size_t bucket) const {
        return {bucket > 0 ? ends()[bucket - 1] : 0, ends()[bucket]};
    }

private:
    /// This is serial, and grows with the number of parts. So it takes a strip of buckets at a
    /// time, in loops that vectorise.
    void turn_counts_into_places(std::uint32_t next) const noexcept {
        if (parts_ == 1) {
            std::exclusive_scan(counters_.begin(), counters_.end(), counters_.begin(), next);
            return;
        }
        constexpr std::size_t strip = 64;
        for (std::size_t first = 0; first < buckets_; first += strip) {
            const std::size_t width = std::min(strip, buckets_ - first);
            std::array<std::uint32_t, strip> places{};
            for (std::size_t part = 0; part < parts_; ++part) {
                for (std::size_t i = 0; i < width; ++i) {
                    places[i] += counts_of(part)[first + i];
                }
            }
            for (std::size_t i = 0; i < width; ++i) {
                next += std::exchange(places[i], next);
            }
            for (std::size_t part = 0; part < parts_; ++part) {
                for (std::size_t i = 0; i < width; ++i) {
                    places[i] += std::exchange(counts_of(part)[first + i], places[i]);
                }
            }
        }
    }
    std::span<std::uint32_t> counters_;
    std::size_t parts_;
    std::size_t buckets_;
};

} // namespace weft::detail
