#include "mpi/crossings.hpp"

#include "exec/counting_sort.hpp"
#include "exec/parallel_rows.hpp"
#include "io/encoding.hpp"
#include "io/values.hpp"
#include "mpi/id_map.hpp"

namespace weft::detail {

AgreedCrossings& agreed_crossings(const Core& core) {
    return *typed<AgreedCrossings>(
        core.resources.value(core.resources.id_of(resource_type<AgreedCrossings>)));
}

const Crossings& agreed_crossings(const Core& core, const Component& relation) {
    static const Crossings none;
    const auto& all = agreed_crossings(core).by_relation;
    const auto found = all.empty() ? all.end() : all.find(stored_name(relation));
    return found != all.end() ? found->second : none;
}

bool comes_before(const Crossing& a, const Crossing& b) {
    return std::tuple(scatter(a.far_id), a.is_outgoing, a.own_id) <
           std::tuple(scatter(b.far_id), b.is_outgoing, b.own_id);
}

std::vector<std::uint32_t> sorted_numbers(std::span<const Crossing> crossings) {
    struct Key {
        std::uint64_t scattered;
        std::uint64_t own_id;
        std::uint32_t is_outgoing;
        std::uint32_t number;
    };
    // Buckets that fit the cache, of about 32 each for up to millions.
    const int bits = std::clamp(static_cast<int>(std::bit_width(crossings.size())) - 5, 1, 16);
    std::vector<std::uint32_t> ends(std::size_t{1} << bits);
    Buffer<Key> keys(crossings.size());
    const CountingSort by_far_end(ends);
    by_far_end.sort(nullptr, 0, [&](std::size_t /*part*/, auto take) {
        for (std::uint32_t number = 0; const Crossing& crossing : crossings) {
            const Key key{scatter(crossing.far_id), crossing.own_id.value, crossing.is_outgoing,
                          number++};
            take(key.scattered >> (64 - bits), [&](std::size_t place) { keys[place] = key; });
        }
    });
    for (std::size_t bucket = 0; bucket < ends.size(); ++bucket) {
        const Range range = by_far_end.range_of(bucket);
        std::ranges::sort(std::span(keys).subspan(range.begin, range.size()), {}, [](const Key& k) {
            return std::tuple(k.scattered, k.is_outgoing, k.own_id, k.number);
        });
    }
    std::vector<std::uint32_t> numbers(keys.size());
    std::ranges::transform(keys, numbers.begin(), &Key::number);
    return numbers;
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
        Crossings all;
        all.reserve(some.size());
        for (const std::uint32_t number : sorted_numbers(some)) {
            if (!all.empty() && !comes_before(all.back(), some[number])) {
                all.pop_back();
            }
            all.push_back(some[number]);
        }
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
    std::vector<std::size_t> latest_rank(storage.directory.entries.size(), ranks); // By slot.
    for (const LinkTable& table : storage.links.relations()) {
        for_each_ghost(core, [&](Entity entity, const Ghost& ghost, mpi::GlobalId /*id*/) {
            const auto rank = static_cast<std::size_t>(ghost.owner);
            for_each_link_at(table, slot_of(entity), [&](Slot own, bool, std::byte*) {
                if (std::exchange(latest_rank[index(own)], rank) != rank) {
                    linked.at(rank).push_back(table.handle_of(own));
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
