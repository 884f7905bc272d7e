#include "world/structure/edits.hpp"

#include "world/core.hpp"

#include <algorithm>
#include <unordered_set>

namespace weft::detail {

using Kind = Command::Kind;

namespace {

/// How far ahead to ask for entries of the index, which are scattered.
constexpr std::size_t look_ahead = 32;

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
struct CommandRun {
    std::span<Command> commands;
    std::int64_t age; ///< How many tickets have been issued since. Batches come after all else.
};

std::vector<CommandRun> in_order_of_staging(std::span<CommandBuffer* const> buffers,
                                            Ticket latest) {
    const auto age_of = [&](auto ticket) -> std::int64_t {
        return static_cast<std::uint32_t>(latest) - static_cast<std::uint32_t>(ticket);
    };
    std::vector<CommandRun> runs;
    runs.reserve(buffers.size());
    for (const CommandBuffer* buffer : buffers) {
        std::span<Command> rest = buffer->due_commands();
        if (buffer->ticket != Ticket::none) {
            runs.push_back({rest, buffer->batch ? -1 : age_of(buffer->ticket)});
            continue;
        }
        while (!rest.empty()) {
            const std::uint32_t ticket = rest.front().ticket;
            const auto end = rest.back().ticket == ticket
                                 ? rest.end()
                                 : std::ranges::find_if(rest, [&](const Command& command) {
                                       return command.ticket != ticket;
                                   });
            runs.push_back({{rest.begin(), end}, age_of(ticket)});
            rest = {end, rest.end()};
        }
    }
    merge_runs(runs, [](const CommandRun& a, const CommandRun& b) { return a.age > b.age; });
    return runs;
}

} // namespace

Edits::Edits(Core& core, std::span<CommandBuffer* const> buffers, const Arrivals& arrivals,
             Growth& growth, HookQueue& hooks)
    : core_(&core) {
    std::size_t count = 0;
    for (CommandBuffer* buffer : buffers) {
        if (buffer->commands != nullptr) {
            buffers_.push_back(buffer);
            count += buffer->cut - buffer->taken;
        }
    }
    if (count == 0) {
        return;
    }
    std::vector<Step> steps;
    steps.reserve(count);
    const EntityIndex& entities = core.storage.entities;
    for (const auto& [commands, age] : in_order_of_staging(buffers_, core.queue->latest_ticket())) {
        for (std::size_t i = 0; i < commands.size(); ++i) {
            entities.prefetch(commands[std::min(i + look_ahead, commands.size() - 1)].target);
            const Entity handle = commands[i].target;
            if (const Location* const location = entities.find(handle)) {
                steps.push_back({{handle, *location}, &commands[i]});
            } else if (const std::optional<Arrivals::Target> newcomer = arrivals.find(handle)) {
                steps.push_back({*newcomer, &commands[i]});
            }
        }
    }
    plan_links(steps, arrivals);

    merge_runs(steps,
               [](const Step& a, const Step& b) { return a.target.location < b.target.location; });
    placements_.reserve(static_cast<std::size_t>(
        std::ranges::count(steps, Kind::attach, [](const Step& s) { return s.command->kind; })));
    Journeys journeys;
    for (auto begin = steps.begin(); begin != steps.end();) {
        const Location from = begin->target.location;
        const auto end = std::find_if(
            begin, steps.end(), [&](const Step& step) { return step.target.location != from; });
        if (const TableId to = fold({begin, end}, growth, hooks); to != from.table) {
            journeys[{from.table, to}].add(from);
        }
        begin = end;
    }
    plan_journeys(journeys, growth);
}

/// Whether a link closes a cycle depends on all that came before it, removals too, so the hierarchy
/// alone is changed in the order of staging.
void Edits::plan_links(std::span<const Step> steps, const Arrivals& arrivals) {
    if (std::ranges::none_of(steps, [](auto& s) { return s.command->kind == Kind::set_parent; })) {
        return;
    }
    std::unordered_set<Entity> removed;
    for (const auto& [target, command] : steps) {
        if (command->kind == Kind::remove && removed.insert(target.entity).second) {
            links_.push_back({target.entity, std::nullopt});
        } else if (command->kind == Kind::set_parent && !removed.contains(target.entity)) {
            const std::optional<Arrivals::Target> parent = arrivals.find(command->parent);
            if (!command->parent || (parent && !removed.contains(parent->entity))) {
                links_.push_back({target.entity, parent ? parent->entity : Entity{}});
                core_->storage.forest.reserve(target.entity);
                core_->storage.forest.reserve(*links_.back().parent);
            }
        }
    }
}

/// Takes one entity's commands, in order, and returns the table that it ends in.
TableId Edits::fold(std::span<const Step> steps, Growth& growth, HookQueue& hooks) {
    const Entity entity = steps.front().target.entity;
    // Arrivals announce what is new.
    const bool announced = hooks.is_watched() && !is_provisional(steps.front().command->target);
    const Table& from = core_->storage.tables[steps.front().target.location.table];
    const auto first_placement = std::ssize(placements_);

    ComponentMask mask = from.mask();
    ComponentMask kept = from.mask(); // Those that it never goes without.
    for (const Step& step : steps) {
        Command& command = *step.command;
        if (command.kind == Kind::remove) {
            placements_.erase(placements_.begin() + first_placement, placements_.end());
            if (announced) {
                hooks.lose(entity, from.mask());
            }
            return TableId::none;
        }
        if (command.kind == Kind::set_parent || core_->registry->marks_ghost(from.mask())) {
            continue;
        }
        const ComponentId id = command.component;
        placements_.erase(
            std::remove_if(placements_.begin() + first_placement, placements_.end(),
                           [&](const Placement& p) { return p.command->component == id; }),
            placements_.end());
        if (command.kind == Kind::attach) {
            mask.add(id);
            placements_.push_back({entity, &command, from.mask().has(id)});
        } else {
            mask.remove(id);
            kept.remove(id);
        }
    }
    if (announced) {
        hooks.lose(entity, from.mask() - kept);
        hooks.gain(entity, mask - kept);
    }
    return mask == from.mask() ? from.id() : growth.table_for(mask).id();
}

void Edits::plan_journeys(Journeys& journeys, Growth& growth) {
    Tables& tables = core_->storage.tables;
    RowSetBuilder doomed;
    RowSetBuilder leavers;
    travellers_.reserve(journeys.size());
    for (auto& [journey, builder] : journeys) {
        const auto [from, to] = journey;
        const RowSet& rows = travellers_.emplace_back(std::move(builder).finish());
        leavers.add(rows.blocks());
        if (to == TableId::none) {
            doomed.add(rows.blocks());
        } else {
            transfers_.add(tables[to], tables[from], rows.blocks(), growth);
        }
    }
    doomed_ = std::move(doomed).finish();
    leavers_ = std::move(leavers).finish();
    eviction_.emplace(*core_, leavers_, doomed_, growth);
}

void Edits::apply() noexcept {
    if (!eviction_) {
        return;
    }
    apply_links();
    transfers_.apply(*core_);

    // Before the eviction, which may move these rows again, and needs them whole.
    const auto is_trivial = [&](const Placement& placement) {
        return (*core_->registry)[placement.command->component].is_trivial();
    };
    core_->workers.for_each_row_nothrow(placements_.size(), 2 * cache_line, [&](std::size_t i) {
        core_->storage.entities.prefetch(
            placements_[std::min(i + look_ahead, placements_.size() - 1)].entity);
        if (is_trivial(placements_[i])) {
            place(placements_[i]);
        }
    });
    for (const Placement& placement : placements_) {
        if (!is_trivial(placement)) {
            place(placement);
        }
    }

    eviction_->apply();
    for (CommandBuffer* buffer : buffers_) {
        buffer->drop_rows(buffer->cut);
    }
}

void Edits::apply_links() const noexcept {
    Forest& forest = core_->storage.forest;
    for (const auto& [child, parent] : links_) {
        if (!parent) {
            forest.forget(child);
        } else if (!forest.would_close_cycle(child, *parent)) {
            forest.link(child, *parent);
        }
    }
}

void Edits::place(const Placement& placement) const noexcept {
    Storage& storage = core_->storage;
    const Component& component = (*core_->registry)[placement.command->component];
    const Location at = *storage.entities.find(placement.entity);
    storage.touch(at, component);
    if (!component.is_tag()) {
        std::byte* const value = storage.tables[at.table].column(component).at(at.row);
        component.drop(value, placement.replaces ? 1 : 0);
        component.relocate(value, std::exchange(placement.command->value, nullptr));
    }
}

} // namespace weft::detail
