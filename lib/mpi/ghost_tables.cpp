#include "mpi/ghost_tables.hpp"

#include <weft/ghost.hpp>

#include <algorithm>
#include <map>

namespace weft::detail {

GhostTables::Delivery::Delivery(Core& core, int rank, const Bytes& pack)
    : owner(rank), decoded(core, Source(pack), Contents::pack, {}, Checksums::checked),
      originals(core, decoded.storage.tables), handles(originals.handles().size()) {}

GhostTables::GhostTables(Core& core, std::span<const Bytes> packs)
    : core_(&core), ghost_(*core.registry->ghost()), new_tables_(core.storage.tables) {
    for (int rank = 0; const Bytes& pack : packs) {
        if (!pack.empty()) {
            while_reading("read the ghosts from rank " + std::to_string(rank),
                          [&] { deliveries_.emplace_back(core, rank, pack); });
        }
        ++rank;
    }
    match_old_ghosts(packs.size());
    name_new_ghosts();
    make_room();
    core.sets->prepare_for_moves(
        [&](const RowSet& held) {
            return std::ranges::any_of(old_tables_, [&](const Table* table) {
                return !held.blocks_of(table->id()).empty();
            });
        },
        nullptr);
}

void GhostTables::match_old_ghosts(std::size_t ranks) {
    std::vector<Delivery*> by_rank(ranks);
    for (Delivery& delivery : deliveries_) {
        by_rank[static_cast<std::size_t>(delivery.owner)] = &delivery;
    }
    const auto place_for = [&](const Ghost& ghost) -> Entity* {
        const auto owner = static_cast<std::size_t>(ghost.owner);
        Delivery* const delivery = owner < ranks ? by_rank[owner] : nullptr;
        const std::optional<std::size_t> number =
            delivery != nullptr ? delivery->originals.number_of(ghost.original) : std::nullopt;
        return number && !delivery->handles[*number] ? &delivery->handles[*number] : nullptr;
    };
    for (Table* table : core_->storage.tables.all()) {
        if (table->mask().has(ghost_)) {
            old_tables_.push_back(table);
            for (std::size_t row = 0; row < table->size(); ++row) {
                Entity* const place = place_for(typed<Ghost>(table->data(ghost_))[row]);
                (place != nullptr ? *place : gone_.emplace_back()) = table->entities()[row];
            }
        }
    }
}

void GhostTables::name_new_ghosts() {
    for (const Delivery& delivery : deliveries_) {
        births_ += static_cast<std::size_t>(std::ranges::count(delivery.handles, Entity{}));
    }
    EntityIndex& entities = core_->storage.entities;
    entities.reserve_slots(births_);
    entities.reserve_frees(gone_.size());
    const HandleRange new_handles = entities.next_handles(births_);
    for (std::size_t number = 0; Delivery & delivery : deliveries_) {
        for (Entity& handle : delivery.handles) {
            handle = handle ? handle : new_handles[number++];
        }
    }
}

void GhostTables::make_room() {
    std::map<TableId, std::size_t> sizes;
    for (Delivery& delivery : deliveries_) {
        for (const Table* from : delivery.decoded.storage.tables.all()) {
            ComponentMask mask = from->mask();
            mask.add(ghost_);
            sizes[delivery.targets.emplace_back(&new_tables_.table_for(mask))->id()] +=
                from->size();
        }
    }
    for (const auto& [id, size] : sizes) {
        Table& table = core_->storage.tables[id];
        table.reserve_more(size - std::min(size, table.size()), core_->parallel_copy());
    }
}

void GhostTables::apply() noexcept {
    Storage& storage = core_->storage;
    new_tables_.keep();
    for (Table* table : old_tables_) {
        table->clear();
    }
    storage.entities.begin_allocation(births_);
    for (const Delivery& delivery : deliveries_) {
        land(delivery);
    }
    storage.entities.end_allocation(births_);

    bool exhausted = false;
    for (Entity* free_entry = storage.entities.begin_frees(gone_.size()).data();
         const Entity ghost : gone_) {
        storage.forest.forget(ghost);
        exhausted |= storage.entities.free_slot(ghost, *free_entry++);
    }
    if (exhausted) {
        storage.entities.retire_exhausted_slots();
    }
}

void GhostTables::land(const Delivery& delivery) noexcept {
    const auto rename = [&](Entity old) {
        return delivery.originals.renamed(old, delivery.handles);
    };
    const Entity* handle = delivery.handles.data();
    for (Table* from : delivery.decoded.storage.tables.all()) {
        Table& to = *delivery.targets[index(from->id())];
        const std::span originals(from->entities(), from->size());
        append_values(*core_, to, *from, HandleMap(rename));
        for (Row row = to.end(); const Entity original : originals) {
            ::new (to.data(ghost_) + index(row) * sizeof(Ghost)) Ghost{original, delivery.owner};
            to.entity(row) = *handle;
            core_->storage.entities.place(*handle++, {to.id(), std::exchange(row, row + 1)});
        }
        to.set_size(to.size() + originals.size());
    }
}

} // namespace weft::detail
