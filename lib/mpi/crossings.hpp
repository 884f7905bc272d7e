#pragma once

// A link between ranks is an ordinary link on each of the two, from its own end to a ghost of the
// other. So passes, snapshots and files need to know nothing of it. A ghost that a link needs is
// *bare* until the next refresh: it has only its GlobalId and its owner.
//
// Either rank may edit its copy. To find those edits, each keeps a list of the *crossings* as the
// two last agreed on them, and compares its links with that. The list is a resource, so that
// snapshots and checkpoints keep it too.

#include "exec/counting_sort.hpp"
#include "mpi/id_map.hpp"
#include "mpi/link_mail.hpp"

#include <weft/ghost.hpp>

#include <map>

namespace weft::detail {

/// This rank's copy of a link between ranks.
struct Crossing {
    mpi::GlobalId far_id;
    mpi::GlobalId own_id;
    std::uint64_t value_hash = 0;
    Rank far_rank{};
    std::uint32_t is_outgoing = 1; ///< In a symmetric relation, each is.
};

/// Sorted, by `comes_before`.
using Crossings = std::vector<Crossing>;

/// The resource. It has no empty list.
struct AgreedCrossings {
    std::map<std::string, Crossings> by_relation;
};

AgreedCrossings& agreed_crossings(const Core& core);
const Crossings& agreed_crossings(const Core& core, const Component& relation);

/// It compares the ends alone.
inline constexpr auto comes_before = [](const Crossing& a, const Crossing& b) {
    return a.far_id != b.far_id ? scatter(a.far_id) < scatter(b.far_id)
                                : std::tuple(a.is_outgoing, a.own_id.value) <
                                      std::tuple(b.is_outgoing, b.own_id.value);
};

/// A copy of some crossings, or of things derived from one, in the order of `comes_before`. Equal
/// ones keep their order.
template <class T>
std::vector<T> sorted_crossings(std::span<const T> some) {
    // Up to millions of crossings, a bucket is short enough for an insertion sort.
    const int bits = std::clamp(static_cast<int>(std::bit_width(some.size())) - 3, 1, 18);
    std::vector<std::uint32_t> ends(std::size_t{1} << bits);
    std::vector<T> sorted(some.size());
    const CountingSort by_far_end(ends);
    by_far_end.sort(nullptr, 0, [&](std::size_t /*part*/, auto take) {
        for (const T& one : some) {
            take(scatter(one.far_id) >> (64 - bits),
                 [&](std::size_t place) { sorted[place] = one; });
        }
    });
    for (std::size_t bucket = 0; bucket < ends.size(); ++bucket) {
        const Range range = by_far_end.range_of(bucket);
        const std::span<T> part = std::span(sorted).subspan(range.begin, range.size());
        if (part.size() > 32) {
            std::ranges::stable_sort(part, comes_before);
            continue;
        }
        for (std::size_t i = 1; i < part.size(); ++i) {
            const T next = part[i];
            std::size_t place = i;
            for (; place > 0 && comes_before(next, part[place - 1]); --place) {
                part[place] = part[place - 1];
            }
            part[place] = next;
        }
    }
    return sorted;
}

/// For a link of which one end is at `home`. It has no hash yet.
Crossing crossing_of(const Component& relation, NamedLink link, Rank home);
NamedLink link_of(const Crossing& crossing, Rank home);

/// `value` is null for a tag.
std::uint64_t hash_of_value(const Component& relation, std::byte* value);

/// Without `removed`, and with `added` in the place of any with the same ends. The last of those
/// wins.
Crossings edited(const Crossings& old, std::span<const Crossing> removed,
                 std::span<const Crossing> added);

/// Calls `visit(Entity, const Ghost&, GlobalId)` for each ghost.
template <class Visit>
void for_each_ghost(const Core& core, Visit visit) {
    const ComponentId ghost = *core.registry->hidden();
    for (const Table* table : core.storage().tables.having(ghost)) {
        const auto* const ids = typed<const mpi::GlobalId>(table->data(*core.registry->identity()));
        for (std::size_t row = 0; ids != nullptr && row < table->size(); ++row) {
            visit(table->entities()[row], typed<const Ghost>(table->data(ghost))[row], ids[row]);
        }
    }
}

/// Calls `visit(Slot other, bool is_outgoing, std::byte* value)` for the links at one entity: those
/// that go from it, and then the others, each in their order. The value is null for a tag.
template <class Visit>
void for_each_link_at(const LinkTable& table, Slot slot, Visit visit) {
    for (const bool is_outgoing : {true, false}) {
        const Adjacency& ends = is_outgoing ? table.graph().from : table.graph().to;
        ends.lists().for_each(ends.lists().ends_of(slot), [&](Slot other, std::size_t place) {
            visit(other, is_outgoing,
                  table.type().is_tag() ? nullptr : table.value_of(ends.payload(place)));
        });
    }
}

/// For each rank, the entities here that have a link with one of its own.
std::vector<RowSet> linked_with_each_rank(const Core& core, std::size_t ranks);

} // namespace weft::detail
