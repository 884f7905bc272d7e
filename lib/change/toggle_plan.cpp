#include "change/toggle_plan.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// The destination of a row that leaves its table.
constexpr Row no_row{0xffff'ffff};

/// Calls `visit(Row first, std::size_t count)` for the part of some rows that each block has.
template <class Visit>
void for_each_block_part(Row first, std::size_t count, Visit visit) {
    for (const std::size_t end = index(first) + count; index(first) < end;) {
        const std::size_t next = std::min(end, round_up(index(first) + 1, block_rows));
        visit(first, next - index(first));
        first = Row{} + next;
    }
}

} // namespace

TogglePlan::~TogglePlan() {
    for (const Pin& pin : pins_) {
        pin.page->pin = Page::no_pin;
        pin.column->release_if_empty(pin.page->members().first.row);
    }
}

// Planning.

Page& TogglePlan::pin(ToggledColumn& column, Row row) {
    reserve_more(pins_, 1);
    Page& page = column.reserve(row);
    page.pin = pins_.size();
    pins_.push_back({&column, &page, nothing_expected});
    return page;
}

RowBlock TogglePlan::possible_members(const Page& page) const {
    RowBlock rows = page.members();
    if (page.is_pinned() && pins_[page.pin].expected != nothing_expected) {
        rows.combine(expected_[pins_[page.pin].expected], std::bit_or{});
    }
    return rows;
}

void TogglePlan::fill(Table& table, Row first, std::size_t count, const ComponentMask& components,
                      std::span<const Column> columns, Row from) {
    const Registry& registry = storage_->tables.registry();
    components.for_each([&](ComponentId id) {
        ToggledColumn& column = table.toggled_column(registry[id]);
        for_each_block_part(first, count, [&](Row start, std::size_t rows) {
            expected_in(reserve(column, start))
                .combine(RowBlock::run_of({table.id(), start}, rows), std::bit_or{});
        });
    });
    fills_.push_back({&table, first, count, components, columns, from});
}

void TogglePlan::fill(Table& table, Row first, Table& from) {
    for (ToggledColumn* source : from.toggled().all()) {
        source->for_each_page([&](const Page& members) {
            ToggledColumn& column = table.toggled_column(source->component());
            members.members().for_each([&](Row row) {
                const Row to = first + index(row);
                arrivals_.push_back({&expect(column, to), source->page(row), {to, row}});
            });
        });
    }
}

void TogglePlan::attach(Table& table, const Component& component, std::span<const RowBlock> rows) {
    ToggledColumn& column = table.toggled_column(component);
    reserve_more(block_changes_, rows.size());
    reserve_more(pins_, rows.size());
    for (const RowBlock& block : rows) {
        block_changes_.push_back({&reserve(column, block.first.row), &block, true});
    }
}

void TogglePlan::detach(Table& table, const Component& component, std::span<const RowBlock> rows) {
    ToggledColumn* const column = table.toggled().find(component.id);
    if (column == nullptr) {
        return;
    }
    reserve_more(block_changes_, rows.size());
    reserve_more(pins_, rows.size());
    for (const RowBlock& block : rows) {
        if (column->page(block.first.row) != nullptr) {
            block_changes_.push_back({&reserve(*column, block.first.row), &block, false});
        }
    }
}

void TogglePlan::transfer(Table& to, Row first, Table& from, const RowBlock& rows) {
    RowIndices buffer;
    std::span<const std::uint16_t> leaving;
    for (ToggledColumn* column : from.toggled().all()) {
        Page* const page = column->page(rows.first.row);
        if (page == nullptr) {
            continue;
        }
        RowBlock moving = possible_members(*page);
        moving.combine(rows, std::bit_and{});
        if (moving.count == 0) {
            continue;
        }
        leaving = leaving.empty() ? rows.list(buffer) : leaving;
        ToggledColumn& target = to.toggled_column(column->component());
        auto place = leaving.begin();
        moving.for_each([&](Row row) {
            place = std::find(place, leaving.end(), index(row) % block_rows);
            const Row arrival = first + static_cast<std::size_t>(place - leaving.begin());
            moves_.push_back({&expect(target, arrival), page, {arrival, row}});
        });
    }
}

std::span<const Row> TogglePlan::list_destinations(const SwapRemovePlan& plan, std::size_t size) {
    PoolVector<Row>& destinations =
        destinations_.emplace_back(size - plan.new_size(), no_row, *pool_);
    const std::size_t blocks = plan.leaving().size();
    workers_->parallel_for_nothrow(
        blocks, destinations.size() * sizeof(RowMove), [&](std::size_t i) {
            RowIndices holes;
            RowMoves buffer;
            for (const RowMove move : plan.moves(i, plan.leaving()[i].list(holes), buffer)) {
                destinations[index(move.from) - plan.new_size()] = move.to;
            }
        });
    return destinations;
}

void TogglePlan::swap_remove(const SwapRemovePlan& plan, std::size_t size) {
    const Row tail = Row{} + plan.new_size();
    std::span<const Row> destinations;
    for (ToggledColumn* column : plan.table().toggled().all()) {
        if (!column->has_pages()) {
            continue;
        }
        for_each_block_part(tail, size - plan.new_size(), [&](Row first, std::size_t /*count*/) {
            const Page* const page = column->page(first);
            if (page == nullptr) {
                return;
            }
            destinations = destinations.empty() ? list_destinations(plan, size) : destinations;
            possible_members(*page).for_each([&](Row row) {
                const Row to = row >= tail ? destinations[index(row) - index(tail)] : no_row;
                if (to != no_row && column->page(to) == nullptr) {
                    pin(*column, to);
                }
            });
        });
        compactions_.push_back({column, &plan, destinations});
    }
}

void TogglePlan::permute(Table& table, std::span<const std::uint32_t> order) {
    for (ToggledColumn* column : table.toggled().all()) {
        if (!column->has_pages()) {
            continue;
        }
        ToggledColumn& permuted =
            permutations_.emplace_back(*column, table, storage_->tables.memory().pages).permuted;
        permuted.set_capacity(table.capacity());
        for (Row to{}; to < table.end(); to = to + 1) {
            if (const Row from{order[index(to)]}; column->has(from)) {
                moves_.push_back({&permuted.reserve(to), column->page(from), {to, from}});
            }
        }
    }
}

// Applying.

void TogglePlan::apply() noexcept {
    for (const Fill& fill : fills_) {
        apply(fill);
    }
    for (const auto [to, from, rows] : arrivals_) {
        to->take(rows.to, *from, rows.from);
        storage_->admit(*to, rows.to, 1);
    }
    for (const auto [page, rows, attaches] : block_changes_) {
        if (attaches) {
            page->insert(*rows);
        } else {
            page->erase(*rows);
        }
    }
    apply_commands();

    for (const auto [to, from, rows] : moves_) {
        if (from->has(rows.from)) { // Or a command has detached it.
            to->take(rows.to, *from, rows.from);
        }
    }
    for (Permutation& permutation : permutations_) {
        permutation.column->swap_pages(permutation.permuted);
    }
    apply_compactions();
}

void TogglePlan::apply(const Fill& fill) const noexcept {
    ToggledColumns& toggled = fill.table->toggled();
    const auto move_values = [&](const Column& from, Row first, std::size_t count) {
        from.component->relocate(toggled.page(from.component->id, first)->at(first),
                                 from.at(fill.from + (index(first) - index(fill.first))), count);
    };
    bool is_trivial = true;
    for_each_block_part(fill.first, fill.count, [&](Row first, std::size_t count) {
        fill.components.for_each(
            [&](ComponentId id) { storage_->admit(*toggled.page(id, first), first, count); });
        for (const Column& column : fill.columns) {
            if (column.component->is_toggled && column.component->is_trivial()) {
                move_values(column, first, count);
            }
            is_trivial &= column.component->is_trivial();
        }
    });
    // Row by row, so that the order of the user's moves does not depend on where fills end.
    for (std::size_t i = 0; !is_trivial && i < fill.count; ++i) {
        for (const Column& column : fill.columns) {
            if (column.component->is_toggled && !column.component->is_trivial()) {
                move_values(column, fill.first + i, 1);
            }
        }
    }
}

void TogglePlan::apply(const Command& command) const noexcept {
    Page& page = *command.page;
    const Component& component = page.component();
    if (command.value == nullptr) {
        return page.erase(command.row);
    }
    if (component.destroy != nullptr && page.has(command.row)) {
        component.drop(page.at(command.row));
    }
    component.relocate_one(page.at(command.row), *command.value);
    if (!component.is_trivial()) {
        *command.value = nullptr;
    }
    storage_->admit(page, command.row, 1);
}

// Each job goes through all the commands, and takes those for its own blocks. That keeps the order
// of each row's commands, and costs less than sorting them.
void TogglePlan::apply_commands() const noexcept {
    const std::span<const Command> all = trivial_commands_;
    const std::size_t wanted =
        std::min(workers_->jobs_for(all.size() / 4), workers_->concurrency());
    const std::size_t jobs = std::bit_floor(wanted);
    const std::span<const Pin> shared = jobs > 1 ? std::span(pins_) : std::span<const Pin>();
    for (const Pin& pin : shared) {
        pin.page->count_apart();
    }
    workers_->parallel_for_nothrow(jobs, all.size() * cache_line, [&](std::size_t job) {
        for (const Command& command : all) {
            if ((index(command.row) / block_rows & (jobs - 1)) == job) {
                apply(command);
            }
        }
    });
    for (const Pin& pin : shared) {
        pin.column->count_together(*pin.page);
    }
    for (const Command& command : other_commands_) {
        apply(command);
    }
}

void TogglePlan::apply_compactions() noexcept {
    std::size_t bytes = 0;
    for (const Compaction& compaction : compactions_) {
        bytes += compaction.plan->leaving().size() * sizeof(Page) +
                 compaction.destinations.size() * sizeof(Row);
    }
    workers_->parallel_for_nothrow(compactions_.size(), bytes, [&](std::size_t i) {
        if (compactions_[i].column->component().is_trivial()) {
            apply(compactions_[i]);
        }
    });
    for (Compaction& compaction : compactions_) {
        ToggledColumn& column = *compaction.column;
        if (!column.component().is_trivial()) {
            apply(compaction);
        }
        // On this thread alone, as the user's memory resource was promised.
        if (compaction.empties_pages) {
            for (const RowBlock& block : compaction.plan->leaving()) {
                column.release_if_empty(block.first.row);
            }
            for_each_block_part(Row{} + compaction.plan->new_size(), compaction.destinations.size(),
                                [&](Row first, std::size_t) { column.release_if_empty(first); });
        }
    }
}

void TogglePlan::apply(Compaction& compaction) noexcept {
    ToggledColumn& column = *compaction.column;
    bool empties_pages = false;
    const std::span<const RowBlock> leaving = compaction.plan->leaving();
    for (std::size_t i = 0; i < leaving.size(); ++i) {
        constexpr std::size_t ahead = 8; // Pages lie anywhere in memory.
        if (const Page* const soon =
                column.page(leaving[std::min(i + ahead, leaving.size() - 1)].first.row)) {
            soon->prefetch();
        }
        if (Page* const page = column.page(leaving[i].first.row)) {
            page->erase(leaving[i]);
            empties_pages |= page->empty();
        }
    }
    const Row tail = Row{} + compaction.plan->new_size();
    for_each_block_part(
        tail, compaction.destinations.size(), [&](Row first, std::size_t /*count*/) {
            if (Page* const page = column.page(first)) {
                page->members().for_each([&](Row from) {
                    if (from >= tail) {
                        const Row to = compaction.destinations[index(from) - index(tail)];
                        column.page(to)->take(to, *page, from);
                    }
                });
                empties_pages |= page->empty();
            }
        });
    compaction.empties_pages = empties_pages;
}

} // namespace weft::detail
