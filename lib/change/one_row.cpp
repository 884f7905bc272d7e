#include "change/one_row.hpp"

#include "change/transaction.hpp"
#include "change/write_key.hpp"

namespace weft::detail {

namespace {

/// The blocks of a row that leaves its table, and of the last row, which fills the gap.
struct MovingRows {
    MovingRows(const Table& table, Row row) {
        const Location last{table.id(), static_cast<Row>(table.size() - 1)};
        blocks[0].first = RowBlock::start_for({last.table, row});
        blocks[1].first = RowBlock::start_for(last);
        count = blocks[0].first == blocks[1].first ? 1 : 2;
        blocks[0].add(row);
        blocks[count - 1].add(last.row);
    }
    operator std::span<const RowBlock>() const { return {blocks.data(), count}; }

    std::array<RowBlock, 2> blocks{};
    std::size_t count;
};

WEFT_NOINLINE void displace_sets(Core& core, const Table& table, Row row) {
    core.sets->prepare_for_moves(WriteKey{}, MovingRows(table, row), nullptr);
}

WEFT_NOINLINE void run_on_remove_before_move(Core& core, const Table& table, Row row,
                                             HookQueue& hooks) noexcept {
    core.sets->run_before_moves(WriteKey{}, MovingRows(table, row), nullptr,
                                [&] { hooks.run_on_remove(); });
}

/// Takes one row out of its table. The last row of that table fills the gap.
class OneRowMove {
public:
    /// The last step that can fail, once the row has room in the table that it goes to.
    OneRowMove(Core& core, Location from, HookQueue& hooks)
        : core_(&core), table_(&writable_storage(core).tables[from.table]), row_(from.row),
          hooks_(&hooks), gap_(*table_, row_), end_(*table_, last_row()) {
        hooks.reserve();
        gap_.reserve_like(*table_, last_row());
        if (core.sets->size() > 0) [[unlikely]] {
            displace_sets(core, *table_, row_);
        }
    }

    void run_on_remove() const noexcept {
        if (hooks_->has_losses()) [[unlikely]] {
            run_on_remove_before_move(*core_, *table_, row_, *hooks_);
        }
    }

    /// To the end of a table that has room.
    void transfer(Table& to) const noexcept {
        writable_storage(*core_).move_row(to, *table_, {.to = to.end(), .from = row_});
        to.set_size(to.size() + 1);
        swap_remove();
    }

    /// The row must be raw memory by now.
    void swap_remove() const noexcept {
        table_->set_size(table_->size() - 1);
        if (row_ != table_->end()) {
            writable_storage(*core_).move_row(*table_, *table_,
                                              {.to = row_, .from = table_->end()});
        }
    }

private:
    [[nodiscard]] Row last_row() const { return static_cast<Row>(table_->size() - 1); }

    Core* core_;
    Table* table_;
    Row row_;
    HookQueue* hooks_;
    Table::RowRoom gap_;
    Table::RowRoom end_;
};

/// Both the table and the index must have room.
Entity append_one(Storage& storage, Table& table) noexcept {
    const Row row = table.end();
    const Entity entity = storage.entities.allocate_one({table.id(), row});
    table.entities()[index(row)] = entity;
    storage.append_rows(table, 1);
    return entity;
}

Table& follow_edge(Core& core, Tables::Additions& tables, const Table* from,
                   TableEdges::Change change, const Shape& shape) {
    return core.edges(WriteKey{}).follow(tables, from, change, shape);
}

} // namespace

Entity create_one(Core& core, const Shape& shape, std::span<const Value> values) {
    Storage& storage = writable_storage(core);
    const Registry& registry = *core.registry;
    Tables::Additions new_tables(storage.tables);
    Table& table = follow_edge(core, new_tables, nullptr, TableEdges::Change::gain, shape);
    const EntityIndex::Reservation slot(storage.entities, 1);
    storage.reserve_entity_ticks();
    const Entity entity = storage.entities.next_handle();
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) [[unlikely]] {
        hooks.gain(entity, registry.mask_of(shape.types));
    }
    table.reserve_more(1, core.parallel_copy());
    const Row row = table.end();
    const Table::RowRoom room(table, row);
    room.reserve(registry, shape.types);
    construct_row(registry, shape, values,
                  [&](std::size_t i) { return table.place(core.component(*shape.types[i]), row); });

    new_tables.keep();
    append_one(storage, table);
    if (registry.has_toggled()) {
        for (const ComponentType* type : shape.types) {
            storage.admit(table, core.component(*type), row);
        }
    }
    hooks.run_on_add();
    return entity;
}

NewRow try_create_raw(Core& core, const Shape& shape, std::byte** columns) noexcept {
    Storage& storage = writable_storage(core);
    const TableEdges::Edge* const edge = core.edges(WriteKey{}).find_for_new(storage.tables, shape);
    if (edge == nullptr || edge->to->size() == edge->to->capacity() ||
        !storage.has_room_for_entities(1)) {
        return {};
    }
    Table& table = *edge->to;
    for (std::size_t i = 0; i < shape.types.size(); ++i) {
        columns[i] = table.data(edge->ids[i]);
    }
    const auto row = static_cast<std::uint32_t>(table.size());
    return {append_one(storage, table), row};
}

NewEntities::NewEntities(Core& core, std::size_t count) noexcept
    : storage_(&writable_storage(core)), count_(count),
      handles_(storage_->entities.next_handles(count)) {
    storage_->entities.begin_allocation(count);
}

void NewEntities::append(TableId id, Range numbers, std::span<const Column> values,
                         Row first) const noexcept {
    Table& table = storage_->tables[id];
    storage_->name_rows({id, table.end()}, numbers.size(), handles_, numbers.begin);
    for (const Column& column : values) {
        column.component->relocate(table.column(*column.component).at(table.end()),
                                   column.at(first), numbers.size());
    }
    storage_->append_rows(table, numbers.size());
}

bool destroy_one(Core& core, Entity entity) {
    Storage& storage = writable_storage(core);
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        return false;
    }
    Table& table = storage.tables[at->table];
    storage.entities.reserve_frees(1);
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) [[unlikely]] {
        hooks.lose(entity, table.mask_at(at->row));
    }
    const OneRowMove move(core, *at, hooks);

    move.run_on_remove();
    storage.links.unlink_all(entity);
    table.drop_row(at->row);
    storage.entities.free_one(entity);
    move.swap_remove();
    hooks.run_on_add();
    return true;
}

void attach_one(Core& core, Entity entity, const Shape& shape, std::span<const Value> values) {
    Storage& storage = writable_storage(core);
    const Registry& registry = *core.registry;
    const auto component = [&](std::size_t i) -> const Component& {
        return core.component(*shape.types[i]);
    };
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        throw Error("weft: cannot attach " + registry.names(registry.mask_of(shape.types)) +
                    " to " + name_of(entity) + ": it is dead");
    }
    Table& from = storage.tables[at->table];
    if (from.is_read_only()) {
        refuse_read_only(component(0));
    }
    Tables::Additions new_tables(storage.tables);
    Table& to = follow_edge(core, new_tables, &from, TableEdges::Change::gain, shape);
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) [[unlikely]] {
        hooks.gain(entity, registry.mask_of(shape.types) - from.mask_at(at->row));
        hooks.replace(entity, registry.mask_of(shape.types) & from.mask_at(at->row));
    }
    const bool moves = &to != &from;
    const Row row = moves ? to.end() : at->row;
    to.reserve_more(moves ? 1 : 0, core.parallel_copy());
    const Table::RowRoom room(to, row);
    room.reserve(registry, shape.types);
    room.reserve_like(from, at->row);
    const auto build_new_values = [&] {
        construct_row(registry, shape, values, [&](std::size_t i) {
            const Component& attached = component(i);
            return from.has(attached, at->row) ? nullptr : to.place(attached, row);
        });
        hooks.save_replaced_values();
    };
    if (moves) {
        const OneRowMove move(core, *at, hooks);
        build_new_values();
        new_tables.keep();
        move.transfer(to);
    } else {
        build_new_values();
    }

    for (std::size_t i = 0; i < values.size(); ++i) {
        const Component& attached = component(i);
        const bool had_value =
            attached.is_toggled ? to.has(attached, row) : from.has(attached, row);
        storage.admit(to, attached, row);
        if (std::byte* const place = storage.write({to.id(), row}, attached); had_value) {
            attached.replace(place, values[i].source);
        }
    }
    hooks.run_on_add();
}

void detach_one(Core& core, Entity entity, const Shape& shape, Receiver receiver) {
    Storage& storage = writable_storage(core);
    const Registry& registry = *core.registry;
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        static_cast<void>(registry.mask_of(shape.types)); // They must be registered.
        return;
    }
    Table& from = storage.tables[at->table];
    const Row row = at->row;
    Tables::Additions new_tables(storage.tables);
    Table& to = follow_edge(core, new_tables, &from, TableEdges::Change::lose, shape);
    const auto has = [&](const ComponentType* type) {
        return from.has(core.component(*type), row);
    };
    if (&to == &from && std::ranges::none_of(shape.types, has)) {
        return;
    }
    if (from.is_read_only()) {
        refuse_read_only(core.component(*shape.types[0]));
    }
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) [[unlikely]] {
        hooks.lose(entity, registry.mask_of(shape.types) & from.mask_at(row));
    }
    const auto take_values = [&] {
        if (receiver.take != nullptr) {
            receiver.take(receiver.place, from.place(core.component(*shape.types[0]), row));
        }
        from.dismiss(registry, shape.types, row);
    };
    if (&to == &from) {
        hooks.reserve();
        const Table::RowRoom room(from, row);
        if (hooks.has_losses()) {
            hooks.run_on_remove();
        }
        take_values();
    } else {
        to.reserve_more(1, core.parallel_copy());
        const Table::RowRoom room(to, to.end());
        room.reserve_like(from, row);
        const OneRowMove move(core, *at, hooks);
        new_tables.keep();
        move.run_on_remove();
        take_values();
        move.transfer(to);
    }
    hooks.run_on_add();
}

void link_one(Core& core, const Component& relation, LinkPair link, std::byte* value,
              LinkOrder order) {
    LinkTable& table = writable_storage(core).links[relation.id];
    try {
        table.reserve(link);
        table.make_room();
    } catch (...) {
        table.cancel();
        throw;
    }
    if (order == LinkOrder::newest) {
        table.unlink(link);
    }
    table.link(link, value);
}

void unlink_one(Core& core, const Component& relation, LinkPair link) noexcept {
    writable_storage(core).links[relation.id].unlink(link);
}

} // namespace weft::detail
