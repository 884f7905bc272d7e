#include "world/removal.hpp"

#include "storage/hole_filling.hpp"
#include "world/core.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail {

namespace {

/// The constructor does all that can fail, and changes nothing that shows. `apply` does the rest.
class Removal {
public:
    Removal(Core& core, const RowSet& rows);

    void apply() noexcept;

private:
    /// One block of leavers.
    struct Job {
        std::size_t table;  ///< In `fillings_`.
        std::size_t block;  ///< Among that table's.
        std::size_t number; ///< That of its first leaver, among all.
    };

    bool remove_trivial(const Job& job, std::span<Entity> graves) const noexcept;
    static void remove_nontrivial(const HoleFilling& filling) noexcept;

    Core* core_;
    std::vector<HoleFilling> fillings_;
    std::vector<Job> jobs_;
    std::size_t count_ = 0;
    std::size_t bytes_ = 0;
};

Removal::Removal(Core& core, const RowSet& rows) : core_(&core) {
    jobs_.reserve(rows.blocks().size());
    rows.for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        Table& table = core.storage.tables[id];
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            jobs_.push_back({fillings_.size(), i, count_});
            count_ += blocks[i].count;
            // A scattered row costs a cache line in each column.
            bytes_ += std::min(blocks[i].count * (table.columns().size() + 2) * cache_line,
                               block_rows * table.row_bytes());
        }
        fillings_.emplace_back(table, blocks);
    });
    core.storage.entities.reserve_deaths(count_);
}

void Removal::apply() noexcept {
    EntityIndex& entities = core_->storage.entities;
    const std::span<Entity> graves = entities.begin_deaths(count_);
    std::atomic<bool> any_worn = false;
    core_->workers.complete(jobs_.size(), bytes_, [&](std::size_t i) {
        if (remove_trivial(jobs_[i], graves)) {
            any_worn = true;
        }
    });
    if (any_worn) {
        entities.retire_worn_slots();
    }
    for (const HoleFilling& filling : fillings_) {
        if (!filling.table().is_trivial()) {
            remove_nontrivial(filling);
        }
        filling.table().set_size(filling.new_size());
    }
}

/// Returns whether that wore out a slot.
bool Removal::remove_trivial(const Job& job, std::span<Entity> graves) const noexcept {
    const HoleFilling& filling = fillings_[job.table];
    const RowBlock& block = filling.leavers()[job.block];
    EntityIndex& entities = core_->storage.entities;

    Picks picks;
    const std::span<const std::uint16_t> leavers = block.list(picks);
    const Entity* const handles = &filling.table().entity(block.first.row);
    bool worn = false;
    for (std::size_t i = 0; i < leavers.size(); ++i) {
        worn |= entities.bury(handles[leavers[i]], graves[job.number + i]);
    }
    RowMoves moves;
    move_trivial(filling.table(), entities, filling.moves(job.block, leavers, moves));
    return worn;
}

void Removal::remove_nontrivial(const HoleFilling& filling) noexcept {
    for (std::size_t i = 0; i < filling.leavers().size(); ++i) {
        const RowBlock& block = filling.leavers()[i];
        Picks picks;
        const std::span<const std::uint16_t> leavers = block.list(picks);
        for (const std::size_t offset : leavers) {
            filling.table().drop_values(block.first.row + offset);
        }
        RowMoves moves;
        move_nontrivial(filling.table(), filling.moves(i, leavers, moves));
    }
}

} // namespace

std::size_t remove_set(Core& core, SetState& set) {
    const RowSet& rows = set.rows();
    const std::size_t count = rows.size();
    if (count > 0) {
        core.sets->prepare_for_moves([&](const RowSet& held) { return held.shares_table(rows); },
                                     &set);
        Removal(core, rows).apply();
        core.sets->clear(set);
    }
    return count;
}

std::size_t remove_entity(Core& core, Entity entity) {
    EntityIndex& entities = core.storage.entities;
    const Location* const found = entities.find(entity);
    if (found == nullptr) {
        return 0;
    }
    const Location location = *found;
    core.sets->prepare_for_moves(
        [&](const RowSet& held) { return !held.blocks_of(location.table).empty(); }, nullptr);
    entities.reserve_deaths(1);

    if (entities.bury(entity, entities.begin_deaths(1)[0])) {
        entities.retire_worn_slots();
    }
    Table& table = core.storage.tables[location.table];
    table.drop_values(location.row);
    fill_hole(table, entities, location.row);
    return 1;
}

} // namespace weft::detail
