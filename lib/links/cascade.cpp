#include "links/cascade.hpp"

#include "change/transaction.hpp"
#include "world/core.hpp"

#include <unordered_set>

namespace weft::detail {

namespace {

RowSet cascade_victims(const Storage& storage, const RowSet& removed, bool takes_children,
                       MemoryPool& pool) {
    std::pmr::monotonic_buffer_resource arena(&pool);
    std::pmr::unordered_set<Slot> seen(&arena);
    PoolVector<Slot> waiting(pool);
    RowSetBuilder victims(pool);
    const auto take_source = [&](Slot source, std::size_t /*place*/) {
        const Location at = storage.directory.entries[index(source)].location;
        if (!removed.contains(at) && seen.insert(source).second) {
            victims.add(at);
            waiting.push_back(source);
        }
    };
    storage.for_each_entity(removed.blocks(), [&](Entity entity) {
        for (waiting.push_back(slot_of(entity)); !waiting.empty();) {
            const Slot target = waiting.back();
            waiting.pop_back();
            for (Entity child = takes_children ? storage.forest.first_child(handle_in(
                                                     storage.directory.entries.data(), target))
                                               : Entity{};
                 child; child = storage.forest.next_sibling(child)) {
                take_source(slot_of(child), 0);
            }
            for (const LinkTable& table : storage.relations) {
                if (table.options().remove_with_target) {
                    const LinkLists& sources = table.directory().to;
                    sources.for_each(sources.ends_of(target), take_source);
                }
            }
        }
    });
    return std::move(victims).finish();
}

} // namespace

std::size_t remove_and_cascade(Core& core, SetState& set, bool takes_children) {
    if (set.rows().empty()) {
        return 0;
    }
    IdSet with_victims;
    if (core.storage().can_cascade()) {
        if (const RowSet victims =
                cascade_victims(core.storage(), set.rows(), takes_children, *core.pool);
            !victims.empty()) {
            with_victims = SetState::make(core, set.rows() | victims);
        }
    }
    SetState& doomed = SetState::of(with_victims) != nullptr ? *SetState::of(with_victims) : set;
    const std::size_t count = doomed.rows().size();
    Transaction transaction(core);
    transaction.destroy(doomed);
    transaction.run();
    return count;
}

} // namespace weft::detail
