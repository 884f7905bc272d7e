#include "world/structure/eviction.hpp"

#include "world/core.hpp"

#include <atomic>

namespace weft::detail {

Eviction::Eviction(Core& core, const RowSet& leavers, const RowSet& doomed, const Growth& growth)
    : core_(&core), doomed_(&doomed) {
    jobs_.reserve(leavers.blocks().size());
    std::span<const RowBlock> dying = doomed.blocks();
    std::size_t free_entries = 0;
    leavers.for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        Table& table = core.storage.tables[id];
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            Job& job = jobs_.emplace_back(Job{fillings_.size(), i, nullptr, free_entries});
            if (!dying.empty() && dying.front().first == blocks[i].first) {
                job.doomed = &dying.front();
                free_entries += job.doomed->count;
                dying = dying.subspan(1);
            }
            bytes_ += bytes_touched(table, blocks[i]);
        }
        fillings_.emplace_back(table, growth.size_of(table), blocks);
    });
    core.storage.entities.reserve_frees(free_entries);
}

void Eviction::apply() noexcept {
    Storage& storage = core_->storage;
    if (storage.forest.in_use()) {
        storage.for_each_entity(doomed_->blocks(), [&](Entity e) { storage.forest.forget(e); });
    }
    const std::span<Entity> free_entries = storage.entities.begin_frees(doomed_->size());
    std::atomic<bool> any_exhausted = false;
    core_->workers.parallel_for_nothrow(jobs_.size(), bytes_, [&](std::size_t i) {
        if (evict_trivial(jobs_[i], free_entries)) {
            any_exhausted = true;
        }
    });
    if (any_exhausted) {
        storage.entities.retire_exhausted_slots();
    }
    for (const Job& job : jobs_) {
        if (has_rest(fillings_[job.table].table())) {
            evict_rest(job);
        }
    }
    for (const SwapRemovePlan& filling : fillings_) {
        filling.table().set_size(filling.new_size());
    }
}

/// Returns whether that wore out a slot.
bool Eviction::evict_trivial(const Job& job, std::span<Entity> free_entries) const noexcept {
    const SwapRemovePlan& filling = fillings_[job.table];
    const Table& table = filling.table();
    const RowBlock& block = filling.leavers()[job.block];
    EntityIndex& entities = core_->storage.entities;

    const Entity* const handles = &table.entity(block.first.row);

    // Few rows are far apart. Their cache lines arrive while the moves are worked out.
    RowIndices leavers;
    const std::span<const std::uint16_t> holes = block.list(leavers);
    const std::span<const std::uint16_t> scattered =
        holes.first(holes.size() < block_rows / 16 ? holes.size() : 0);
    for (const std::size_t hole : scattered) {
        prefetch(handles + hole);
    }
    RowMoves buffer;
    const std::span<const RowMove> moves = filling.moves(job.block, holes, buffer);
    for (const Column& column : table.columns()) {
        for (const std::size_t hole : scattered) {
            prefetch(column.at(block.first.row + hole));
        }
    }

    bool exhausted = false;
    if (job.doomed != nullptr) {
        RowIndices some;
        const auto rows = job.doomed->count < block.count ? job.doomed->list(some) : holes;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            exhausted |=
                entities.free_slot(handles[rows[i]], free_entries[job.first_free_entry + i]);
        }
    }
    move_trivial(table, table, entities, moves);
    return exhausted;
}

void Eviction::evict_rest(const Job& job) const noexcept {
    const SwapRemovePlan& filling = fillings_[job.table];
    Table& table = filling.table();
    RowIndices picks;
    if (job.doomed != nullptr) {
        for (const std::size_t offset : job.doomed->list(picks)) {
            table.drop_values(job.doomed->first.row + offset);
        }
    }
    RowMoves moves;
    move_rest(table, table,
              filling.moves(job.block, filling.leavers()[job.block].list(picks), moves));
}

} // namespace weft::detail
