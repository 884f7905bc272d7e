#include "links/cascade.hpp"

#include "change/transaction.hpp"
#include "links/border_rules.hpp"
#include "world/core.hpp"

#include <unordered_set>

namespace weft::detail {

RowSet find_victims(const Storage& storage, const RowSet& removed, Cascade::Along along,
                    MemoryPool& pool) {
    const Cascade cascade(storage.links, along);
    std::pmr::monotonic_buffer_resource arena(&pool);
    std::pmr::unordered_set<Entity> seen(&arena);
    std::pmr::vector<PlacedEntity> victims(&pool);
    RowSetBuilder rows(pool);
    const auto take_sources = [&](const LinkTable& table, Entity target) {
        table.for_each_source(target, [&](Entity source) {
            // A member has a walk of its own; repeating that would take quadratic time.
            const Location at = *storage.entities.find(source);
            if (storage.tables[at.table].is_read_only()) {
                return; // Its own rank will remove it.
            }
            if (!removed.contains(at) && (cascade.is_forest() || seen.insert(source).second)) {
                victims.push_back({source, at});
                rows.add(at);
            }
        });
    };
    storage.for_each_entity(removed.blocks(), [&](Entity member) {
        victims.clear();
        cascade.walk(member, victims, take_sources);
    });
    return std::move(rows).finish();
}

std::size_t remove_and_cascade(Core& core, SetState& set, Cascade::Along along) {
    if (set.rows().empty()) {
        return 0;
    }
    require_no_linked_ghost(core.storage(), set.rows());
    IdSet with_victims;
    if (along != Cascade::Along::relations || core.storage().links.can_cascade()) {
        if (const RowSet victims = find_victims(core.storage(), set.rows(), along, *core.pool);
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
