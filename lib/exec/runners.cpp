#include "exec/runners.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace weft::detail {

void Sweep::restart() {
    Itinerary& itinerary = *itinerary_;
    // A few costly entities must still spread, so a short pass has no groups, and short pieces.
    const Kernel& loops = kernel_->kernel();
    group_mask_ = ~(loops.group_rows - 1);
    switch (loops.cuts) {
    case Cuts::anywhere: break;
    case Cuts::between_groups:
        step_ = itinerary.size() >= 4 * loops.group_rows ? loops.group_rows : 1;
        group_mask_ = step_ > 1 ? group_mask_ : 0;
        break;
    case Cuts::fixed_pieces:
        step_ = std::clamp<std::size_t>(std::bit_floor(itinerary.size() / 32), 1, block_rows);
        break;
    case Cuts::fixed_blocks: step_ = block_rows; break;
    }
    if (loops.prepare != nullptr) {
        loops.prepare(kernel_->object(), itinerary.size(), itinerary.number_pieces(step_));
    }
    for (std::vector<RowBlock>& blocks : captures_) {
        itinerary.blank_blocks(blocks);
    }
}

void Sweep::run(Range range) {
    if (step_ > 1 && range.size() < itinerary_->size()) {
        range = {itinerary_->round_down(range.begin, step_),
                 itinerary_->round_down(range.end, step_)};
    }
    BoundKernel::Columns columns;
    kernel_->start_columns(columns);
    if (itinerary_->is_of_set() && kernel_->kernel().prepare == nullptr) {
        return run_members(range, columns);
    }
    itinerary_->walk(range, [&](const Itinerary::Stretch& stretch) {
        kernel_->find_columns(*stretch.leg->table, columns);
        run(stretch, columns.data());
    });
}

void Sweep::run_rows(const Itinerary::Stretch& stretch, std::byte* const* columns) {
    const std::size_t end = stretch.skip + stretch.count;
    for (std::size_t row = stretch.skip; row < end;) {
        const std::size_t count = std::min(end - row, block_rows - row % block_rows);
        const bool shared = count < block_rows && stretch.count < stretch.leg->table->size();
        run_block(dense_rows(columns, row, count), stretch.leg->first_block + row / block_rows,
                  shared);
        row += count;
    }
}

void Sweep::run_pieces(const Itinerary::Stretch& stretch, std::byte* const* columns) const {
    const Itinerary::Leg& leg = *stretch.leg;
    Picks picks;
    const bool sparse = leg.members != nullptr && leg.members->count < block_rows;
    const std::uint16_t* const members = sparse ? leg.members->list(picks).data() : nullptr;
    const std::size_t first = leg.members != nullptr ? index(leg.members->first.row) : 0;
    const std::size_t end = stretch.skip + stretch.count;
    for (std::size_t at = stretch.skip; at < end; at += step_) {
        kernel_->kernel().dense(kernel_->object(), {.columns = columns,
                                                    .first = sparse ? first : first + at,
                                                    .count = std::min(step_, end - at),
                                                    .picks = sparse ? members + at : nullptr,
                                                    .number = leg.begin + at,
                                                    .piece = leg.first_piece + at / step_});
    }
}

/// Scattered rows are slow to arrive, so each block's are asked for while the one before runs, and
/// its bitmap while the one before that does.
void Sweep::run_members(Range range, BoundKernel::Columns& columns) {
    std::array<Picks, 2> picks;
    const auto picks_of = [&](const Itinerary::Leg* leg) -> Picks& {
        return picks[leg->first_block % 2];
    };
    const auto has_next = [&](const Itinerary::Leg* leg) {
        return leg->begin + leg->members->count < range.end;
    };
    const auto ask_for = [&](const Itinerary::Leg* leg) {
        if (has_next(leg)) {
            leg[1].members->prefetch();
        }
        if (leg->members->count < block_rows) {
            kernel_->prefetch(*leg->table, leg->members->first.row,
                              leg->members->list(picks_of(leg)));
        }
    };
    itinerary_->walk(range, [&](const Itinerary::Stretch& stretch) {
        const Itinerary::Leg* const leg = stretch.leg;
        const RowBlock& members = *leg->members;
        if (leg->begin <= range.begin) {
            ask_for(leg);
        }
        if (has_next(leg)) {
            ask_for(leg + 1);
        }
        kernel_->find_columns(*leg->table, columns);
        Rows rows = dense_rows(columns.data(), index(members.first.row), stretch.count);
        if (members.count == block_rows) {
            rows.first += stretch.skip;
        } else {
            rows.picks = picks_of(leg).data() + stretch.skip;
        }
        run_block(rows, leg->first_block, stretch.count < members.count);
    });
}

/// Runs rows that all lie in one block. It is `shared` if another range has rows there too.
void Sweep::run_block(Rows rows, std::size_t block, bool shared) {
    const Kernel::Loop loop =
        rows.picks != nullptr ? kernel_->kernel().sparse : kernel_->kernel().dense;
    if (captures_.empty()) {
        return loop(kernel_->object(), rows);
    }

    // The loop writes a byte for each row, which vectorises as setting bits would not.
    InlineVector<std::uint8_t, 4 * block_rows> flags(captures_.size() * block_rows);
    if (rows.count < block_rows) {
        std::fill_n(flags.data(), flags.size(), 0);
    }
    rows.flags = flags.data() + rows.first % block_rows;
    loop(kernel_->object(), rows);

    for (std::size_t n = 0; n < captures_.size(); ++n) {
        RowBlock part{};
        RowBlock& whole = captures_[n][block];
        (shared ? part : whole).assign(&flags[n * block_rows]);
        for (std::size_t i = 0; part.count > 0 && i < RowBlock::word_count; ++i) {
            // Pairs with nothing: the words are read only after the workers have been joined.
            std::atomic_ref(whole.words[i]).fetch_or(part.words[i], std::memory_order_relaxed);
        }
    }
}

Tour::Tour(const BoundKernel& kernel, const Storage& storage, std::span<const Location> stops)
    : kernel_(&kernel), storage_(&storage), stops_(stops),
      wants_parent_(std::ranges::any_of(kernel.kernel().parameters,
                                        [](const Parameter& p) { return p.role == Role::parent; })),
      captures_(kernel.kernel().captures) {
    if (const auto prepare = kernel.kernel().prepare) {
        prepare(kernel.object(), stops.size(), stops.size());
    }
}

void Tour::run(Range range) {
    BoundKernel::Columns columns;
    InlineVector<std::uint8_t, 4 * block_rows> flags(captures_.size() * block_rows);
    for (std::size_t i = range.begin; i < range.end; ++i) {
        const Location stop = stops_[i];
        const Table& table = storage_->tables[stop.table];
        kernel_->start_columns(columns);
        kernel_->find_columns(table, columns);
        if (wants_parent_) {
            const Entity parent = storage_->forest.parent(table.entity(stop.row));
            if (const Location* const at = storage_->entities.find(parent)) {
                kernel_->find_parent(storage_->tables[at->table], at->row, columns);
            }
        }
        kernel_->kernel().dense(kernel_->object(), {.columns = columns.data(),
                                                    .first = index(stop.row),
                                                    .count = 1,
                                                    .flags = flags.data(),
                                                    .number = i,
                                                    .piece = i});
        for (std::size_t n = 0; n < captures_.size(); ++n) {
            if (flags[n * block_rows] != 0) {
                captures_[n].add(stop);
            }
        }
    }
}

} // namespace weft::detail
