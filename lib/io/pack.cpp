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
std::vector<StoredLink> plan_links(Core& core, const Decoding& decoded, const HandleRemap& remap,
                                   const HandleRange& new_handles) {
    Forest trial; // Under small handles of its own, so that it is no larger than the pack.
    const HandleRange small{{}, make_handle(Slot{}, Generation::first)};
    link_all(decoded.links, trial, [&](Entity old) { return remap.renamed(old, small); });

    std::vector<StoredLink> links;
    for (const auto [child, parent] : decoded.links) {
        links.push_back({remap.renamed(child, new_handles), remap.renamed(parent, new_handles)});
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
    const HandleRemap remap = while_reading(title, [&] {
        decoded.emplace(core, Source(packed), Contents::pack, conversions, checksums);
        return HandleRemap(core, decoded->storage.tables);
    });
    const std::size_t count = remap.handles().size();
    const EntityIndex::Reservation room(storage.entities, count);
    const HandleRange new_handles = storage.entities.next_handles(count);
    const std::vector<StoredLink> links =
        while_reading(title, [&] { return plan_links(core, *decoded, remap, new_handles); });

    Growth growth(storage.tables);
    HookQueue hooks(core);
    RowSetBuilder rows;
    std::vector<std::pair<Table*, Table*>> journeys;
    for (std::size_t number = 0; Table * from : decoded->storage.tables.all()) {
        Table& to = growth.table_for(from->mask());
        journeys.emplace_back(from, &to);
        rows.add_range({to.id(), growth.append(to, from->size())}, from->size());
        for (std::size_t i = 0; i < from->size(); ++i) {
            hooks.gain(new_handles[number++], to.mask());
        }
    }
    growth.reserve(core.parallel_copy());
    IdSet born = SetState::make(core, std::move(rows).finish());
    if (renamings != nullptr) {
        renamings->resize(count);
        for (std::size_t i = 0; i < count; ++i) {
            (*renamings)[i] = {remap.handles()[i], new_handles[i]};
        }
    }

    // Nothing fails from here on.
    growth.keep();
    storage.entities.begin_allocation(count);
    const auto rename = [&](Entity old) { return remap.renamed(old, new_handles); };
    for (std::size_t number = 0; const auto& [from, to] : journeys) {
        const std::size_t size = from->size();
        append_values(core, *to, *from, HandleMap(rename));
        if (size > 0) {
            storage.name_rows({to->id(), to->end()}, size, new_handles,
                              std::exchange(number, number + size));
        }
        to->set_size(to->size() + size);
    }
    storage.entities.end_allocation(count);
    for (const auto [child, parent] : links) {
        storage.forest.link(child, parent);
    }
    hooks.run_on_add();
    return born;
}

} // namespace weft
