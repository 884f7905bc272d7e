// The short path of a transaction. Each call has the result that a set of one would give.

#include "world/core.hpp"
#include "world/transaction.hpp"

namespace weft::detail {

/// Takes one row out of its table. The last row of that table fills the gap.
class Transaction::OneRowMove {
public:
    /// The last step that can fail.
    OneRowMove(Core& core, Location from, HookQueue& hooks)
        : core_(&core), table_(&core.storage_.tables[from.table]), row_(from.row), hooks_(&hooks) {
        hooks.reserve();
        if (core.sets->size() > 0) {
            core.sets->prepare_for_moves(moving(), nullptr);
        }
    }

    void run_on_remove() const noexcept {
        if (hooks_->has_losses()) {
            core_->sets->run_before_moves(moving(), nullptr, [&] { hooks_->run_on_remove(); });
        }
    }

    /// To the end of a table that has room.
    void transfer(Table& to) const noexcept {
        core_->storage_.move_row(to, *table_, {.to = to.end(), .from = row_});
        to.set_size(to.size() + 1);
        swap_remove();
    }

    /// The row must be raw memory by now.
    void swap_remove() const noexcept {
        table_->set_size(table_->size() - 1);
        if (row_ != table_->end()) {
            core_->storage_.move_row(*table_, *table_, {.to = row_, .from = table_->end()});
        }
    }

private:
    struct Blocks {
        operator std::span<const RowBlock>() const { return {blocks.data(), count}; }

        std::array<RowBlock, 2> blocks;
        std::size_t count;
    };

    [[nodiscard]] Blocks moving() const {
        const Location last{table_->id(), static_cast<Row>(table_->size() - 1)};
        Blocks both{{RowBlock{RowBlock::start_for({last.table, row_})},
                     RowBlock{RowBlock::start_for(last)}},
                    2};
        both.count -= both.blocks[0].first == both.blocks[1].first ? 1U : 0U;
        both.blocks[0].add(row_);
        both.blocks[both.count - 1].add(last.row);
        return both;
    }

    Core* core_;
    Table* table_;
    Row row_;
    HookQueue* hooks_;
};

Entity Transaction::create_one(Core& core, const Shape& shape, std::span<const Value> values) {
    Storage& storage = core.storage_;
    const Registry& registry = *core.registry;
    Tables::Additions new_tables(storage.tables);
    Table& table = core.edges_.follow(new_tables, nullptr, TableEdges::Change::gain, shape);
    const EntityIndex::Reservation slot(storage.entities, 1);
    const Entity entity = storage.entities.next_handle();
    HookQueue hooks(core.observers, *core.pool);
    hooks.gain(entity, table.mask());
    table.reserve_more(1, core.parallel_copy());
    const Row row = table.end();
    construct_row(registry, shape, values, row,
                  [&](std::size_t i) { return table.data(registry.id_of(*shape.types[i])); });

    new_tables.keep();
    append_one(storage, table);
    hooks.run_on_add();
    return entity;
}

NewRow Transaction::try_create_raw(Core& core, const Shape& shape, std::byte** columns) noexcept {
    Storage& storage = core.storage_;
    const TableEdges::Edge* const edge = core.edges_.find_for_new(storage.tables, shape);
    if (edge == nullptr || edge->to->size() == edge->to->capacity() ||
        !storage.entities.has_room_for_one()) {
        return {};
    }
    Table& table = *edge->to;
    for (std::size_t i = 0; i < shape.types.size(); ++i) {
        columns[i] = table.data(edge->ids[i]);
    }
    const auto row = static_cast<std::uint32_t>(table.size());
    return {append_one(storage, table), row};
}

Entity Transaction::append_one(Storage& storage, Table& table) noexcept {
    const Row row = table.end();
    const Entity entity = storage.entities.allocate_one({table.id(), row});
    table.entities()[index(row)] = entity;
    table.set_size(table.size() + 1);
    storage.mark_written(table, row, 1);
    return entity;
}

bool Transaction::destroy_one(Core& core, Entity entity) {
    Storage& storage = core.storage_;
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        return false;
    }
    const Table& table = storage.tables[at->table];
    storage.entities.reserve_frees(1);
    HookQueue hooks(core.observers, *core.pool);
    hooks.lose(entity, table.mask());
    const OneRowMove move(core, *at, hooks);

    move.run_on_remove();
    if (storage.forest.in_use()) {
        storage.forest.forget(entity);
    }
    if (!table.is_trivial()) {
        table.drop_values(at->row);
    }
    storage.entities.free_one(entity);
    move.swap_remove();
    hooks.run_on_add();
    return true;
}

void Transaction::attach_one(Core& core, Entity entity, const Shape& shape,
                             std::span<const Value> values) {
    Storage& storage = core.storage_;
    const auto component = [&](std::size_t i) -> const Component& {
        return core.component(*shape.types[i]);
    };
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        throw Error("weft: cannot attach " +
                    core.registry->names(core.registry->mask_of(shape.types)) + " to " +
                    name_of(entity) + ": it is dead");
    }
    const Table& from = storage.tables[at->table];
    if (from.is_read_only()) {
        refuse_read_only(component(0));
    }
    Tables::Additions new_tables(storage.tables);
    Table& to = core.edges_.follow(new_tables, &from, TableEdges::Change::gain, shape);
    HookQueue hooks(core.observers, *core.pool);
    if (&to != &from) {
        to.reserve_more(1, core.parallel_copy());
        if (hooks.is_watched()) {
            hooks.gain(entity, to.mask() - from.mask());
        }
        const OneRowMove move(core, *at, hooks);
        construct_row(*core.registry, shape, values, to.end(), [&](std::size_t i) {
            const ComponentId id = component(i).id;
            return from.mask().has(id) ? nullptr : to.data(id);
        });
        new_tables.keep();
        move.transfer(to);
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Component& attached = component(i);
        if (from.mask().has(attached.id)) {
            attached.replace(to.column(attached).at(at->row), values[i].source);
        }
        storage.mark_written(to, attached, at->row, 1);
    }
    hooks.run_on_add();
}

void Transaction::detach_one(Core& core, Entity entity, const Shape& shape, Receiver receiver) {
    Storage& storage = core.storage_;
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        static_cast<void>(core.registry->mask_of(shape.types)); // They must be registered.
        return;
    }
    const Table& from = storage.tables[at->table];
    Tables::Additions new_tables(storage.tables);
    Table& to = core.edges_.follow(new_tables, &from, TableEdges::Change::lose, shape);
    if (&to == &from) {
        return;
    }
    if (from.is_read_only()) {
        refuse_read_only(core.component(*shape.types[0]));
    }
    to.reserve_more(1, core.parallel_copy());
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) {
        hooks.lose(entity, from.mask() - to.mask());
    }
    const OneRowMove move(core, *at, hooks);

    new_tables.keep();
    move.run_on_remove();
    if (receiver.take != nullptr) {
        receiver.take(receiver.place, from.column(core.component(*shape.types[0])).at(at->row));
    }
    move.transfer(to);
    hooks.run_on_add();
}

void Transaction::reserve_removals(Core& core, std::size_t count) {
    core.storage_.entities.reserve_frees(count);
}

void Transaction::link_one(Core& core, Entity child, Entity parent) {
    Forest& forest = core.storage_.forest;
    forest.reserve(child);
    forest.reserve(parent);
    forest.link(child, parent);
}

} // namespace weft::detail
