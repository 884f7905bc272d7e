#include "io/encoding.hpp"
#include "mpi/collective_lock.hpp"
#include "mpi/ghost_tables.hpp"

#include <weft/mpi/ghosts.hpp>
#include <weft/mpi/global_id.hpp>

#include <set>

namespace weft::detail {
namespace {

/// A line for each. Throws Error for one whose values would not travel.
std::string list_copies(const Registry& registry, const ComponentMask& columns) {
    std::set<std::string> names;
    columns.for_each([&](ComponentId id) {
        if (registry[id].codec.mode == StorageMode::transient) {
            throw Error("weft: refresh_ghosts cannot copy " + registry[id].name +
                        ", which is transient; register it as plain or serialized");
        }
        names.insert(stored_name(registry[id]));
    });
    std::string lines;
    for (const std::string& name : names) {
        lines += "\ncopies of '" + name + "'";
    }
    return lines;
}

} // namespace

void refresh_ghosts(mpi::Ranks& ranks, const QueryTerms& terms, ComponentTypes copied,
                    const Router& router) {
    constexpr const char* name = "refresh_ghosts";
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        Core& core = terms.core();
        const CollectiveLock lock(comm, core, name);
        ComponentMask columns = core.registry->mask_of(copied);
        columns.add(core.registry->id_of(component_type<mpi::GlobalId>));
        const std::string purpose = lock.purpose() + list_copies(*core.registry, columns);

        Messages packs;
        for (const IdSet& batch : lock.route(router)) {
            const SetArgument set(core, batch, name);
            const StructuralCall call(core, name);
            packs.push_back(set.rows().empty()
                                ? Bytes{}
                                : Encoding::of_columns(core, set.rows(), columns, name).bytes());
        }
        packs = comm.exchange(purpose, packs);

        const StructuralCall call(core, name);
        GhostTables tables(core, packs);
        comm.sync("ready for its new ghosts");
        tables.apply();
    });
}

} // namespace weft::detail
