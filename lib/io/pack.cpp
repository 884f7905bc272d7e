#include "io/decoding.hpp"
#include "io/encoding.hpp"
#include "world/guards.hpp"
#include "world/transaction.hpp"

#include <weft/io/pack.hpp>

namespace weft {

using namespace detail;

std::vector<std::byte> pack(const World& world, const IdSet& ids) {
    Core& core = Core::of(world);
    const SetArgument set(core, ids, "pack");
    const ReadingCall call(core, "pack");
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
    const StructuralCall call(core, "merge");
    Decoding decoded = while_reading(title, [&] {
        return Decoding(core, Source(packed), Contents::pack, conversions, checksums);
    });
    return merge_decoded(core, decoded, title, renamings);
}

IdSet detail::merge_decoded(Core& core, Decoding& decoded, const std::string& title,
                            std::vector<Renaming>* renamings) {
    const HandleRemap remap =
        while_reading(title, [&] { return HandleRemap(core, decoded.storage.tables); });
    const auto number_as_slot = [&](Entity old) {
        const std::optional<std::size_t> number = remap.number_of(old);
        return number ? std::optional(static_cast<Slot>(*number)) : std::nullopt;
    };
    std::vector<LinkTable> relations;
    for (DecodedRelation& relation : decoded.relations) {
        relations.push_back(while_reading(title, [&] { return relation.build(number_as_slot); }));
    }

    Transaction transaction(core);
    for (Table* from : decoded.storage.tables.all()) {
        const Table& to = transaction.table_for(from->mask());
        transaction.add_toggled(to, transaction.create(to, from->size(), {from->columns()}), *from);
    }
    const HandleRange handles = transaction.new_handles();
    const auto rename = [&](Entity old) { return remap.renamed(old, handles); };
    while_reading(title, [&] { // Under small handles, so that it is no larger than the pack.
        const HandleRange small{{}, make_handle(Slot{}, Generation::first)};
        return link_all(decoded.links, [&](Entity old) { return remap.renamed(old, small); });
    });
    for (const auto [child, parent] : decoded.links) {
        transaction.set_parent(rename(child), rename(parent));
    }
    for (const LinkTable& links : relations) {
        core.references.rename(links, HandleMap(rename));
        transaction.links().merge(links, handles, remap.handles().size());
    }
    rename_handles(core, decoded.storage.tables, HandleMap(rename));
    transaction.prepare();
    IdSet born = transaction.new_entities();
    if (renamings != nullptr) {
        renamings->resize(remap.handles().size());
        for (std::size_t i = 0; i < renamings->size(); ++i) {
            (*renamings)[i] = {remap.handles()[i], transaction.new_handles()[i]};
        }
    }

    transaction.apply();
    decoded.release_values();
    transaction.finish();
    return born;
}

} // namespace weft
