// A count of every bucket for every thread would be larger than the items. So a large sort has two
// levels: it deals the items into a few hundred bins by the high bits of their buckets, and then
// sorts each bin by itself, in cache. A stable sort has one result, however it is split.

#include "exec/counting_sort.hpp"
#include "world/core.hpp"

#include <weft/detail/sim/buckets.hpp>

#include <algorithm>
#include <bit>
#include <limits>

namespace weft::detail {

namespace {

bool worth_parallelising(const Core* core, std::size_t count) {
    return core != nullptr && core->workers.concurrency() > 1 &&
           count >= (core->workers.shakes() ? 2 : 4 * tuning::light_items_per_task);
}

} // namespace

void parallel_light_work(const Core* core, std::size_t count, RangeLoop loop, const void* body) {
    if (!worth_parallelising(core, count)) {
        return loop(body, 0, count);
    }
    const std::size_t step = std::min(tuning::light_items_per_task, divide_up(count, 4));
    core->workers.parallel_for(divide_up(count, step), [&](std::size_t task) {
        loop(body, task * step, std::min(count, (task + 1) * step));
    });
}

std::span<std::uint32_t> Buckets::prepare(std::size_t items) {
    if (items > std::numeric_limits<std::uint32_t>::max()) {
        throw Error("weft: cannot index " + std::to_string(items) + " items: that is too many");
    }
    bucket_of_.resize(items);
    return bucket_of_;
}

void Buckets::sort(const Core* core, std::size_t buckets) {
    const std::size_t count = bucket_of_.size();
    order_.resize(count);
    starts_.resize(buckets + 1);
    starts_[0] = 0;
    const std::span<std::uint32_t> ends = std::span(starts_).subspan(1);
    const auto deal = [this](Range items, auto item_at) {
        return [=, order = order_.data()](std::size_t /*part*/, auto take) {
            for (std::size_t i = items.begin; i < items.end; ++i) {
                const Item item = item_at(i);
                take(item.bucket, [&](std::size_t place) { order[place] = item.number; });
            }
        };
    };
    const auto numbered = [bucket_of = bucket_of_.data()](std::size_t i) {
        return Item{bucket_of[i], static_cast<std::uint32_t>(i)};
    };
    if (!worth_parallelising(core, count)) {
        return CountingSort(ends).sort(nullptr, 0, deal({0, count}, numbered));
    }

    constexpr std::size_t most_bins = 256;
    const std::size_t bin_size = std::bit_ceil(divide_up(buckets, most_bins));
    const int shift = std::countr_zero(bin_size);
    const std::size_t parts = 2 * core->workers.concurrency();
    const std::size_t bytes = count * cache_line;
    std::vector<std::uint32_t> counters(parts * most_bins);
    by_bin_.resize(count);
    const CountingSort by_bin(counters, parts);
    by_bin.sort(&core->workers, bytes, [=, binned = by_bin_.data()](std::size_t part, auto take) {
        const Range items = part_of(count, part, parts);
        for (std::size_t i = items.begin; i < items.end; ++i) {
            const Item item = numbered(i);
            take(item.bucket >> shift, [&](std::size_t place) {
                binned[place] = {static_cast<std::uint32_t>(item.bucket & (bin_size - 1)),
                                 item.number};
            });
        }
    });
    core->workers.parallel_for_nothrow(divide_up(buckets, bin_size), bytes, [&](std::size_t bin) {
        const Range items = by_bin.range_of(bin);
        const std::size_t lowest = bin * bin_size;
        CountingSort(ends.subspan(lowest, std::min(bin_size, buckets - lowest)))
            .sort(nullptr, 0, deal(items, [this](std::size_t i) { return by_bin_[i]; }),
                  static_cast<std::uint32_t>(items.begin));
    });
}

} // namespace weft::detail
