#include "io/encoding.hpp"
#include "mpi/ghost_tables.hpp"
#include "mpi/shard.hpp"

#include <weft/mpi/ghosts.hpp>
#include <weft/mpi/global_id.hpp>

#include <set>

namespace weft::detail {

void refresh_ghosts(mpi::Ranks& ranks, const QueryTerms& terms, ComponentTypes copied,
                    const Router& router) {
    constexpr const char* name = "refresh_ghosts";
    Link& link = Link::of(ranks);
    link.guard([&] {
        Core& core = terms.core();
        const Shard shard(link, core, name);
        ComponentMask columns = core.registry->mask_of(copied);
        columns.add(core.registry->id_of(component_type<mpi::GlobalId>));
        std::string purpose = shard.purpose();
        std::set<std::string> names;
        columns.for_each([&](ComponentId id) { names.insert(stored_name((*core.registry)[id])); });
        for (const std::string& column : names) {
            purpose += "\ncopies of '" + column + "'";
        }

        Messages packs;
        for (const IdSet& party : shard.route(router)) {
            const SetArgument set(core, party, name);
            const StructuralCall call(core, name);
            packs.push_back(set.rows().empty()
                                ? Bytes{}
                                : Encoding::of_columns(core, set.rows(), columns, name).bytes());
        }
        packs = link.exchange(purpose, packs);

        const StructuralCall call(core, name);
        GhostTables tables(core, packs);
        link.meet("ready for its new ghosts");
        tables.apply();
    });
}

} // namespace weft::detail
