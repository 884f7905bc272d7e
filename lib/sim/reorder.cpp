#include "change/permutation.hpp"
#include "pass/pass.hpp"

#include <weft/detail/sim/buckets.hpp>
#include <weft/sim/reorder.hpp>

#include <algorithm>

namespace weft::detail {

namespace {

/// A stable radix sort. One round is enough for keys such as cells, which are not much more
/// numerous than the rows.
Buffer<std::uint32_t> order_of(const Core& core, std::span<const std::uint64_t> ranks) {
    const auto [low, high] = std::ranges::minmax(ranks);
    const int digit_bits = std::clamp(static_cast<int>(std::bit_width(ranks.size())) + 1, 8, 30);
    const std::uint64_t digit_mask = (std::uint64_t{1} << digit_bits) - 1;

    Buckets buckets;
    Buffer<std::uint32_t> order(ranks.size());
    Buffer<std::uint32_t> next(ranks.size());
    for (int shift = 0; shift < 64 && (high - low) >> shift != 0; shift += digit_bits) {
        const auto row_at = [&](std::size_t i) { return shift > 0 ? order[i] : std::uint32_t(i); };
        const std::span<std::uint32_t> digits = buckets.prepare(ranks.size());
        for_indices(&core, ranks.size(), [&, base = low](std::size_t i) {
            digits[i] = static_cast<std::uint32_t>((ranks[row_at(i)] - base) >> shift & digit_mask);
        });
        buckets.sort(&core, std::min((high - low) >> shift, digit_mask) + 1);
        for_indices(&core, ranks.size(),
                    [&](std::size_t i) { next[i] = row_at(buckets.order()[i]); });
        order.swap(next);
    }
    return order;
}

/// The rows that the chunks have, sorted, and then the table's others. Empty if that is how they
/// lie.
Buffer<std::uint32_t> new_order(const Core& core, std::span<const MatchList::Chunk> chunks,
                                std::span<const std::uint64_t> all_ranks) {
    const Table& table = *chunks[0].table;
    const std::span<const std::uint64_t> from_here = all_ranks.subspan(chunks[0].begin);
    if (chunks[0].members == nullptr) {
        const auto ranks = from_here.first(table.size());
        return std::ranges::is_sorted(ranks) ? Buffer<std::uint32_t>() : order_of(core, ranks);
    }

    Buffer<std::uint32_t> members;
    for (const MatchList::Chunk& chunk : chunks) {
        chunk.members->for_each(
            [&](Row row) { members.push_back(static_cast<std::uint32_t>(row)); });
    }
    const auto ranks = from_here.first(members.size());
    Buffer<std::uint32_t> order = members;
    if (!std::ranges::is_sorted(ranks)) {
        std::ranges::transform(order_of(core, ranks), order.begin(),
                               [&](std::uint32_t number) { return members[number]; });
    }
    auto next_member = members.begin();
    for (std::uint32_t row = 0; row < table.size(); ++row) {
        if (next_member != members.end() && *next_member == row) {
            ++next_member;
        } else {
            order.push_back(row);
        }
    }
    return std::ranges::is_sorted(order) ? Buffer<std::uint32_t>() : std::move(order);
}

} // namespace

void reorder_by_rank(World& world, Closure closure, const std::vector<std::uint64_t>& ranks) {
    Core& core = Core::of(world);
    if (std::ranges::count(closure.kernel->parameters, Role::sender, &Parameter::role) > 0) {
        throw Error("weft: the key of reorder " + signature_of(*closure.kernel) +
                    " cannot take a Sender");
    }
    // The pass is destroyed after the lock is released, since it may drop staged values, whose
    // destructors may call the world.
    Pass pass(core, closure, Threading::parallel);
    const StructuralCall call(core, "reorder");
    pass.match(nullptr);
    pass.run({.structural_call = "reorder"});

    std::vector<TableOrder> orders;
    for (std::span<const MatchList::Chunk> rest = pass.matches().chunks(); !rest.empty();) {
        const Table& table = *rest[0].table;
        const std::span<const MatchList::Chunk> own = pass.matches().chunks_of(table);
        if (Buffer<std::uint32_t> order = new_order(core, own, ranks); !order.empty()) {
            orders.push_back({&table, std::move(order)});
        }
        rest = rest.subspan(own.size());
    }
    permute_tables(core, orders,
                   [&] { pass.commands().post_after(call.thread().thread_commands()); });
}

} // namespace weft::detail
