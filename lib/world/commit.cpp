// `insert_all`: turns what is staged into one transaction.
//
// Commands are not replayed. Each entity's are folded into their net effect: it dies, or it ends in
// some table with some new values.

#include "world/guards.hpp"
#include "world/transaction.hpp"

#include <algorithm>
#include <unordered_set>

namespace weft::detail {

namespace {

/// A stable sort that merges the runs which are in order already. What one pass stages for its own
/// entities is such a run.
template <class T, class Less>
void merge_runs(std::vector<T>& items, Less less) {
    std::vector<typename std::vector<T>::iterator> cuts{items.begin()};
    while (cuts.back() != items.end()) {
        cuts.push_back(std::is_sorted_until(cuts.back(), items.end(), less));
        if (cuts.size() > 64) {
            return std::stable_sort(items.begin(), items.end(), less);
        }
    }
    const std::size_t runs = cuts.size() - 1;
    for (std::size_t width = 1; width < runs; width *= 2) {
        for (std::size_t i = 0; i + width < runs; i += 2 * width) {
            std::inplace_merge(cuts[i], cuts[i + width], cuts[std::min(i + 2 * width, runs)], less);
        }
    }
}

/// Consecutive commands with one ticket.
struct CommandSpan {
    std::span<Command> commands;
    std::int64_t age; ///< How many tickets have been issued since. Batches come after all else.
};

std::vector<CommandSpan> in_order_of_staging(std::span<CommandBuffer* const> buffers,
                                             Ticket latest) {
    const auto age_of = [&](auto ticket) -> std::int64_t {
        return static_cast<std::uint32_t>(latest) - static_cast<std::uint32_t>(ticket);
    };
    std::vector<CommandSpan> spans;
    spans.reserve(buffers.size());
    for (const CommandBuffer* buffer : buffers) {
        std::span<Command> rest = buffer->due_commands();
        if (buffer->ticket != Ticket::none) {
            spans.push_back({rest, buffer->batch ? -1 : age_of(buffer->ticket)});
            continue;
        }
        while (!rest.empty()) {
            const std::uint32_t ticket = rest.front().ticket;
            const auto is_later = [&](const Command& command) { return command.ticket != ticket; };
            const auto end =
                is_later(rest.back()) ? std::ranges::find_if(rest, is_later) : rest.end();
            spans.push_back({{rest.begin(), end}, age_of(ticket)});
            rest = {end, rest.end()};
        }
    }
    merge_runs(spans, [](const CommandSpan& a, const CommandSpan& b) { return a.age > b.age; });
    return spans;
}

class Commit {
public:
    explicit Commit(Core& core) : core_(&core), transaction_(core) {}

    IdSet run(std::vector<CommandBuffer*> buffers) {
        if (std::ranges::any_of(buffers, [](const auto* b) { return b->batch.has_value(); })) {
            std::ranges::stable_sort(buffers, {}, &CommandBuffer::batch);
        }
        plan_entities(buffers);
        std::ranges::copy_if(buffers, std::back_inserter(of_commands_),
                             [](const CommandBuffer* b) { return b->commands != nullptr; });
        if (!of_commands_.empty()) {
            plan_commands();
        }
        transaction_.prepare();
        IdSet born = transaction_.new_entities();
        ProvisionalMap& provisional_map = core_->provisional_map;
        const std::size_t markable = core_->references.empty() ? 0 : created_;
        provisional_map.reserve(transaction_.new_handles(), markable);

        transaction_.apply([&] {
            provisional_map.record(std::move(ranges_), transaction_.new_handles(), markable,
                                   core_->parallel_copy());
        });
        for (CommandBuffer* buffer : buffers) {
            if (buffer->commands == nullptr) {
                buffer->taken = buffer->cut;
            }
            buffer->drop_rows(buffer->cut);
        }
        core_->queue->free_spent();
        core_->references.settle_written(*core_);
        transaction_.finish();
        return born;
    }

private:
    using Kind = Command::Kind;

    /// An entity as it is, or as it will be once it has been created.
    struct Target {
        Entity entity;
        Location location;
    };
    struct ResolvedCommand {
        Target target;
        Command* command;
    };

    /// Handles go out table by table, and in order of staging within each. Unlike the order of the
    /// buffers, that does not depend on where a pass was split.
    void plan_entities(std::span<CommandBuffer* const> buffers) {
        std::vector<std::pair<const Table*, const CommandBuffer*>> inserts;
        inserts.reserve(buffers.size());
        for (const CommandBuffer* buffer : buffers) {
            if (buffer->commands == nullptr) {
                inserts.emplace_back(&transaction_.table_for(buffer->mask), buffer);
            }
        }
        std::ranges::stable_sort(inserts, {},
                                 [](const auto& insert) { return insert.first->id(); });
        ranges_.reserve(inserts.size());
        for (const auto& [table, buffer] : inserts) {
            const std::size_t count = buffer->cut - buffer->taken;
            const Row first =
                transaction_.create(*table, count, {buffer->columns, Row{buffer->taken}});
            ranges_.push_back(
                {buffer->first_serial + buffer->taken, count, created_, {table->id(), first}});
            created_ += count;
        }
        std::ranges::sort(ranges_, {}, &ProvisionalMap::SerialRange::serial);
    }

    /// What a staged command's handle stands for; nothing if it is dead.
    [[nodiscard]] std::optional<Target> find(Entity handle) const {
        if (const Location* const location = core_->storage().entities.find(handle)) {
            return Target{handle, *location};
        }
        const ProvisionalMap::SerialRange* const range = ProvisionalMap::find(ranges_, handle);
        if (range == nullptr) {
            return std::nullopt;
        }
        const std::size_t offset = range->offset_of(handle);
        return Target{transaction_.new_handles()[range->number + offset],
                      {range->first.table, range->first.row + offset}};
    }

    void plan_commands() {
        std::size_t count = 0;
        for (const CommandBuffer* buffer : of_commands_) {
            count += buffer->cut - buffer->taken;
        }
        std::vector<ResolvedCommand> all;
        all.reserve(count);
        const EntityIndex& entities = core_->storage().entities;
        for (const auto& [commands, age] :
             in_order_of_staging(of_commands_, core_->queue->latest_ticket())) {
            for (std::size_t i = 0; i < commands.size(); ++i) {
                const std::size_t ahead = i + EntityIndex::prefetch_distance;
                entities.prefetch(commands[std::min(ahead, commands.size() - 1)].target);
                const Entity handle = commands[i].target;
                if (const Location* const location = entities.find(handle)) {
                    all.push_back({{handle, *location}, &commands[i]});
                } else if (const std::optional<Target> created = find(handle)) {
                    all.push_back({*created, &commands[i]});
                }
            }
        }
        plan_links(all);

        merge_runs(all, [](const ResolvedCommand& a, const ResolvedCommand& b) {
            return a.target.location < b.target.location;
        });
        transaction_.reserve_assignments(static_cast<std::size_t>(std::ranges::count(
            all, Kind::attach, [](const ResolvedCommand& c) { return c.command->kind; })));
        for (auto begin = all.begin(); begin != all.end();) {
            const auto end = std::find_if(begin, all.end(), [&](const ResolvedCommand& next) {
                return next.target.location != begin->target.location;
            });
            fold({begin, end});
            begin = end;
        }
    }

    /// Whether a link closes a cycle depends on all that came before it, removals too, so the
    /// hierarchy alone is changed in the order of staging.
    void plan_links(std::span<const ResolvedCommand> all) {
        if (std::ranges::none_of(all,
                                 [](auto& c) { return c.command->kind == Kind::set_parent; })) {
            return;
        }
        std::unordered_set<Entity> removed;
        for (const auto& [target, command] : all) {
            if (command->kind == Kind::remove && removed.insert(target.entity).second) {
                transaction_.unlink(target.entity);
            } else if (command->kind == Kind::set_parent && !removed.contains(target.entity)) {
                const std::optional<Target> parent = find(command->parent);
                if (!command->parent || (parent && !removed.contains(parent->entity))) {
                    transaction_.link(target.entity, parent ? parent->entity : Entity{});
                }
            }
        }
    }

    /// Takes one entity's commands, in order.
    void fold(std::span<const ResolvedCommand> own) {
        const auto [entity, location] = own.front().target;
        const Table& from = core_->storage().tables[location.table];
        ComponentMask mask = from.mask();
        ComponentMask kept = from.mask(); // Those that it never goes without.
        for (const auto& [target, command] : own) {
            if (command->kind == Kind::remove) {
                return transaction_.move(entity, location, nullptr, {});
            }
            if (command->kind == Kind::attach) {
                mask.add(command->component);
            } else if (command->kind == Kind::detach) {
                mask.remove(command->component);
                kept.remove(command->component);
            }
        }
        if (from.is_read_only()) {
            return;
        }

        // The last attach of each component wins, and those that win keep their order.
        winners_.clear();
        ComponentMask wanted = mask;
        for (auto at = own.rbegin(); at != own.rend(); ++at) {
            if (at->command->kind == Kind::attach && wanted.has(at->command->component)) {
                wanted.remove(at->command->component);
                winners_.push_back(at->command);
            }
        }
        for (auto at = winners_.rbegin(); at != winners_.rend(); ++at) {
            const ComponentId id = (*at)->component;
            transaction_.assign(entity, (*core_->registry)[id], (*at)->value, from.mask().has(id));
        }
        transaction_.move(entity, location,
                          mask == from.mask() ? &from : &transaction_.table_for(mask), kept);
    }

    Core* core_;
    Transaction transaction_;
    std::vector<ProvisionalMap::SerialRange> ranges_;
    std::size_t created_ = 0;
    std::vector<CommandBuffer*> of_commands_;
    std::vector<Command*> winners_;
};

IdSet commit(Core& core) {
    std::vector<CommandBuffer*> buffers = core.queue->cut();
    if (!buffers.empty()) {
        return Commit(core).run(std::move(buffers));
    }
    core.queue->free_spent();
    core.references.settle_written(core);
    return core.no_entities;
}

} // namespace

} // namespace weft::detail

namespace weft {

IdSet World::insert_all() {
    using namespace detail;
    const StructuralCall call(core(), "insert_all");
    ThreadState& thread = call.thread();
    thread.release_staged(*core_);

    // What hooks stage here is not held back by a frame, since the commit cannot be undone.
    if (core_->frame == nullptr) {
        const ScopedValue for_good(thread.diverted_commands, nullptr);
        return commit(*core_);
    }
    thread.own_commands.close_all();
    const StagingScope for_good(thread, {.frame_of = core_->queue.get()});
    return commit(*core_);
}

} // namespace weft
