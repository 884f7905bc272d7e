#include "change/transaction.hpp"
#include "io/decoding.hpp"
#include "io/encoding.hpp"
#include "io/outside.hpp"
#include "world/guards.hpp"

#include <weft/io/pack.hpp>

namespace weft {

using namespace detail;

std::vector<std::byte> pack(const World& world, const IdSet& ids) {
    Core& core = Core::of(world);
    const SetArgument set(core, ids, "pack");
    const ReadingCall call(core, "pack", true);
    return Encoding::of_rows(core, set.rows(), "pack").bytes();
}

IdSet merge(World& world, std::span<const std::byte> packed, const Conversions& conversions) {
    return merge_from(world, packed, nullptr, nullptr, conversions, Checksums::checked);
}

IdSet merge(World& world, std::span<const std::byte> packed, std::vector<Renaming>& renamings,
            const Conversions& conversions) {
    return merge_from(world, packed, &renamings, nullptr, conversions, Checksums::checked);
}

IdSet merge(World& world, std::span<const std::byte> packed, const OutsideRule& outside,
            const Conversions& conversions) {
    return merge_from(world, packed, nullptr, &outside, conversions, Checksums::checked);
}

IdSet merge(World& world, std::span<const std::byte> packed, std::vector<Renaming>& renamings,
            const OutsideRule& outside, const Conversions& conversions) {
    return merge_from(world, packed, &renamings, &outside, conversions, Checksums::checked);
}

IdSet detail::merge_from(World& world, std::span<const std::byte> packed,
                         std::vector<Renaming>* renamings, const OutsideRule* outside,
                         const Conversions& conversions, Checksums checksums) {
    const std::string title = "merge this pack";
    Core& core = Core::of(world);
    require_outside(core, "merge");
    std::vector<Renaming> far_ends;
    for (const Entity entity :
         while_reading(title, [&] { return read_outside(packed, checksums); })) {
        far_ends.push_back({entity, outside != nullptr ? (*outside)(entity) : Entity{}});
    }

    const StructuralCall call(core, "merge");
    for (Renaming& end : far_ends) {
        end.after = core.real(end.after);
    }
    Decoding decoded = while_reading(title, [&] {
        return Decoding(core, Source(packed), Contents::pack, conversions, checksums);
    });
    if (outside == nullptr && !far_ends.empty()) {
        throw Error("weft: cannot " + title + ": a handle, a parent or a link in it leads to " +
                    name_of(far_ends[0].before) +
                    ", which was not packed; give merge Outside::keep, Outside::cut, or a function "
                    "from handle to handle");
    }
    return merge_decoded(core, decoded, title, renamings, far_ends);
}

IdSet detail::merge_decoded(Core& core, Decoding& decoded, const std::string& title,
                            std::vector<Renaming>* renamings, std::span<const Renaming> outside) {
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

    relations.push_back(while_reading(
        title, [&] { return build_hierarchy(*core.registry, decoded.links, number_as_slot); }));

    Transaction transaction(core);
    for (Table* from : decoded.storage.tables.all()) {
        const Table& to = transaction.table_for(from->mask());
        transaction.add_toggled(to, transaction.create(to, from->size(), {from->columns()}), *from);
    }
    const HandleRange handles = transaction.new_handles();
    const auto inside = [&](Entity old) { return remap.renamed(old, handles); };
    const auto rename = [&](Entity old) {
        const auto far = std::ranges::lower_bound(outside, old, {}, &Renaming::before);
        const Entity packed = inside(old);
        return !packed && far != outside.end() && far->before == old ? far->after : packed;
    };
    for (const LinkTable& links : relations) {
        rename_handles(links, HandleMap(rename));
        transaction.links().merge(links, handles, remap.handles().size());
    }
    while_reading(title,
                  [&] { link_outside(core, decoded, inside, HandleMap(rename), transaction); });
    rename_handles(decoded.storage.tables, HandleMap(rename));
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
