#include "exec/runners.hpp"
#include "world/pass.hpp"

#include <weft/detail/sim/buckets.hpp>
#include <weft/sim/reorder.hpp>

#include <algorithm>
#include <cstring>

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

/// Row `i` of the table is to be what row `order[i]` is now.
struct Shuffle {
    Table* table;
    Buffer<std::uint32_t> order;
    ChangeTicks old_ticks;

    void apply(Core& core, std::byte* scratch) const noexcept {
        move_bytes(core, bytes_of(*table->entities()), sizeof(Entity), scratch);
        core.workers.for_each_row_nothrow(order.size(), cache_line, [&](std::size_t i) {
            core.storage.entities.place(table->entities()[i], {table->id(), static_cast<Row>(i)});
        });
        for (const auto& [component, data] : table->columns()) {
            if (component->is_trivial()) {
                move_bytes(core, data, component->size, scratch);
                continue;
            }
            for (std::size_t i = 0; i < order.size(); ++i) {
                component->relocate(scratch + i * component->size,
                                    data + order[i] * component->size);
            }
            component->relocate(data, scratch, order.size());
        }
        for (std::size_t i = 0; !old_ticks.empty() && i < order.size(); ++i) {
            table->change_ticks().inherit(static_cast<Row>(i), old_ticks, Row{order[i]});
        }
    }

    void move_bytes(const Core& core, std::byte* data, std::size_t size,
                    std::byte* scratch) const noexcept {
        core.workers.for_each_row_nothrow(order.size(), size + cache_line, [&](std::size_t i) {
            std::memcpy(scratch + i * size, data + order[i] * size, size);
        });
        core.workers.copy(data, scratch, order.size() * size);
    }
};

} // namespace

void reorder_by_rank(World& world, Closure closure, const std::vector<std::uint64_t>& ranks) {
    Core& core = Core::of(world);
    PassCommands pass_commands;
    const StructuralCall call(core, "reorder");
    const Kernel& loops = *closure.kernel;
    if (std::ranges::count(loops.parameters, Role::sender, &Parameter::role) > 0) {
        throw Error("weft: the key of reorder " + describe(loops) + " cannot take a Sender");
    }

    const BoundKernel kernel(core.scope(), closure);
    Access access;
    declare(loops.parameters, core.scope(), access);
    shield_ghosts(*core.registry, Ghosts::left_out, access);
    MatchList matches(core.storage.tables, access.with, access.without, nullptr);
    mark_written(core, kernel, matches);
    ChunkRunner runner(kernel, matches);
    core.partitioner.run(loops, matches.size(), [&](Range range) {
        run_as_closure({&core, &loops, "reorder"}, {&pass_commands, OrderTag{range.begin}},
                       [&] { runner.run(range); });
    });

    std::vector<Shuffle> shuffles;
    std::size_t scratch_bytes = 0;
    std::size_t alignment = cache_line;
    matches.walk({0, matches.size()}, [&](const MatchList::ChunkSlice& slice) {
        Table& table = core.storage.tables[slice.chunk->table->id()];
        if (const auto own = std::span(ranks).subspan(slice.chunk->begin, table.size());
            !std::ranges::is_sorted(own)) {
            shuffles.push_back({&table, order_of(core, own), table.change_ticks()});
            scratch_bytes = std::max(scratch_bytes, table.size() * sizeof(Entity));
            for (const Column& column : table.columns()) {
                scratch_bytes = std::max(scratch_bytes, table.size() * column.component->size);
                alignment = std::max(alignment, column.component->alignment);
            }
        }
    });
    const Allocation scratch(*std::pmr::new_delete_resource(), scratch_bytes, alignment);
    core.sets->prepare_for_moves(
        [&](const RowSet& held) {
            return std::ranges::any_of(shuffles, [&](const Shuffle& shuffle) {
                return !held.blocks_of(shuffle.table->id()).empty();
            });
        },
        nullptr);

    // Nothing fails from here on.
    pass_commands.post_after(call.thread().thread_commands());
    for (const Shuffle& shuffle : shuffles) {
        shuffle.apply(core, scratch.data());
    }
}

} // namespace weft::detail
