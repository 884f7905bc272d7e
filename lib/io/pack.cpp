#include "io/decoding.hpp"
#include "io/encoding.hpp"
#include "io/handle_remap.hpp"
#include "world/guards.hpp"
#include "world/observers.hpp"
#include "world/structure/growth.hpp"

#include <weft/io/pack.hpp>

namespace weft {

using namespace detail;

namespace {

/// Returns the links under their new handles, with room for them in the world.
std::vector<StoredLink> plan_links(Core& core, const Decoding& decoded, const Newcomers& newcomers,
                                   const Grant& grant) {
    Forest trial; // Under small handles of its own, so that it is no larger than the pack.
    const Grant small{{}, make_handle(Slot{}, Generation::first)};
    link_all(decoded.links, trial, [&](Entity old) { return newcomers.renamed(old, small); });

    std::vector<StoredLink> links;
    for (const auto [child, parent] : decoded.links) {
        links.push_back({newcomers.renamed(child, grant), newcomers.renamed(parent, grant)});
        core.storage.forest.reserve(links.back().child);
        core.storage.forest.reserve(links.back().parent);
    }
    return links;
}

} // namespace

std::vector<std::byte> pack(const World& world, const IdSet& ids) {
    Core& core = Core::of(world);
    const SetArgument set(core, ids, "pack");
    const StructuralCall call(core, "pack");
    return Encoding::of_rows(core, set.rows(), "pack").bytes();
}

IdSet merge(World& world, std::span<const std::byte> packed, const Conversions& conversions) {
    return merge_from(world, packed, nullptr, conversions, Checksums::checked);
}

IdSet merge(World& world, std::span<const std::byte> packed, std::vector<Renaming>& renamings,
            const Conversions& conversions) {
    return merge_from(world, packed, &renamings, conversions, Checksums::checked);
}

IdSet detail::merge_from(World& world, std::span<const std::byte> packed,
                         std::vector<Renaming>* renamings, const Conversions& conversions,
                         Checksums checksums) {
    const std::string title = "merge this pack";
    Core& core = Core::of(world);
    Storage& storage = core.storage;
    const StructuralCall call(core, "merge");
    std::optional<Decoding> decoded;
    const Newcomers newcomers = while_reading(title, [&] {
        decoded.emplace(core, Source(packed), Contents::pack, conversions, checksums);
        return Newcomers(core, decoded->storage.tables);
    });
    const std::size_t count = newcomers.handles().size();
    const EntityIndex::Reservation room(storage.entities, count);
    const Grant grant = storage.entities.next_handles(count);
    const std::vector<StoredLink> links =
        while_reading(title, [&] { return plan_links(core, *decoded, newcomers, grant); });

    Growth growth(storage.tables);
    Notices notices(core);
    RowSetBuilder rows;
    std::vector<std::pair<Table*, Table*>> journeys;
    for (std::size_t number = 0; Table * from : decoded->storage.tables.all()) {
        Table& to = growth.table_for(from->mask());
        journeys.emplace_back(from, &to);
        rows.add_range({to.id(), growth.append(to, from->size())}, from->size());
        for (std::size_t i = 0; i < from->size(); ++i) {
            notices.gain(grant[number++], to.mask());
        }
    }
    growth.reserve(core.parallel_copy());
    IdSet born = SetState::make(core, std::move(rows).finish());
    if (renamings != nullptr) {
        renamings->resize(count);
        for (std::size_t i = 0; i < count; ++i) {
            (*renamings)[i] = {newcomers.handles()[i], grant[i]};
        }
    }

    // Nothing fails from here on.
    growth.keep();
    storage.entities.begin_births(count);
    const auto rename = [&](Entity old) { return newcomers.renamed(old, grant); };
    for (std::size_t number = 0; const auto& [from, to] : journeys) {
        const std::size_t size = from->size();
        append_values(core, *to, *from, HandleMap(rename));
        if (size > 0) {
            storage.name_rows({to->id(), to->end()}, size, grant,
                              std::exchange(number, number + size));
        }
        to->set_size(to->size() + size);
    }
    storage.entities.end_births(count);
    for (const auto [child, parent] : links) {
        storage.forest.link(child, parent);
    }
    notices.tell_gains();
    return born;
}

} // namespace weft
