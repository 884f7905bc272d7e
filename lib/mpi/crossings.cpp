#include "mpi/crossings.hpp"

#include "exec/parallel_rows.hpp"
#include "io/encoding.hpp"
#include "io/values.hpp"

namespace weft::detail {

AgreedCrossings& agreed_crossings(const Core& core) {
    return *typed<AgreedCrossings>(
        core.resources.value(core.resources.id_of(resource_type<AgreedCrossings>)));
}

const Crossings& agreed_crossings(const Core& core, const Component& relation) {
    static const Crossings none;
    const auto& all = agreed_crossings(core).by_relation;
    const auto found = all.empty() ? all.end() : all.find(relation.stored_name);
    return found != all.end() ? found->second : none;
}

Crossing crossing_of(const Component& relation, NamedLink link, Rank home) {
    const bool is_own_source = link.source_rank == home;
    const NamedEnd own = is_own_source ? link.source() : link.target();
    const NamedEnd other = is_own_source ? link.target() : link.source();
    return {other.id, own.id, 0, other.rank, is_own_source || relation.options.symmetric};
}

NamedLink link_of(const Crossing& crossing, Rank home) {
    const NamedEnd own{crossing.own_id, home};
    const NamedEnd other{crossing.far_id, crossing.far_rank};
    return crossing.is_outgoing != 0 ? NamedLink(own, other) : NamedLink(other, own);
}

std::uint64_t hash_of_value(const Component& relation, std::byte* value) {
    if (value == nullptr) {
        return 0;
    }
    if (relation.codec.mode == StorageMode::plain && relation.value_mask.empty()) {
        return hash_bytes({value, relation.size});
    }
    WriteContext context{HashedOrder::sorted};
    return hash_bytes(encode_values(relation, {value, 1}, context));
}

Crossings edited(const Crossings& old, std::span<const Crossing> removed,
                 std::span<const Crossing> added) {
    const auto sorted = [](std::span<const Crossing> some) {
        Crossings all = sorted_crossings(some);
        const auto is_same = [](const Crossing& later, const Crossing& earlier) {
            return !comes_before(earlier, later);
        };
        all.erase(all.begin(), std::unique(all.rbegin(), all.rend(), is_same).base());
        return all;
    };
    if (old.empty()) {
        return sorted(added);
    }
    Crossings kept;
    kept.reserve(old.size());
    std::ranges::set_difference(old, sorted(removed), std::back_inserter(kept), comes_before);
    Crossings result;
    result.reserve(kept.size() + added.size());
    std::ranges::set_union(sorted(added), kept, std::back_inserter(result), comes_before);
    return result;
}

std::vector<RowSet> linked_with_each_rank(const Core& core, std::size_t ranks) {
    const Storage& storage = core.storage();
    std::vector<std::vector<Entity>> linked(ranks);
    std::vector<Rank> latest_rank(storage.directory.entries.size(), Rank{-1}); // By slot.
    for (const LinkTable& table : storage.links.relations()) {
        for_each_ghost(core, [&](Entity entity, const Ghost& ghost, mpi::GlobalId /*id*/) {
            const auto rank = static_cast<Rank>(ghost.owner);
            for_each_link_at(table, slot_of(entity), [&](Slot own, bool, std::byte*) {
                if (std::exchange(latest_rank[index(own)], rank) != rank) {
                    linked.at(static_cast<std::size_t>(rank)).push_back(table.handle_of(own));
                }
            });
        });
    }
    std::vector<RowSet> rows;
    rows.reserve(ranks);
    for (const std::vector<Entity>& handles : linked) {
        rows.push_back(find_rows(&core.workers, storage, handles, *core.pool));
    }
    return rows;
}

} // namespace weft::detail
