// A count of every bucket for every thread would be larger than the items. So a large sort has two
// levels: it deals the items into a few hundred parts by the high bits of their buckets, and then
// sorts each part by itself, in cache. A stable sort has one result, however it is split.

#include "world/core.hpp"

#include <weft/detail/sim/buckets.hpp>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace weft::detail {

namespace {

bool worth_parallelising(const Core* core, std::size_t count) {
    return core != nullptr && core->workers.concurrency() > 1 &&
           count >= (core->workers.shakes() ? 2 : 4 * tuning::light_items_per_task);
}

/// Sorts the items `item(0)` to `item(count - 1)` into `order`, from `first` on. Their buckets
/// count from 0, and each has its place in `starts`.
template <class ItemAt>
void sort_in_one_level(std::size_t count, ItemAt item, std::span<std::uint32_t> starts,
                       std::span<std::uint32_t> order, std::uint32_t first) {
    std::ranges::fill(starts, 0);
    for (std::size_t i = 0; i < count; ++i) {
        ++starts[item(i).bucket];
    }
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin(), std::plus{}, first);
    for (std::size_t i = count; i-- > 0;) {
        order[--starts[item(i).bucket]] = item(i).number;
    }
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
    starts_.back() = static_cast<std::uint32_t>(count);
    const auto item = [&](std::size_t i) {
        return Item{bucket_of_[i], static_cast<std::uint32_t>(i)};
    };
    if (!worth_parallelising(core, count)) {
        return sort_in_one_level(count, item, std::span(starts_).first(buckets), order_, 0);
    }

    constexpr std::size_t most_parts = 256;
    const std::size_t part_size = std::bit_ceil(divide_up(buckets, most_parts));
    const int shift = std::countr_zero(part_size);
    const std::size_t parts = divide_up(buckets, part_size);
    const std::size_t chunks = 2 * core->workers.concurrency();
    std::vector<std::array<std::uint32_t, most_parts>> places(chunks);
    const auto for_items = [&](auto visit) {
        core->workers.parallel_for(chunks, [&](std::size_t chunk) {
            auto mine = places[chunk];
            for (std::size_t i = count * chunk / chunks, end = count * (chunk + 1) / chunks;
                 i < end; ++i) {
                visit(item(i), mine[bucket_of_[i] >> shift]++);
            }
            places[chunk] = mine;
        });
    };

    for_items([](Item /*item*/, std::uint32_t /*place*/) {});
    for (std::uint32_t part = 0, total = 0; part < parts; ++part) {
        for (auto& chunk : places) {
            total += std::exchange(chunk[part], total);
        }
    }
    by_part_.resize(count);
    for_items([&](Item dealt, std::uint32_t place) {
        by_part_[place] = {static_cast<std::uint32_t>(dealt.bucket & (part_size - 1)),
                           dealt.number};
    });

    const auto& ends = places.back();
    core->workers.parallel_for(parts, [&](std::size_t part) {
        const std::uint32_t begin = part > 0 ? ends[part - 1] : 0;
        const std::size_t lowest = part * part_size;
        sort_in_one_level(
            ends[part] - begin, [&](std::size_t i) { return by_part_[begin + i]; },
            std::span(starts_).subspan(lowest, std::min(part_size, buckets - lowest)), order_,
            begin);
    });
}

} // namespace weft::detail
