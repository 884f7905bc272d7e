#pragma once

// The parallel work beneath the simulation tools. A null Core means the calling thread alone.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace weft::detail {

struct Core;

using RangeLoop = void (*)(const void* body, std::size_t begin, std::size_t end);

void parallel_light_work(const Core* core, std::size_t count, RangeLoop loop, const void* body);

/// Calls `body(i)` for 0 to `count` - 1, each a matter of nanoseconds; in parallel if that pays.
template <class Body>
void for_indices(const Core* core, std::size_t count, const Body& body) {
    const RangeLoop loop = [](const void* erased, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
            (*static_cast<const Body*>(erased))(i);
        }
    };
    parallel_light_work(core, count, loop, &body);
}

/// A stable counting sort of numbered items. It keeps its memory from one sort to the next.
class Buckets {
public:
    /// Returns the place for each item's bucket, which the caller fills before `sort`.
    /// Throws Error if there are more items than 32 bits can number.
    std::span<std::uint32_t> prepare(std::size_t items);

    void sort(const Core* core, std::size_t buckets);

    /// The items' numbers, bucket by bucket, and ascending within each.
    [[nodiscard]] std::span<std::uint32_t> order() { return order_; }
    /// Where each bucket starts in that order, and then where the last one ends.
    [[nodiscard]] std::span<const std::uint32_t> starts() const { return starts_; }

private:
    struct Item {
        std::uint32_t bucket;
        std::uint32_t number;
    };

    std::vector<std::uint32_t> bucket_of_;
    std::vector<Item> by_bin_;
    std::vector<std::uint32_t> order_;
    std::vector<std::uint32_t> starts_;
};

} // namespace weft::detail
