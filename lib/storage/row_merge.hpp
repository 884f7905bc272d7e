#pragma once

#include "storage/row_set.hpp"

#include <algorithm>
#include <span>

namespace weft::detail {

/// Walks two lists of blocks in storage order, as a merge by `combine` would. It calls
/// `both(const RowBlock&, const RowBlock&)` where they meet, and `keep(std::span<const RowBlock>)`
/// for blocks that only one has, if `combine` keeps those.
template <class Combine, class Both, class Keep>
void walk_merge(std::span<const RowBlock> a, std::span<const RowBlock> b, Combine combine,
                Both both, Keep keep) {
    const bool keeps_a = combine(1, 0) != 0;
    const bool keeps_b = combine(0, 1) != 0;

    // Takes the blocks before `limit` off the front. The search keeps a small set cheap to combine
    // with a large one.
    const auto skip_to = [&](std::span<const RowBlock>& blocks, Location limit, bool is_kept) {
        const auto stop = std::ranges::lower_bound(blocks, limit, {}, &RowBlock::first);
        if (is_kept) {
            keep(std::span(blocks.begin(), stop));
        }
        blocks = {stop, blocks.end()};
    };
    while (!a.empty() && !b.empty()) {
        if (a.front().first < b.front().first) {
            skip_to(a, b.front().first, keeps_a);
        } else if (b.front().first < a.front().first) {
            skip_to(b, a.front().first, keeps_b);
        } else {
            both(a.front(), b.front());
            a = a.subspan(1);
            b = b.subspan(1);
        }
    }
    const Location end{TableId::none, Row{}};
    skip_to(a, end, keeps_a);
    skip_to(b, end, keeps_b);
}

} // namespace weft::detail
