// A transaction's stages, and its ways to create, destroy and move many entities.

#include "change/transaction.hpp"

#include "change/write_key.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// Fewer rows of a block than this are too far apart for the processor to fetch ahead by itself.
constexpr std::size_t few_rows = block_rows / 4;

void prefetch_sources(const Table& table, std::span<const RowMove> moves) {
    for (const RowMove move : moves) {
        prefetch(&table.entity(move.from));
    }
    for (const Column& column : table.columns()) {
        for (const RowMove move : moves) {
            prefetch(column.at(move.from));
        }
    }
}

/// Roughly the memory that moving a block's members touches: a cache line for each scattered value.
std::size_t bytes_touched(const Table& table, const RowBlock& block) {
    return std::min(block.count * (table.columns().size() + 2) * cache_line,
                    2 * block_rows * table.row_bytes());
}

} // namespace

void refuse_read_only(const Component& component) {
    throw Error("weft: cannot attach or detach " + component.name +
                " on a ghost, which is read-only; send its owner a message");
}

void Transaction::throw_refusal() const {
    throw Error("weft: the commit has finished, but without a staged command: " + refusal_);
}

Transaction::Transaction(Core& core)
    : core_(&core), storage_(&writable_storage(core)), room_(core),
      hooks_(core.observers, *core.pool), leaving_blocks_(*core.pool), dying_blocks_(*core.pool) {}

// Describing.

Row Transaction::grow(const Table& table, std::size_t count) {
    std::size_t& size = sizes_.try_emplace(table.id(), table.size()).first->second;
    size += count;
    return static_cast<Row>(size - count);
}

std::size_t Transaction::size_after_growth(const Table& table) const {
    const auto found = sizes_.find(table.id());
    return found != sizes_.end() ? found->second : table.size();
}

Row Transaction::create(const Table& table, std::size_t count, Source values) {
    const Row first = grow(table, count);
    appends_.push_back({&writable(table), first, count, values, created_, nullptr});
    created_ += count;
    return first;
}

void Transaction::add_toggled(const Table& table, Row first, std::size_t count,
                              const ComponentMask& components, Source values) {
    if (room_.toggles && count > 0 && components != table.mask()) {
        reserve_new_rows(table);
        room_.toggles->fill(writable(table), first, count, components - table.mask(),
                            values.columns, values.first);
        new_entities_gain_ |= hooks_.has_on_add(components);
    }
}

void Transaction::add_toggled(const Table& table, Row first, Table& from) {
    for (const ToggledColumn* column : from.toggled().all()) {
        new_entities_gain_ |= hooks_.has_on_add(ComponentMask::of(column->component().id));
    }
    if (!from.toggled().empty()) {
        reserve_new_rows(table);
        room_.toggles->fill(writable(table), first, from);
    }
}

IdSet Transaction::new_entities() const {
    if (!leaving_->empty() && created_ > 0) {
        PoolVector<Entity> handles(created_, *core_->pool);
        new_handles().copy(0, handles);
        return SetState::make(*core_, std::move(handles));
    }
    RowSetBuilder rows(*core_->pool);
    for (const Append& append : appends_) {
        rows.add_range({append.table->id(), append.first}, append.count);
    }
    return SetState::make(*core_, std::move(rows).finish());
}

Row Transaction::transfer(const Table& to, const Table& from, std::span<const RowBlock> blocks) {
    const Row first = grow(to, 0);
    for (const RowBlock& block : blocks) {
        transfers_.push_back({&writable(to), &from, &block, grow(to, block.count)});
    }
    return first;
}

void Transaction::clear_tables(std::span<const Table* const> tables, std::vector<Entity> gone,
                               std::size_t added) {
    for (const Table* table : tables) {
        cleared_.push_back(&writable(*table));
        sizes_[table->id()] = 0;
    }
    gone_ = std::move(gone);
    created_ += added;
}

Row Transaction::refill(const Table& table, std::span<const Entity> handles, Source values) {
    const Row first = grow(table, handles.size());
    appends_.push_back({&writable(table), first, handles.size(), values, 0, handles.data()});
    return first;
}

void Transaction::move(const RowBlock& rows, const Table* to) {
    if (!leaving_blocks_.empty() && leaving_blocks_.back().first == rows.first) {
        leaving_blocks_.back().add_others(rows);
    } else {
        leaving_blocks_.push_back(rows);
    }
    RowBlocks& way =
        to != nullptr ? moves_.try_emplace({rows.first.table, to->id()}, *core_->pool).first->second
                      : dying_blocks_;
    if (way.size() == way.capacity()) { // Copying blocks costs more than spare room does.
        way.reserve(std::min(8 * way.size() + 1, leaving_blocks_.capacity()));
    }
    way.push_back(rows);
}

void Transaction::reserve_moves(std::size_t blocks) {
    leaving_blocks_.reserve(blocks);
}

void Transaction::announce(Entity entity, Location from, const ComponentMask& after,
                           const ComponentMask& kept, const ComponentMask& attached) {
    const Table& table = storage_->tables[from.table];
    const ComponentMask gained = after - kept;
    if (from.row >= table.end()) {
        new_entities_gain_ |= hooks_.has_on_add(gained);
    } else {
        hooks_.lose(entity, table.mask_at(from.row) - kept);
        hooks_.gain(entity, gained);
        hooks_.replace(entity, kept & attached);
    }
}

LinkPlan& Transaction::start_link_plan() {
    return links_.emplace(*storage_, *core_->pool);
}

// Preparing.

void Transaction::prepare() {
    new_slots_.emplace(storage_->entities, created_);
    storage_->reserve_entity_ticks();
    plan_moves();
    if (!leaving_->empty()) {
        plan_swap_removes();
    }
    storage_->entities.reserve_frees(dying_->size() + gone_.size());
    for (const auto& [id, size] : sizes_) {
        room_.reserve_rows(storage_->tables[id], size);
    }
    if (room_.toggles) {
        plan_toggled_moves();
    }
    if (links_) {
        links_->prepare();
    }
    plan_on_add_hooks();
    hooks_.reserve();

    // Long appends are cut, so that workers can share them.
    constexpr std::size_t most_rows = 8 * block_rows;
    if (std::ranges::any_of(appends_, [](const Append& a) { return a.count > most_rows; })) {
        const std::pmr::vector<Append> wholes = std::move(appends_);
        appends_.clear();
        for (const Append& whole : wholes) {
            for (std::size_t done = 0; done < whole.count; done += most_rows) {
                appends_.push_back({whole.table,
                                    whole.first + done,
                                    std::min(most_rows, whole.count - done),
                                    {whole.values.columns, whole.values.first + done},
                                    whole.number + done,
                                    whole.handles});
            }
        }
    }
    displace_sets();
    if (attached_) {
        copy_attached();
    }
}

/// Ahead of `prepare`, for rows that get pages.
void Transaction::reserve_new_rows(const Table& table) {
    storage_->entities.fresh_slots_for(created_); // It throws before room is made for too many.
    room_.reserve_rows(writable(table), size_after_growth(table));
}

void Transaction::plan_moves() {
    if (leaving_blocks_.empty()) {
        return;
    }
    for (const auto& [tables, blocks] : moves_) {
        transfer(storage_->tables[tables.second], storage_->tables[tables.first], blocks);
    }
    own_dying_ = RowSet(std::move(dying_blocks_));
    own_leaving_ = RowSet(std::move(leaving_blocks_));
}

void Transaction::plan_swap_removes() {
    removals_.reserve(leaving_->blocks().size());
    std::span<const RowBlock> dying = dying_->blocks();
    std::size_t deaths = 0;
    leaving_->for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            Removal& removal =
                removals_.emplace_back(Removal{swap_removes_.size(), i, nullptr, deaths});
            if (!dying.empty() && dying.front().first == blocks[i].first) {
                removal.dying = &dying.front();
                deaths += removal.dying->count;
                dying = dying.subspan(1);
            }
        }
        Table& table = storage_->tables[id];
        swap_removes_.emplace_back(table, size_after_growth(table), blocks, arena());
    });
}

void Transaction::plan_toggled_moves() {
    for (const Transfer& transfer : transfers_) {
        if (!transfer.from->toggled().empty()) {
            room_.toggles->transfer(*transfer.to, transfer.first, writable(*transfer.from),
                                    *transfer.block);
        }
    }
    for (const SwapRemovePlan& plan : swap_removes_) {
        room_.toggles->swap_remove(plan, size_after_growth(plan.table()));
    }
}

void Transaction::plan_on_add_hooks() {
    for (const Append& append : appends_) {
        if (append.handles == nullptr &&
            (new_entities_gain_ || hooks_.has_on_add(append.table->mask()))) {
            hooks_.create(new_handles(), append.number, append.count);
        }
    }
}

void Transaction::displace_sets() {
    const bool any_other_set = core_->sets->size() > (subject_ != nullptr ? 1 : 0);
    const bool any_row_moves = !leaving_->empty() || !cleared_.empty();
    if (!any_row_moves || (!any_other_set && !hooks_.has_losses())) {
        return;
    }
    RowSetBuilder others(*core_->pool);
    for (const SwapRemovePlan& plan : swap_removes_) {
        others.add_range({plan.table().id(), static_cast<Row>(plan.new_size())},
                         size_after_growth(plan.table()) - plan.new_size());
    }
    for (const Table* table : cleared_) {
        others.add_range({table->id(), Row{}}, table->size());
    }
    moving_ = std::move(others).finish() | *leaving_;
    if (!moving_.empty()) {
        core_->sets->prepare_for_moves(WriteKey{}, moving_.blocks(), subject_);
    }
}

// Applying.

void Transaction::apply(FunctionRef<void()> after_hooks) noexcept {
    room_.keep();
    if (hooks_.has_losses()) {
        core_->sets->run_before_moves(WriteKey{}, moving_.blocks(), subject_,
                                      [&] { hooks_.run_on_remove(); });
    }
    after_hooks();
    hooks_.save_replaced_values();

    if (attached_) {
        drop_replaced();
    }
    std::ranges::for_each(cleared_, &Table::clear);
    apply_appends();
    apply_links();
    if (room_.toggles) {
        room_.toggles->apply();
    }
    if (!transfers_.empty()) {
        apply_transfers();
    }
    if (!assignments_.empty()) {
        apply_assignments(); // Before the swap-removes, which need these rows whole.
    }
    if (!removals_.empty() || !gone_.empty()) {
        apply_swap_removes();
    }
    if (subject_ != nullptr) {
        subject_->replace(std::move(subject_after_));
    }
    if (attached_) {
        fill_attached();
    }
}

void Transaction::apply_appends() noexcept {
    const HandleRange handles = new_handles();
    const auto move_values = [](const Append& append, const Column& from, std::size_t first,
                                std::size_t count) {
        from.component->relocate(append.table->column(*from.component).at(append.first + first),
                                 from.at(append.values.first + first), count);
    };
    std::size_t bytes = 0;
    for (const Append& append : appends_) {
        bytes += append.count * std::max(2 * append.table->row_bytes(), cache_line);
    }

    storage_->entities.begin_allocation(created_);
    core_->workers.parallel_for_nothrow(appends_.size(), bytes, [&](std::size_t i) {
        const Append& append = appends_[i];
        const bool is_new = append.handles == nullptr;
        storage_->name_rows(
            {append.table->id(), append.first}, append.count,
            is_new ? handles : HandleRange{{append.handles, append.number + append.count}, {}},
            append.number);
        for (const Column& column : append.values.columns) {
            if (column.component->is_trivial() && !column.component->is_toggled &&
                append.count > 0) {
                move_values(append, column, 0, append.count);
            }
        }
    });
    storage_->entities.end_allocation(created_);

    for (const Append& append : appends_) {
        // Row by row, so that the order of the user's moves does not depend on where appends end.
        for (std::size_t row = 0; !append.table->is_trivial() && row < append.count; ++row) {
            for (const Column& column : append.values.columns) {
                if (!column.component->is_trivial() && !column.component->is_toggled) {
                    move_values(append, column, row, 1);
                }
            }
        }
        storage_->append_rows(*append.table, append.count);
    }
}

void Transaction::apply_links() noexcept {
    if (links_) {
        links_->apply();
    }
    if (!storage_->links.empty() || storage_->links.is_any_tracked()) {
        const auto unlink_all = [&](Entity entity) { storage_->links.unlink_all(entity); };
        storage_->for_each_entity(dying_->blocks(), unlink_all);
        std::ranges::for_each(gone_, unlink_all);
    }
    if (links_) {
        links_->apply_orders();
    }
}

void Transaction::apply_transfers() noexcept {
    const auto moves_of = [](const Transfer& transfer, RowMoves& buffer) {
        std::size_t count = 0;
        transfer.block->for_each([&](Row from) {
            buffer[count] = {.to = transfer.first + count, .from = from};
            ++count;
        });
        return std::span(buffer.data(), count);
    };
    std::size_t bytes = 0;
    for (const Transfer& transfer : transfers_) {
        bytes += bytes_touched(*transfer.from, *transfer.block);
    }
    core_->workers.parallel_for_nothrow(transfers_.size(), bytes, [&](std::size_t i) {
        RowMoves buffer;
        const Transfer& transfer = transfers_[i];
        const std::span<const RowMove> moves = moves_of(transfer, buffer);
        if (moves.size() < few_rows) {
            prefetch_sources(*transfer.from, moves);
        }
        storage_->move_trivial(*transfer.to, *transfer.from, moves);
    });
    for (const Transfer& transfer : transfers_) {
        if (RowMoves buffer; storage_->has_rest(*transfer.from)) {
            move_rest(*transfer.to, *transfer.from, moves_of(transfer, buffer));
        }
        transfer.to->set_size(transfer.to->size() + transfer.block->count);
    }
}

void Transaction::apply_assignments() noexcept {
    const auto place_of = [&](const Assignment& assignment) {
        return storage_->write(*storage_->entities.find(assignment.entity), *assignment.component);
    };
    std::size_t bytes = 0;
    for (const AssignmentList& list : assignments_) {
        bytes += list.items.size() * 2 * cache_line;
    }
    core_->workers.parallel_for_nothrow(assignments_.size(), bytes, [&](std::size_t n) {
        const std::span<const Assignment> items = assignments_[n].items;
        for (std::size_t i = 0; i < items.size(); ++i) {
            const Assignment& ahead =
                items[std::min(i + EntityIndex::prefetch_distance, items.size() - 1)];
            storage_->entities.prefetch(ahead.entity);
            prefetch(ahead.value);
            if (const Component& component = *items[i].component; component.is_trivial()) {
                component.relocate_one(place_of(items[i]), *items[i].value);
            }
        }
    });
    for (const auto& [items, is_trivial] : assignments_) {
        if (is_trivial) {
            continue;
        }
        for (const Assignment& item : items) {
            if (!item.component->is_trivial()) {
                std::byte* const to = place_of(item);
                if (item.replaces) {
                    item.component->drop(to);
                }
                item.component->relocate(to, std::exchange(*item.value, nullptr));
            }
        }
    }
}

void Transaction::apply_swap_removes() noexcept {
    EntityIndex& entities = storage_->entities;
    const std::span<Entity> free_entries = entities.begin_frees(dying_->size() + gone_.size());
    std::size_t bytes = 0;
    for (const Removal& removal : removals_) {
        const SwapRemovePlan& plan = swap_removes_[removal.plan];
        bytes += bytes_touched(plan.table(), plan.leaving()[removal.block]);
    }
    std::atomic<bool> any_exhausted = false;
    core_->workers.parallel_for_nothrow(removals_.size(), bytes, [&](std::size_t i) {
        if (remove_trivial(removals_[i], free_entries)) {
            any_exhausted = true;
        }
    });
    for (std::size_t i = 0; i < gone_.size(); ++i) {
        if (entities.free_slot(gone_[i], free_entries[dying_->size() + i])) {
            any_exhausted = true;
        }
    }
    if (any_exhausted) {
        entities.retire_exhausted_slots();
    }

    for (const Removal& removal : removals_) {
        const SwapRemovePlan& plan = swap_removes_[removal.plan];
        if (!storage_->has_rest(plan.table())) {
            continue;
        }
        if (removal.dying != nullptr) {
            removal.dying->for_each([&](Row row) { plan.table().drop_values(row); });
        }
        RowIndices rows;
        RowMoves buffer;
        move_rest(plan.table(), plan.table(),
                  plan.moves(removal.block, plan.leaving()[removal.block].list(rows), buffer));
    }
    for (const SwapRemovePlan& plan : swap_removes_) {
        plan.table().set_size(plan.new_size());
    }
}

/// Returns whether that exhausted a slot.
bool Transaction::remove_trivial(const Removal& removal,
                                 std::span<Entity> free_entries) const noexcept {
    const SwapRemovePlan& plan = swap_removes_[removal.plan];
    Table& table = plan.table();
    const RowBlock& block = plan.leaving()[removal.block];
    const Entity* const handles = &table.entity(block.first.row);

    // Few rows are far apart. Their cache lines arrive while the moves are worked out.
    RowIndices leaving;
    const std::span<const std::uint16_t> holes = block.list(leaving);
    const auto scattered = holes.size() < few_rows ? holes : std::span<const std::uint16_t>();
    for (const std::size_t hole : scattered) {
        prefetch(handles + hole);
    }
    RowMoves buffer;
    const std::span<const RowMove> moves = plan.moves(removal.block, holes, buffer);
    for (const Column& column : table.columns()) {
        for (const std::size_t hole : scattered) {
            prefetch(column.at(block.first.row + hole));
        }
    }

    // The same goes for the index entries of the dying, while the rows move.
    EntityIndex& entities = storage_->entities;
    const std::span<Entity> dead = free_entries.subspan(
        removal.first_free_entry, removal.dying != nullptr ? removal.dying->count : 0);
    if (!dead.empty()) {
        RowIndices some;
        const auto rows = dead.size() < block.count ? removal.dying->list(some) : holes;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            dead[i] = handles[rows[i]];
            entities.prefetch(dead[i]);
        }
    }
    storage_->move_trivial(table, table, moves);
    bool exhausted = false;
    for (Entity& entry : dead) {
        exhausted |= entities.free_slot(entry, entry);
    }
    return exhausted;
}

} // namespace weft::detail
