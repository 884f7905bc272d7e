// The calls of a Relation.

#include "links/link_forecast.hpp"

#include "change/one_row.hpp"
#include "change/transaction.hpp"
#include "exec/parallel_rows.hpp"
#include "links/border_rules.hpp"
#include "links/link_runner.hpp"
#include "pass/pass.hpp"

#include <weft/detail/link_loop.hpp>

namespace weft::detail {

namespace {

constexpr const char* relation_holder = "Relation";

/// Null if the two can be linked.
const char* why_not_linkable(const Core& core, const LinkTable& table, Entity source,
                             Entity target) {
    const Storage& storage = core.storage();
    const Location* const source_at = storage.entities.find(source);
    const Location* const target_at = storage.entities.find(target);
    if (source_at == nullptr || target_at == nullptr) {
        return source_at == nullptr ? "the source is dead" : "the target is dead";
    }
    if (!table.options().acyclic) {
        return why_not_across_border(storage, table.type(), source, target, nullptr);
    }
    const EntitySet nobody(core.pool.get());
    LinkForecast forecast(table, nobody);
    return forecast.would_close_cycle(source, target)
               ? "that would close a cycle"
               : why_not_across_border(storage, table.type(), source, target, &forecast);
}

/// Nothing if either is dead.
std::optional<LinkPair> living_pair(const Storage& storage, Entity source, Entity target) {
    source = storage.directory.real(source);
    target = storage.directory.real(target);
    if (storage.entities.find(source) == nullptr || storage.entities.find(target) == nullptr) {
        return std::nullopt;
    }
    return LinkPair{slot_of(source), slot_of(target)};
}

/// Calls `visit(Location)` for the far end of each link at the members of a block.
template <class Visit>
void for_each_far_end(const Storage& storage, const LinkLists& lists, const RowBlock& block,
                      Visit visit) {
    const IndexEntry* const entries = storage.directory.entries.data();
    storage.for_each_entity({&block, 1}, [&](Entity entity) {
        lists.for_each(lists.ends_of(slot_of(entity)),
                       [&](Slot other, std::size_t) { visit(entries[index(other)].location); });
    });
}

/// For a few members: the time follows their links alone.
RowSet follow_sparsely(const Core& core, const LinkLists& lists, const RowSet& members) {
    RowSetBuilder reached(*core.pool);
    for (const RowBlock& block : members.blocks()) {
        for_each_far_end(core.storage(), lists, block, [&](Location at) { reached.add(at); });
    }
    return std::move(reached).finish();
}

/// For many members: each job marks its share in a bitmap of the whole world.
RowSet follow_densely(const Core& core, const LinkLists& lists, const RowSet& members) {
    const std::span<const RowBlock> blocks = members.blocks();
    const IdleWorkers idle(core);
    const std::size_t jobs = std::min(core.workers.jobs_for(4 * members.size()),
                                      idle.get() != nullptr ? core.workers.concurrency() : 1);
    const auto mark_share = [&](std::size_t job, WorldBitmap bitmap) {
        const Range share = part_of(blocks.size(), job, jobs);
        for (const RowBlock& block : blocks.subspan(share.begin, share.size())) {
            for_each_far_end(core.storage(), lists, block, [&](Location at) { bitmap.add(at); });
        }
    };
    return mark_rows(idle.get(), core.storage(), jobs, members.size() * 4 * cache_line, *core.pool,
                     mark_share);
}

} // namespace

AnyRelation::AnyRelation(World& world, const ComponentType& type)
    : world_(world), id_(Core::of(world).registry->relations().id_of(type)) {}

void AnyRelation::link(Entity source, Entity target, std::byte* value) const {
    Core& core = world_.core(relation_holder);
    const StructuralCall call(core, "link");
    source = core.real(source);
    target = core.real(target);
    const LinkTable& table = core.storage().links[id_];
    if (const char* const problem = why_not_linkable(core, table, source, target)) {
        throw Error("weft: cannot link " + name_of(source) + " to " + name_of(target) + " by " +
                    table.type().name + ": " + problem);
    }
    link_one(core, table.type(), {slot_of(source), slot_of(target)}, value, LinkOrder::kept);
}

void AnyRelation::unlink(Entity source, Entity target) const {
    Core& core = world_.core(relation_holder);
    const StructuralCall call(core, "unlink");
    if (const std::optional<LinkPair> link = living_pair(core.storage(), source, target)) {
        const Component& relation = core.registry->relations()[id_];
        if (const char* const problem =
                why_not_unlinkable(core.storage(), relation, core.real(source))) {
            throw Error("weft: cannot unlink " + name_of(source) + " from " + name_of(target) +
                        " by " + relation.name + ": " + problem);
        }
        unlink_one(core, relation, *link);
    }
}

bool AnyRelation::linked(Entity source, Entity target) const {
    const Core& core = world_.core(relation_holder);
    const StructureReadLock read_lock(core, "linked", Glance::brief);
    const std::optional<LinkPair> link = living_pair(core.storage(), source, target);
    if (const LinkTable& table = core.storage().links[id_];
        link && table.directory().border != nullptr) {
        require_known_pair(table.directory(), table.handle_of(link->source),
                           table.handle_of(link->target));
    }
    return link && core.storage().links[id_].has(*link);
}

std::size_t AnyRelation::size() const {
    const Core& core = world_.core(relation_holder);
    if (core.storage().links.border().exists()) {
        const StructureReadLock read_lock(core, "Relation::size");
        return count_own_links(core.storage(), core.storage().links[id_]);
    }
    const StructureReadLock read_lock(core, "Relation::size", Glance::brief);
    return core.storage().links[id_].size();
}

IdSet AnyRelation::follow(const IdSet& set, Direction direction) const {
    const Core& core = world_.core(relation_holder);
    const bool is_forward = direction == Direction::to_targets;
    const char* const call = is_forward ? "targets" : "sources";
    const SetArgument members(core, set, call);
    const StructureReadLock read_lock(core, call);
    const Storage& storage = core.storage();
    const LinkDirectory& links = storage.links[id_].directory();
    const LinkLists& lists = is_forward ? links.from : links.to;
    const bool is_few =
        members.rows().size() < storage.tables.size() + storage.entities.size() / block_rows;
    RowSet reached = is_few ? follow_sparsely(core, lists, members.rows())
                            : follow_densely(core, lists, members.rows());
    require_refreshed(storage, storage.links[id_], &reached);
    return SetState::make(core, std::move(reached));
}

void AnyRelation::each(Closure closure) const {
    Core& core = world_.core(relation_holder);
    ClaimedPass pass(core, closure, Threading::parallel);
    const LinkTable& table = core.storage().links[id_];
    require_refreshed(core.storage(), table);
    const LinkRunner runner(table, core.storage().links.border(), *core.pool);
    std::optional<LinkMirror> mirror;
    if (closure.kernel->parameters[0].writes && table.size() > 0) {
        table.note_all_written();
        if (table.has_copies()) {
            mirror.emplace(runner, core.workers, core.queue->pool());
        }
    }
    pass.split({}, {0, runner.size()}, [&](Range range) { runner.run(pass.bound(), range); });
    pass.finish();
}

std::size_t AnyRelation::unlink_if(Closure closure) const {
    Core& core = world_.core(relation_holder);
    // The pass is destroyed after the lock is released, since it may drop staged values, whose
    // destructors may call the world.
    Pass pass(core, closure, Threading::serial);
    const StructuralCall call(core, "unlink_if");
    pass.start_draws();
    const LinkTable& table = core.storage().links[id_];
    require_refreshed(core.storage(), table);
    const LinkRunner runner(table, core.storage().links.border(), *core.pool);
    if (runner.size() == 0) {
        return 0;
    }
    Transaction transaction(core);
    pass.split({.structural_call = "unlink_if"}, {0, runner.size()}, [&](Range range) {
        runner.run(pass.bound(), range,
                   [&](LinkPair link) { transaction.links().unlink(table.type(), link); });
    });
    transaction.prepare();
    pass.commands().post_after(call.thread().thread_commands());
    const std::size_t before = table.size();
    transaction.apply();
    return before - table.size();
}

} // namespace weft::detail
