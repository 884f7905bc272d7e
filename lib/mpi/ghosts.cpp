// Refreshing ghosts.

#include "change/transaction.hpp"
#include "io/decoding.hpp"
#include "io/encoding.hpp"
#include "mpi/crossings.hpp"
#include "mpi/ghost_values.hpp"
#include "mpi/id_map.hpp"
#include "mpi/link_settling.hpp"

#include <weft/ghost.hpp>
#include <weft/mpi/ghosts.hpp>
#include <weft/mpi/global_id.hpp>

#include <algorithm>
#include <deque>
#include <set>

namespace weft::detail {
namespace {

/// Replaces all of a world's ghosts, for a structural call.
class GhostTables {
public:
    /// Takes a pack from each rank, or nothing. Does all that can fail, and changes nothing that
    /// shows.
    GhostTables(Core& core, std::span<const Bytes> packs);

    void apply() noexcept;

private:
    /// The ghosts from one rank.
    struct Delivery {
        Delivery(Core& world, int rank, const Bytes& pack);

        /// Ghosts mostly come in the order in which they came before, so it looks first behind the
        /// last that it found, and at the starts of the tables.
        std::optional<std::size_t> number_of(Entity original);
        const HandleRemap& index();

        const Core* core;
        int owner;
        Decoding decoded;
        std::vector<Entity> originals; ///< Table by table.
        std::vector<std::size_t> table_starts;
        std::size_t expected = 0;
        std::optional<HandleRemap> lazy_index;
        std::vector<Entity> handles; ///< In this world, by their numbers among the originals.
        std::vector<std::pair<const Table*, Row>> targets; ///< For each decoded table.
    };

    std::vector<Entity> match_old_ghosts(std::span<const Table* const> tables, std::size_t ranks);

    std::vector<Entity> match_by_id(std::vector<Entity> ghosts);

    const Core* core_;
    ComponentId ghost_;
    std::deque<Delivery> deliveries_;
    Transaction transaction_;
};

GhostTables::Delivery::Delivery(Core& world, int rank, const Bytes& pack)
    : core(&world), owner(rank),
      decoded(world, Source(pack), Contents::pack, {}, Checksums::checked) {
    for (const Table* table : decoded.storage.tables.all()) {
        table_starts.push_back(originals.size());
        originals.insert(originals.end(), table->entities(), table->entities() + table->size());
    }
    handles.resize(originals.size());
}

std::optional<std::size_t> GhostTables::Delivery::number_of(Entity original) {
    const auto is_there = [&](std::size_t n) {
        return n < originals.size() && originals[n] == original;
    };
    if (is_there(expected)) {
        return expected++;
    }
    const auto start =
        lazy_index ? table_starts.end() : std::ranges::find_if(table_starts, is_there);
    const auto number = start != table_starts.end() ? *start : index().number_of(original);
    expected = number ? *number + 1 : expected;
    return number;
}

const HandleRemap& GhostTables::Delivery::index() {
    return lazy_index ? *lazy_index : lazy_index.emplace(*core, decoded.storage.tables);
}

GhostTables::GhostTables(Core& core, std::span<const Bytes> packs)
    : core_(&core), ghost_(*core.registry->hidden()), transaction_(core) {
    for (int rank = 0; const Bytes& pack : packs) {
        if (!pack.empty()) {
            while_reading("read the ghosts from rank " + std::to_string(rank),
                          [&] { deliveries_.emplace_back(core, rank, pack); });
        }
        ++rank;
    }

    const std::span<const Table* const> old_tables = core.storage().tables.having(ghost_);
    std::vector<Entity> gone = match_old_ghosts(old_tables, packs.size());
    if (!gone.empty() && !agreed_crossings(core).by_relation.empty()) {
        gone = match_by_id(std::move(gone));
    }
    std::size_t added = 0;
    for (const Delivery& delivery : deliveries_) {
        added += static_cast<std::size_t>(std::ranges::count(delivery.handles, Entity{}));
    }
    transaction_.clear_tables(old_tables, std::move(gone), added);

    const auto holds_handles = [&](const Table* table) {
        return core.references.any_in(components_in(*table, nullptr));
    };
    const HandleRange new_handles = transaction_.new_handles();
    for (std::size_t number = 0; Delivery & delivery : deliveries_) {
        for (Entity& handle : delivery.handles) {
            handle = handle ? handle : new_handles[number++];
        }
        Tables& decoded = delivery.decoded.storage.tables;
        if (std::ranges::any_of(decoded.all(), holds_handles)) {
            const auto rename = [&, &index = delivery.index()](Entity old) {
                return index.renamed(old, delivery.handles);
            };
            rename_handles(decoded, HandleMap(rename));
        }
        for (std::span<const Entity> handles = delivery.handles; Table * from : decoded.all()) {
            const Table& to = transaction_.table_for(from->mask() | ComponentMask::of(ghost_));
            const Row first =
                transaction_.refill(to, handles.first(from->size()), {from->columns()});
            transaction_.add_toggled(to, first, *from);
            delivery.targets.emplace_back(&to, first);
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
            const std::optional<std::size_t> number = delivery != nullptr && ghost.original
                                                          ? delivery->number_of(ghost.original)
                                                          : std::nullopt;
            if (number && !delivery->handles[*number]) {
                delivery->handles[*number] = table->entity(row);
            } else {
                gone.push_back(table->entity(row));
            }
        }
    }
    return gone;
}

/// As `match_old_ghosts`, for those that it has left. A bare ghost knows no original.
std::vector<Entity> GhostTables::match_by_id(std::vector<Entity> ghosts) {
    const Border& border = core_->storage().links.border();
    IdMap by_id(ghosts.size());
    for (const Entity ghost : ghosts) {
        if (const std::uint64_t* const id = border.id_of(slot_of(ghost))) {
            by_id.add({*id}, ghost);
        }
    }
    std::vector<bool> is_matched(core_->storage().directory.entries.size()); // By slot.
    for (Delivery& delivery : deliveries_) {
        for (auto handle = delivery.handles.begin();
             const Table* from : delivery.decoded.storage.tables.all()) {
            const std::span ids(
                typed<const mpi::GlobalId>(from->data(*core_->registry->identity())), from->size());
            for (std::size_t row = 0; row < ids.size(); ++row, ++handle) {
                by_id.prefetch(ids[std::min(row + 16, ids.size() - 1)]);
                if (const Entity ghost = *handle ? Entity{} : by_id[ids[row]];
                    ghost && !is_matched[detail::index(slot_of(ghost))]) {
                    is_matched[detail::index(slot_of(ghost))] = true;
                    *handle = ghost;
                }
            }
        }
    }
    std::erase_if(ghosts, [&](Entity ghost) { return is_matched[index(slot_of(ghost))]; });
    return ghosts;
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
    core_->storage().links.border().note_ghosts();
}

/// A line for each. Throws Error for one whose values would not travel.
std::string list_copies(const Registry& registry, const ComponentMask& columns) {
    std::set<std::string> names;
    columns.for_each([&](ComponentId id) {
        if (registry[id].codec.mode == StorageMode::transient || registry[id].is_local()) {
            throw Error("weft: refresh_ghosts cannot copy " + registry[id].name + ", which is " +
                        way_of(stored_type(registry[id])) +
                        "; register it without that storage mode");
        }
        names.insert(registry[id].stored_name);
    });
    std::string lines;
    for (const std::string& name : names) {
        lines += "\ncopies of '" + name + "'";
    }
    return lines;
}

/// Adds to each rank's rows the entities that have a link with one of its own.
void add_linked(const Core& core, std::span<RowSet> rows) {
    const std::vector<RowSet> linked = linked_with_each_rank(core, rows.size());
    for (std::size_t rank = 0; rank < rows.size(); ++rank) {
        rows[rank].add(linked[rank]);
    }
}

} // namespace

void refresh_ghosts(mpi::Ranks& ranks, const QueryTerms& terms, ComponentTypes copied,
                    const Router& router) {
    constexpr const char* name = "refresh_ghosts";
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        Core& core = terms.core();
        const CollectiveLock lock(comm, core, name);
        if (core.registry->relations().size() > 0) {
            lock.commit(); // A staged link may lead to a ghost that nothing else would keep.
        }
        lock.require_mail_delivered({});
        ComponentMask columns = core.registry->mask_of(copied);
        columns.add(core.registry->id_of(component_type<mpi::GlobalId>));
        settle_links(comm, lock, lock.purpose() + list_copies(*core.registry, columns));

        Messages& out = comm.ghost_buffers.first;
        Messages& packs = comm.ghost_buffers.second;
        const auto write_packs = [&] {
            std::vector<RowSet> rows = lock.route(router);
            const StructuralCall call(core, name);
            if (!agreed_crossings(core).by_relation.empty()) {
                add_linked(core, rows);
            }
            out.resize(comm.size());
            for (std::size_t rank = 0; rank < rows.size(); ++rank) {
                if (rows[rank].empty()) {
                    out[rank] = Bytes();
                } else {
                    Encoding::of_rows(core, rows[rank], name, columns).write_over(out[rank]);
                }
            }
        };
        comm.exchange_after_sync(write_packs, out, packs);

        const StructuralCall call(core, name);
        if (const std::optional<CopyList> copies = plan_overwriting(core, packs)) {
            comm.sync("ready for its new ghosts");
            return overwrite_ghosts(core, *copies);
        }
        GhostTables tables(core, packs);
        comm.sync("ready for its new ghosts");
        tables.apply();
    });
}

} // namespace weft::detail
