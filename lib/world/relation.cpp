// The calls of a Relation.

#include "world/link_forecast.hpp"
#include "world/pass.hpp"
#include "world/transaction.hpp"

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
    if (storage.tables[source_at->table].is_read_only()) {
        return "the source is a ghost";
    }
    if (storage.tables[target_at->table].is_read_only()) {
        return "the target is a ghost";
    }
    if (table.options().acyclic) {
        const EntitySet nobody(core.pool.get());
        if (LinkForecast(storage, &table, nobody).would_close_cycle(source, target)) {
            return "that would close a cycle";
        }
    }
    return nullptr;
}

/// Nothing if either is dead.
std::optional<LinkPair> living_pair(const Storage& storage, Entity source, Entity target) {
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
        lists.ends_of(slot_of(entity)).for_each([&](LinkEnd end) {
            visit(entries[index(end.other)].location);
        });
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

/// For many: workers share a bitmap of the whole world.
RowSet follow_densely(const Core& core, const LinkLists& lists, const RowSet& members) {
    const Storage& storage = core.storage();
    RowBlocks reached(*core.pool);
    PoolVector<std::size_t> first_blocks(*core.pool); // By table.
    for (const Table* table : storage.tables.all()) {
        first_blocks.push_back(reached.size());
        for (Row row{}; row < table->end(); row = row + block_rows) {
            reached.push_back({{table->id(), row}});
        }
    }
    const auto mark = [&](Location at) {
        const std::size_t row = index(at.row);
        RowBlock& block = reached[first_blocks[index(at.table)] + row / block_rows];
        const std::atomic_ref word(block.words[row % block_rows / 64]);
        // These pair with nothing: the end of the loop orders them before the bits are counted.
        if (const auto bit = std::uint64_t{1} << row % 64;
            (word.load(std::memory_order_relaxed) & bit) == 0) {
            word.fetch_or(bit, std::memory_order_relaxed);
        }
    };
    const std::span<const RowBlock> blocks = members.blocks();
    const auto follow = [&](std::size_t i) { for_each_far_end(storage, lists, blocks[i], mark); };
    if (core.threads.current().callback == nullptr) {
        core.workers.parallel_for_nothrow(blocks.size(), members.size() * 4 * cache_line, follow);
    } else { // The pass that it is in has the workers.
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            follow(i);
        }
    }
    return RowSet(std::move(reached));
}

/// Numbers the ends that the sources list, so that a pass can cut them anywhere, also within the
/// list of one entity.
class LinkRunner {
public:
    LinkRunner(const Core& core, const LinkTable& table, const BoundKernel& kernel)
        : table_(&table), kernel_(&kernel), starts_(*core.pool) {
        table.graph().from.for_each_list([&](Slot slot, const LinkEnds& ends) {
            if (starts_.empty() || index(slot) >= index(starts_.back().slot) + slots_per_start) {
                starts_.push_back({size_, slot});
            }
            size_ += static_cast<std::size_t>(ends.last - ends.first);
        });
    }

    [[nodiscard]] std::size_t size() const { return size_; }

    /// Calls the closure for these ends. `chosen` gets each link for which that returns true.
    void run(
        Range range, FunctionRef<void(LinkPair)> chosen = [](LinkPair) {}) const {
        std::array<LinkVisit, batch_size> batch;
        std::array<std::uint8_t, batch_size> flags{};
        BoundKernel::Columns columns;
        kernel_->start_columns(columns);
        columns[0] = bytes_of(batch);

        std::size_t count = 0;
        const auto flush = [&] {
            kernel_->kernel().dense(
                kernel_->object(),
                {.columns = columns.data(), .first = 0, .count = count, .flags = flags.data()});
            for (std::size_t i = 0; i < count; ++i) {
                if (flags[i] != 0) {
                    chosen({slot_of(batch[i].source), slot_of(batch[i].target)});
                }
            }
            count = 0;
        };
        const IndexEntry* const entries = table_->directory().entities->entries.data();
        std::byte* const tag = table_->type().tag;
        for_each_end(range, [&](Slot source, LinkEnd end) {
            if (end.other != LinkEnd::erased && table_->graph().is_forward({source, end.other})) {
                batch[count] = {handle_in(entries, source), handle_in(entries, end.other),
                                tag != nullptr ? tag : table_->value(end.value)};
                if (++count == batch_size) {
                    flush();
                }
            }
        });
        flush();
    }

private:
    static constexpr std::size_t batch_size = 128;
    static constexpr std::size_t slots_per_start = LinkLists::page_slots;

    /// The first list with any ends among some consecutive slots.
    struct Start {
        std::size_t number; ///< Of its first end.
        Slot slot;
    };

    template <class Visit>
    void for_each_end(Range range, Visit visit) const {
        const LinkLists lists = table_->directory().from;
        auto start = std::ranges::upper_bound(starts_, range.begin, {}, &Start::number) - 1;
        for (std::size_t number = start->number; number < range.end; ++start) {
            const std::size_t first_slot = index(start->slot);
            for (std::size_t slot = first_slot;
                 slot < first_slot + slots_per_start && number < range.end; ++slot) {
                const LinkEnds ends = lists.ends_of(static_cast<Slot>(slot));
                const std::size_t next = number + static_cast<std::size_t>(ends.last - ends.first);
                for (std::size_t i = std::max(number, range.begin); i < std::min(next, range.end);
                     ++i) {
                    visit(static_cast<Slot>(slot), ends.first[i - number]);
                }
                number = next;
            }
        }
    }

    const LinkTable* table_;
    const BoundKernel* kernel_;
    PoolVector<Start> starts_;
    std::size_t size_ = 0;
};

} // namespace

AnyRelation::AnyRelation(World& world, const ComponentType& type)
    : world_(world), id_(Core::of(world).registry->relations().id_of(type)) {}

void AnyRelation::link(Entity source, Entity target, std::byte* value) const {
    Core& core = world_.core(relation_holder);
    const StructuralCall call(core, "link");
    const LinkTable& table = core.storage().relations[index(id_)];
    if (const char* const problem = why_not_linkable(core, table, source, target)) {
        throw Error("weft: cannot link " + name_of(source) + " to " + name_of(target) + " by " +
                    table.type().name + ": " + problem);
    }
    Transaction::link_one(core, table.type(), {slot_of(source), slot_of(target)}, value);
}

void AnyRelation::unlink(Entity source, Entity target) const {
    Core& core = world_.core(relation_holder);
    const StructuralCall call(core, "unlink");
    if (const std::optional<LinkPair> link = living_pair(core.storage(), source, target)) {
        Transaction::unlink_one(core, core.registry->relations()[id_], *link);
    }
}

bool AnyRelation::linked(Entity source, Entity target) const {
    const Core& core = world_.core(relation_holder);
    const StructureReadLock read_lock(core, "linked");
    const std::optional<LinkPair> link = living_pair(core.storage(), source, target);
    return link && core.storage().relations[index(id_)].has(*link);
}

std::size_t AnyRelation::size() const {
    const Core& core = world_.core(relation_holder);
    const StructureReadLock read_lock(core, "Relation::size");
    return core.storage().relations[index(id_)].size();
}

IdSet AnyRelation::follow(const IdSet& set, Direction direction) const {
    const Core& core = world_.core(relation_holder);
    const bool is_forward = direction == Direction::to_targets;
    const char* const call = is_forward ? "targets" : "sources";
    const SetArgument members(core, set, call);
    const StructureReadLock read_lock(core, call);
    const Storage& storage = core.storage();
    const LinkDirectory& links = storage.relations[index(id_)].directory();
    const LinkLists& lists = is_forward ? links.from : links.to;
    const bool is_few =
        members.rows().size() < storage.tables.size() + storage.entities.size() / block_rows;
    return SetState::make(core, is_few ? follow_sparsely(core, lists, members.rows())
                                       : follow_densely(core, lists, members.rows()));
}

void AnyRelation::each(Closure closure) const {
    Core& core = world_.core(relation_holder);
    ClaimedPass pass(core, closure, Threading::parallel);
    const LinkTable& table = core.storage().relations[index(id_)];
    if (closure.kernel->parameters[0].writes) {
        core.references.note_link_values(table);
    }
    const LinkRunner runner(core, table, pass.kernel());
    pass.split({}, {0, runner.size()}, [&](Range range) { runner.run(range); });
    pass.finish();
}

std::size_t AnyRelation::unlink_if(Closure closure) const {
    Core& core = world_.core(relation_holder);
    Pass pass(core, closure, Threading::serial); // Before the lock, as in a ClaimedPass.
    const StructuralCall call(core, "unlink_if");
    const LinkTable& table = core.storage().relations[index(id_)];
    const LinkRunner runner(core, table, pass.kernel());
    if (runner.size() == 0) {
        return 0;
    }
    Transaction transaction(core);
    pass.split({.structural_call = "unlink_if"}, {0, runner.size()}, [&](Range range) {
        runner.run(range, [&](LinkPair link) { transaction.links().unlink(table.type(), link); });
    });
    transaction.prepare();
    pass.commands().post_after(call.thread().thread_commands());
    const std::size_t before = table.size();
    transaction.apply();
    return before - table.size();
}

} // namespace weft::detail
