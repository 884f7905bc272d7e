#include "mpi/ghost_tables.hpp"

#include <weft/ghost.hpp>

#include <algorithm>
#include <map>

namespace weft::detail {

GhostTables::Delivery::Delivery(Core& core, int rank, const Bytes& pack)
    : owner(rank), decoded(core, Source(pack), Contents::pack, {}, Checksums::checked),
      originals(core, decoded.storage.tables), handles(originals.handles().size()) {}

GhostTables::GhostTables(Core& core, std::span<const Bytes> packs)
    : ghost_(*core.registry->hidden()), transaction_(core) {
    for (int rank = 0; const Bytes& pack : packs) {
        if (!pack.empty()) {
            while_reading("read the ghosts from rank " + std::to_string(rank),
                          [&] { deliveries_.emplace_back(core, rank, pack); });
        }
        ++rank;
    }

    const std::span<const Table* const> old_tables = core.storage().tables.having(ghost_);
    std::vector<Entity> gone = match_old_ghosts(old_tables, packs.size());
    std::size_t added = 0;
    for (const Delivery& delivery : deliveries_) {
        added += static_cast<std::size_t>(std::ranges::count(delivery.handles, Entity{}));
    }
    transaction_.clear_tables(old_tables, std::move(gone), added);

    const HandleRange new_handles = transaction_.new_handles();
    for (std::size_t number = 0; Delivery & delivery : deliveries_) {
        for (Entity& handle : delivery.handles) {
            handle = handle ? handle : new_handles[number++];
        }
        const Tables& decoded = delivery.decoded.storage.tables;
        const auto rename = [&](Entity old) {
            return delivery.originals.renamed(old, delivery.handles);
        };
        rename_handles(core, decoded, HandleMap(rename));
        for (std::span<const Entity> handles = delivery.handles;
             const Table* from : decoded.all()) {
            const Table& to = transaction_.table_for(from->mask() | ComponentMask::of(ghost_));
            delivery.targets.emplace_back(
                &to, transaction_.refill(to, handles.first(from->size()), {from->columns()}));
            handles = handles.subspan(from->size());
        }
    }
    transaction_.prepare();
}

/// Gives each delivered ghost the handle that it had, and returns those that did not come again.
std::vector<Entity> GhostTables::match_old_ghosts(std::span<const Table* const> tables,
                                                  std::size_t ranks) {
    std::vector<Delivery*> by_rank(ranks);
    for (Delivery& delivery : deliveries_) {
        by_rank[static_cast<std::size_t>(delivery.owner)] = &delivery;
    }
    std::vector<Entity> gone;
    for (const Table* table : tables) {
        for (Row row{}; row < table->end(); row = row + 1) {
            const Ghost& ghost = typed<Ghost>(table->data(ghost_))[index(row)];
            const auto owner = static_cast<std::size_t>(ghost.owner);
            Delivery* const delivery = owner < ranks ? by_rank[owner] : nullptr;
            const std::optional<std::size_t> number =
                delivery != nullptr ? delivery->originals.number_of(ghost.original) : std::nullopt;
            if (number && !delivery->handles[*number]) {
                delivery->handles[*number] = table->entity(row);
            } else {
                gone.push_back(table->entity(row));
            }
        }
    }
    return gone;
}

void GhostTables::apply() noexcept {
    transaction_.apply();
    for (Delivery& delivery : deliveries_) {
        for (const Table* from : delivery.decoded.storage.tables.all()) {
            const auto [to, first] = delivery.targets[index(from->id())];
            for (std::size_t row = 0; row < from->size(); ++row) {
                ::new (to->data(ghost_) + index(first + row) * sizeof(Ghost))
                    Ghost{from->entities()[row], delivery.owner};
            }
        }
        delivery.decoded.release_values();
    }
}

} // namespace weft::detail
