// Commands are not replayed. Each entity's are folded into their net effect: it dies, or it ends in
// some table with some new values. That takes three parallel steps, and a short serial one:
//
// 1. Resolve: each command's handle is looked up, and the command is counted under its block.
// 2. Bucket: a stable counting sort puts each block's commands together.
// 3. Fold: each bucket is grouped by entity, and yields a bitmap of rows for each destination.
// 4. Those go to the transaction in storage order, which is also the order of new tables and hooks.
//
// The sorts are stable, so the result does not depend on how the work was cut.
//
// A command on a toggled component moves no row, so it needs no folding, and is replayed after all.
// It goes into a bucket only if hooks need each entity's net effect. Commands on links are replayed
// too, by LinkCommands, and each entity that a cascade takes along gets a removal of its own.

#include "commit/command_fold.hpp"

#include "exec/counting_sort.hpp"
#include "links/border_rules.hpp"
#include "links/link_commands.hpp"
#include "staging/pending_serials.hpp"
#include "world/core.hpp"

#include <algorithm>
#include <unordered_map>

namespace weft::detail {

namespace {

/// Consecutive commands with one ticket.
struct CommandSpan {
    std::span<Command> commands;
    std::int64_t order; ///< Of the ticket.
    std::size_t first;  ///< How many commands come before it.
};

PoolVector<CommandSpan> in_order_of_staging(std::span<CommandBuffer* const> buffers, Ticket latest,
                                            MemoryPool& pool) {
    PoolVector<CommandSpan> spans(pool);
    spans.reserve(buffers.size());
    for (const CommandBuffer* buffer : buffers) {
        buffer->for_each_due_run(latest, [&](const StagedRun& run) {
            spans.push_back({{buffer->commands + run.first, run.count}, run.order, spans.size()});
        });
    }
    std::ranges::sort(spans, {}, [](const CommandSpan& s) { return std::pair(s.order, s.first); });
    for (std::size_t count = 0; CommandSpan & span : spans) {
        span.first = count;
        count += span.commands.size();
    }
    return spans;
}

/// A command whose target has been looked up.
struct Resolved {
    [[nodiscard]] bool is_dead() const { return at.table == TableId::none; }

    Location at; ///< Where the entity is, or will be once it has been created.
    Command* command;
    std::uint32_t number; ///< In the order of staging.
    ComponentId component;
    Command::Kind kind; ///< Removing a subtree is a `remove` here.
    bool is_toggle;
};

/// Calls `visit` with each run of commands that `key` gives one value for.
template <class Key, class Visit>
void for_each_run(std::span<const Resolved> all, Key key, Visit visit) {
    for (std::size_t begin = 0, end = 0; begin < all.size(); begin = end) {
        while (++end < all.size() && key(all[end].at) == key(all[begin].at)) {
        }
        visit(all.subspan(begin, end - begin));
    }
}

/// What one entity's commands come to. All masks are empty if it dies.
struct Outcome {
    Outcome(const Table& table, const ComponentMask& before, std::span<const Resolved> own)
        : after(before), kept(before) {
        for (const Resolved& command : own) {
            if (command.kind == Command::Kind::remove) {
                dies = true;
                after = kept = attached = {};
                return;
            }
            if (command.kind == Command::Kind::attach && !table.is_read_only()) {
                after.add(command.component);
                attached.add(command.component);
            } else if (command.kind == Command::Kind::detach && !table.is_read_only()) {
                after.remove(command.component);
                kept.remove(command.component);
            }
        }
    }

    ComponentMask after;
    ComponentMask kept; ///< Those that it never goes without.
    ComponentMask attached;
    bool dies = false;
};

/// The rows of one block that go to one table, or die.
struct Departure {
    using Cause = std::pair<Command::Kind, ComponentId>;

    RowBlock rows;
    ComponentMask to;
    bool dies;
    /// If it is known: the one command that takes an entity there by itself.
    std::optional<Cause> cause = {};
};

/// Collects the departures of one block at the end of a list. Most blocks have only a few, which
/// are searched. Since each row may go its own way, the rest are found by hashing.
class BlockDepartures {
public:
    BlockDepartures(PoolVector<Departure>& list, Location in_block)
        : list_(&list), first_(list.size()), start_(RowBlock::start_for(in_block)) {}

    /// Null unless it is among the first few.
    [[nodiscard]] Departure* find(Departure::Cause cause) const {
        const auto found = std::ranges::find(searched(), std::optional(cause), &Departure::cause);
        return found != searched().end() ? &*found : nullptr;
    }

    Departure& find_or_add(const Outcome& outcome) {
        for (Departure& known : searched()) {
            if (known.dies == outcome.dies && known.to == outcome.after) {
                return known;
            }
        }
        if (searched().size() == most_searched) {
            if (!places_) {
                places_.emplace(list_->get_allocator().pool());
            }
            const Destination to = outcome.dies ? Destination() : Destination(outcome.after);
            if (const auto [known, is_new] = places_->try_emplace(to, list_->size()); !is_new) {
                return (*list_)[known->second];
            }
        }
        return list_->emplace_back(Departure{{start_}, outcome.after, outcome.dies});
    }

    /// Counts the rows of each, and sorts them by their first rows.
    void finish() const {
        for (Departure& departure : all()) {
            departure.rows.recount();
        }
        std::ranges::sort(all(), {}, [](const Departure& d) { return d.rows.lowest(); });
    }

private:
    static constexpr std::size_t most_searched = 8;

    using Destination = std::optional<ComponentMask>; ///< None for those who die.
    struct Hash {
        std::size_t operator()(const Destination& to) const noexcept {
            return to ? ComponentMask::Hash{}(*to) : 0;
        }
    };

    [[nodiscard]] std::span<Departure> all() const { return std::span(*list_).subspan(first_); }
    [[nodiscard]] std::span<Departure> searched() const {
        return all().first(std::min(all().size(), most_searched));
    }

    PoolVector<Departure>* list_;
    std::size_t first_;
    Location start_;
    std::optional<std::pmr::unordered_map<Destination, std::size_t, Hash>> places_;
};

/// What one job has made of its buckets.
struct Folded {
    explicit Folded(MemoryPool& pool) : departures(pool), assignments(pool) {}

    PoolVector<Departure> departures; ///< By block, and then by first row.
    PoolVector<Transaction::Assignment> assignments;
    bool is_trivial = true;
    FirstError error;
};

void check_count(std::size_t commands) {
    if (commands > std::numeric_limits<std::uint32_t>::max()) {
        throw Error("weft: cannot commit " + std::to_string(commands) +
                    " staged commands at once; call insert_all more often");
    }
}

class CommandFold {
public:
    CommandFold(const Core& core, Transaction& transaction, std::span<CommandBuffer* const> buffers,
                std::span<const SerialRange> created)
        : core_(&core), storage_(&core.storage()), transaction_(&transaction), created_(created),
          spans_(in_order_of_staging(buffers, core.queue->latest_ticket(), core.queue->pool())),
          count_(spans_.back().first + spans_.back().commands.size()),
          first_buckets_(core.queue->pool()), counters_(core.queue->pool()),
          staged_(core.queue->pool()), sorted_(core.queue->pool()), removals_(core.queue->pool()) {
        order_shows_ = transaction.is_watched() ||
                       std::ranges::any_of(buffers, [](auto* b) { return b->has_objects.load(); });
        check_count(count_);
    }

    void run() {
        choose_buckets();
        resolve();
        if (is_suspect_) {
            refuse_bad_targets();
        }
        if (has_any(Command::Kind::set_parent, Command::Kind::remove_subtree, Command::Kind::link,
                    Command::Kind::unlink) ||
            (has_any(Command::Kind::remove) && storage_->links.can_cascade())) {
            plan_links();
        }
        if (toggles_ > 0) {
            plan_toggles();
        }
        if (!has_any_to_fold()) {
            return;
        }
        sort_into_buckets();
        fold();
        if (transaction_->is_watched()) {
            announce();
        }
    }

private:
    using Target = PlacedEntity;

    template <class... Kinds>
    [[nodiscard]] bool has_any(Kinds... kinds) const {
        return (kinds_ & (... | (1U << index(kinds)))) != 0;
    }

    [[nodiscard]] bool has_any_to_fold() const {
        std::size_t others = 0;
        for (std::size_t part = 0; part < parts_; ++part) {
            others += by_bucket_->counts_of(part)[buckets_];
        }
        return others < count_;
    }

    /// What a staged command's handle stands for; nothing if it is dead.
    [[nodiscard]] std::optional<Target> find(Entity handle) const {
        const SerialRange* const range = find_range(created_, handle);
        if (range == nullptr) {
            const Entity real = latest_handle(&core_->provisional_map, handle);
            const Location* const location = storage_->entities.find(real);
            return location != nullptr ? std::optional(Target{real, *location}) : std::nullopt;
        }
        const std::size_t offset = index(serial_of(handle)) - index(range->serial);
        return Target{transaction_->new_handles()[range->number + offset],
                      {range->first.table, range->first.row + offset}};
    }

    [[nodiscard]] Entity entity_of(const Resolved& command) const {
        const Entity handle = command.command->target;
        return is_provisional(handle) ? find(handle)->entity : handle;
    }

    /// For a handle that `find` does not know. An entity whose pass threw is simply dead.
    void refuse_unless_dead(Entity handle) const {
        const ProvisionalMap& map = core_->provisional_map;
        if (transaction_->has_refused() || !is_provisional(handle) || map.find(handle)) {
            return;
        }
        if (!pending_) {
            pending_ = std::make_unique<const PendingSerials>(*core_->queue);
        }
        if (pending_->contains(serial_of(handle))) {
            transaction_->refuse("its entity is in a Batch or a pass that has not ended");
        } else if (map.has_expired(handle)) {
            transaction_->refuse("its handle " + why_unusable(map, handle));
        }
    }

    void refuse_bad_targets() const {
        for (const Resolved& command : staged_) {
            if (command.is_dead() && storage_->entities.find(command.command->target) != nullptr) {
                transaction_->refuse(
                    "it removes " + name_of(command.command->target) +
                    ", a ghost with a link; unlink it, or send its owner a message");
            } else if (command.is_dead()) {
                refuse_unless_dead(command.command->target);
            } else if (Command::names_component(command.kind) &&
                       storage_->tables[command.at.table].is_read_only() &&
                       !transaction_->has_refused()) {
                transaction_->refuse("it attaches or detaches " +
                                     (*core_->registry)[command.component].name + " on " +
                                     name_of(entity_of(command)) +
                                     ", which is a ghost; send its owner a message");
            }
        }
    }

    /// Roughly the memory that a step over all the commands touches.
    [[nodiscard]] std::size_t bytes() const { return count_ * 2 * cache_line; }

    /// Runs `job(number)` for numbers below `jobs`, which share all the commands.
    void run_jobs(std::size_t jobs, Workers::Job job) const {
        core_->workers.parallel_for_nothrow(jobs, bytes(), job);
    }

    /// A bucket for each block, unless the commands are so few that counting those would cost more
    /// than sorting them all in one.
    void choose_buckets() {
        const Tables& tables = storage_->tables;
        const std::size_t most = core_->workers.shakes() || count_ >= 64 ? 8 * count_ : 0;
        if (tables.size() + storage_->entities.size() / block_rows < most) {
            buckets_ = 0;
            first_buckets_.clear();
            first_buckets_.reserve(tables.size());
            for (const Table* table : tables.all()) {
                first_buckets_.push_back(buckets_);
                buckets_ += divide_up(transaction_->size_after_growth(*table), block_rows);
            }
        }
        // Each part has a count for each bucket.
        parts_ = std::min(core_->workers.jobs_for(count_), 8 * count_ / (buckets_ + 1) + 1);
        counters_.resize(parts_ * (buckets_ + 1));
        by_bucket_.emplace(counters_, parts_);
    }

    /// The commands that need no folding have a bucket after all others.
    [[nodiscard]] std::size_t bucket_of(const Resolved& command) const {
        if (command.is_dead() || command.kind > Command::Kind::remove ||
            (command.is_toggle && !transaction_->is_watched())) {
            return buckets_;
        }
        return first_buckets_.empty()
                   ? 0
                   : first_buckets_[index(command.at.table)] + index(command.at.row) / block_rows;
    }

    /// The commands, as a CountingSort takes them.
    [[nodiscard]] auto deal() {
        return [this](std::size_t part, auto take) {
            const Range range = part_of(count_, part, parts_);
            for (const Resolved& command : std::span(staged_).subspan(range.begin, range.size())) {
                take(bucket_of(command), [&](std::size_t place) { sorted_[place] = command; });
            }
        };
    }

    void resolve() {
        staged_.resize(count_);
        run_jobs(parts_, [&](std::size_t part) {
            Range rest = part_of(count_, part, parts_);
            std::uint32_t* const counts = by_bucket_->start_counting(part);
            auto span = std::ranges::upper_bound(spans_, rest.begin, {}, &CommandSpan::first) - 1;
            for (; rest.begin < rest.end; ++span) {
                const std::span<Command> tail = span->commands.subspan(rest.begin - span->first);
                const std::size_t count = std::min(tail.size(), rest.size());
                resolve(tail.first(count), rest.begin, counts);
                rest.begin += count;
            }
        });
    }

    void resolve(std::span<Command> commands, std::size_t first, std::uint32_t* counts) {
        const EntityIndex& entities = storage_->entities;
        const ComponentMask* const toggled =
            core_->registry->has_toggled() ? &core_->registry->toggled() : nullptr;
        const bool has_ghosts = core_->registry->hidden().has_value();
        bool is_suspect = false;
        unsigned kinds = 0;
        std::size_t toggles = 0;
        for (std::size_t i = 0; i < commands.size(); ++i) {
            const std::size_t ahead = i + EntityIndex::prefetch_distance;
            entities.prefetch(commands[std::min(ahead, commands.size() - 1)].target);
            Command& command = commands[i];
            Location at{TableId::none, Row{}};
            if (const Location* const location = entities.find(command.target)) {
                at = *location;
            } else if (const std::optional<Target> created = find(command.target)) {
                at = created->location;
            } else {
                is_suspect |= is_provisional(command.target);
            }
            const bool is_toggle = toggled != nullptr && Command::names_component(command.kind) &&
                                   toggled->has(command.component);
            const Command::Kind kind = command.kind == Command::Kind::remove_subtree
                                           ? Command::Kind::remove
                                           : command.kind;
            if (has_ghosts && at.table != TableId::none &&
                storage_->tables[at.table].is_read_only()) {
                is_suspect = true;
                if (kind == Command::Kind::remove && is_linked_ghost(*storage_, command.target)) {
                    at.table = TableId::none;
                }
            }
            const auto number = static_cast<std::uint32_t>(first + i);
            const Resolved resolved{at, &command, number, command.component, kind, is_toggle};
            toggles += is_toggle ? 1U : 0U;
            ++counts[bucket_of(resolved)];
            kinds |= 1U << index(command.kind);
            staged_[first + i] = resolved;
        }
        if ((kinds_ & kinds) != kinds) {
            kinds_ |= kinds;
        }
        if (is_suspect) {
            is_suspect_ = true;
        }
        if (toggles > 0) {
            toggles_ += toggles;
        }
    }

    void plan_toggles() {
        transaction_->reserve_toggles(toggles_);
        for (const Resolved& command : staged_) {
            if (command.is_toggle && !command.is_dead()) {
                transaction_->toggle(command.at, (*core_->registry)[command.component],
                                     command.kind == Command::Kind::attach ? &command.command->value
                                                                           : nullptr);
            }
        }
    }

    void plan_links() {
        LinkCommands links(*storage_, *transaction_);
        if (has_any(Command::Kind::set_parent, Command::Kind::link, Command::Kind::unlink)) {
            transaction_->links().reserve_edits(count_);
        }
        for (std::size_t i = 0; i < count_; ++i) {
            const std::size_t ahead = std::min(i + EntityIndex::prefetch_distance, count_ - 1);
            storage_->entities.prefetch(staged_[ahead].command->other);
            if (const Resolved& resolved = staged_[i];
                !resolved.is_dead() && !Command::names_component(resolved.kind)) {
                plan_link(*resolved.command, {entity_of(resolved), resolved.at}, links);
            }
        }
        add_removals(links.take_victims());
    }

    void plan_link(const Command& command, Target target, LinkCommands& links) const {
        if (command.kind == Command::Kind::remove) {
            return links.remove(target.entity, Cascade::Along::relations);
        }
        if (command.kind == Command::Kind::remove_subtree) {
            return links.remove(target.entity, Cascade::Along::both);
        }
        const std::optional<Target> other = find(command.other);
        if (!other) {
            refuse_unless_dead(command.other);
        }
        if (command.kind == Command::Kind::set_parent && (other || !command.other)) {
            links.set_parent(target, other.value_or(Target{}));
        } else if (command.kind == Command::Kind::link && other) {
            links.link(command.type_in(*core_->registry), target, *other, command.value);
        } else if (command.kind == Command::Kind::unlink && other) {
            links.unlink(command.type_in(*core_->registry), target.entity, other->entity);
        }
    }

    /// A removal overrides all other commands on its entity, so its place in the order is no
    /// matter.
    void add_removals(std::span<const Target> victims) {
        if (victims.empty()) {
            return;
        }
        check_count(count_ + victims.size());
        removals_.reserve(victims.size());
        staged_.reserve(count_ + victims.size());
        for (const auto [entity, at] : victims) {
            removals_.push_back({.kind = Command::Kind::remove, .target = entity});
            staged_.push_back({at, &removals_.back(), static_cast<std::uint32_t>(count_++),
                               ComponentId{}, Command::Kind::remove, false});
        }
        choose_buckets();
        by_bucket_->count(&core_->workers, bytes(), deal());
    }

    void sort_into_buckets() {
        sorted_.resize(count_);
        by_bucket_->place(&core_->workers, bytes(), deal());
        bucket_ends_ = by_bucket_->ends().first(buckets_);
        sorted_.resize(buckets_ > 0 ? bucket_ends_.back() : 0);
    }

    /// Brings each entity's commands together, in their order. If the order of the entities shows,
    /// it also sorts those by row. It uses the same range of `staged_` as scratch.
    void sort_bucket(Range range) {
        const std::span<Resolved> bucket = std::span(sorted_).subspan(range.begin, range.size());
        if (std::ranges::is_sorted(bucket, {}, &Resolved::at)) {
            return;
        }
        if (!order_shows_ && !first_buckets_.empty()) {
            RowBlock rows;
            for (const Resolved& command : bucket) {
                rows.add(command.at.row);
            }
            rows.recount();
            if (rows.count == bucket.size()) {
                return;
            }
        }
        if (first_buckets_.empty() || bucket.size() < 32) {
            std::ranges::sort(bucket, {}, [](const Resolved& c) {
                return std::pair(std::uint64_t{index(c.at.table)} << 32 | index(c.at.row),
                                 c.number);
            });
            return;
        }
        std::array<std::uint32_t, block_rows> counters;
        Resolved* const spare = &staged_[range.begin];
        CountingSort(counters).sort(nullptr, 0, [&](std::size_t /*part*/, auto take) {
            for (const Resolved& command : bucket) {
                take(index(command.at.row) % block_rows,
                     [&](std::size_t place) { spare[place] = command; });
            }
        });
        std::copy_n(spare, bucket.size(), bucket.begin());
    }

    void fold() {
        const std::size_t jobs = std::min(core_->workers.jobs_for(count_), buckets_);
        std::pmr::vector<Folded> results(jobs, Folded(core_->queue->pool()),
                                         &transaction_->arena());
        const auto first_bucket = [&](std::size_t job) {
            const auto found = std::ranges::upper_bound(bucket_ends_, job * sorted_.size() / jobs);
            return static_cast<std::size_t>(found - bucket_ends_.begin());
        };
        run_jobs(jobs, [&](std::size_t job) {
            Folded own(core_->queue->pool()); // Neighbours in `results` share cache lines.
            own.error.attempt([&] {
                fold_buckets({first_bucket(job), first_bucket(job + 1)}, own);
            });
            results[job] = std::move(own);
        });

        transaction_->reserve_moves(std::min(buckets_, count_));
        const Table* to = nullptr;
        for (Folded& result : results) {
            result.error.rethrow();
            for (const Departure& way : result.departures) {
                if (!way.dies && (to == nullptr || to->mask() != way.to)) {
                    to = &transaction_->table_for(way.to);
                }
                transaction_->move(way.rows, way.dies ? nullptr : to);
            }
            if (!result.assignments.empty()) {
                transaction_->assign(std::move(result.assignments), result.is_trivial);
            }
        }
    }

    void fold_buckets(Range buckets, Folded& result) {
        const auto start_of = [&](std::size_t bucket) -> std::size_t {
            return bucket > 0 ? bucket_ends_[bucket - 1] : 0;
        };
        result.assignments.reserve(start_of(buckets.end) - start_of(buckets.begin));
        for (std::size_t bucket = buckets.begin; bucket < buckets.end; ++bucket) {
            const Range range{start_of(bucket), start_of(bucket + 1)};
            sort_bucket(range);
            for_each_run(
                std::span(sorted_).subspan(range.begin, range.size()),
                [](Location at) { return RowBlock::start_for(at); },
                [&](std::span<const Resolved> block) { fold_block(block, result); });
        }
    }

    void fold_block(std::span<const Resolved> block, Folded& result) const {
        const Table& table = storage_->tables[block.front().at.table];
        BlockDepartures departures(result.departures, block.front().at);
        for_each_run(block, std::identity{}, [&](std::span<const Resolved> own) {
            const Resolved& command = own.front();
            const Departure::Cause cause(command.kind, command.component);
            if (Departure* const known = own.size() == 1 ? departures.find(cause) : nullptr) {
                known->rows.add(command.at.row);
                if (command.kind == Command::Kind::attach) {
                    assign(table, command, result);
                }
                return;
            }
            Outcome outcome(table, table.mask(), own);
            outcome.after = outcome.after - core_->registry->toggled();
            if (!outcome.dies && !table.is_read_only()) {
                list_assignments(table, own, outcome.after, result);
            }
            if (outcome.dies || outcome.after != table.mask()) {
                Departure& departure = departures.find_or_add(outcome);
                departure.rows.add(command.at.row);
                departure.cause = own.size() == 1 ? cause : departure.cause;
            }
        });
        departures.finish();
    }

    /// The last attach of each component wins, and those that win keep their order.
    void list_assignments(const Table& table, std::span<const Resolved> own, ComponentMask wanted,
                          Folded& result) const {
        const std::size_t first = result.assignments.size();
        for (std::size_t i = own.size(); i-- > 0;) {
            if (const Resolved& command = own[i];
                command.kind == Command::Kind::attach && wanted.has(command.component)) {
                wanted.remove(command.component);
                assign(table, command, result);
            }
        }
        std::ranges::reverse(std::span(result.assignments).subspan(first));
    }

    void assign(const Table& table, const Resolved& attach, Folded& result) const {
        const Component& component = (*core_->registry)[attach.component];
        result.assignments.push_back({entity_of(attach), &component, &attach.command->value,
                                      table.mask().has(component.id)});
        result.is_trivial &= component.is_trivial();
    }

    void announce() {
        for_each_run(sorted_, std::identity{}, [&](std::span<const Resolved> own) {
            const Location at = own.front().at;
            const Table& table = storage_->tables[at.table];
            const Outcome outcome(table, table.mask_at(at.row), own);
            transaction_->announce(entity_of(own.front()), at, outcome.after, outcome.kept,
                                   outcome.attached);
        });
    }

    const Core* core_;
    const Storage* storage_;
    Transaction* transaction_;
    std::span<const SerialRange> created_;
    PoolVector<CommandSpan> spans_;
    std::size_t count_;
    bool order_shows_; ///< Whether code of the user's runs for the entities, which is in row order.

    std::size_t buckets_ = 1;
    PoolVector<std::size_t> first_buckets_; ///< By table. Empty if all share one bucket.
    std::size_t parts_ = 1;                 ///< Of the commands, in the order of staging.
    PoolVector<std::uint32_t> counters_;
    std::optional<CountingSort> by_bucket_;
    std::span<const std::uint32_t> bucket_ends_;

    PoolVector<Resolved> staged_;
    PoolVector<Resolved> sorted_;
    PoolVector<Command> removals_;    ///< Of the victims of cascades.
    std::atomic<unsigned> kinds_ = 0; ///< A bit for each kind that is among the commands.
    std::atomic<std::size_t> toggles_ = 0;
    mutable std::unique_ptr<const PendingSerials> pending_; ///< Null until it is needed.
    std::atomic<bool> is_suspect_ = false; ///< Whether a target may have to be refused.
};

} // namespace

void fold_commands(const Core& core, Transaction& transaction,
                   std::span<CommandBuffer* const> buffers, std::span<const SerialRange> created) {
    CommandFold(core, transaction, buffers, created).run();
}

} // namespace weft::detail
