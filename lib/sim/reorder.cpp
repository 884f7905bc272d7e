#include "world/pass.hpp"
#include "world/transaction.hpp"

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

} // namespace

void reorder_by_rank(World& world, Closure closure, const std::vector<std::uint64_t>& ranks) {
    Core& core = Core::of(world);
    if (std::ranges::count(closure.kernel->parameters, Role::sender, &Parameter::role) > 0) {
        throw Error("weft: the key of reorder " + describe(*closure.kernel) +
                    " cannot take a Sender");
    }
    Pass pass(core, closure, Threading::parallel); // Before the lock, as in a ClaimedPass.
    const StructuralCall call(core, "reorder");
    pass.match(nullptr);
    pass.run({.structural_call = "reorder"});

    Transaction transaction(core);
    pass.matches().walk({0, pass.matches().size()}, [&](const MatchList::ChunkSlice& slice) {
        if (const auto own = std::span(ranks).subspan(slice.chunk->begin, slice.count);
            !std::ranges::is_sorted(own)) {
            transaction.permute(*slice.chunk->table, order_of(core, own));
        }
    });
    transaction.prepare();
    pass.commands().post_after(call.thread().thread_commands());
    transaction.apply();
}

} // namespace weft::detail
