// The short path of a transaction. Each call has the result that a set of one would give.
//
// Each is compiled twice, so that a world without toggled components never asks about them.

#include "change/transaction.hpp"
#include "world/core.hpp"

namespace weft::detail {

namespace {

/// Makes the pages that a row needs for the toggled components of a shape.
void reserve_pages(const Core& core, Table& table, Row row, const Shape& shape) {
    for (const ComponentType* type : shape.types) {
        if (const Component& component = core.component(*type); component.is_toggled) {
            table.toggled_column(component).reserve(row);
        }
    }
}

} // namespace

/// At the end of a scope, frees the pages at a row that were made in vain, or have been emptied.
template <>
class Transaction::PageRelease<true> : NonCopyable {
public:
    PageRelease(ToggledColumns& columns, Row row) : columns_(&columns), row_(row) {}
    ~PageRelease() { columns_->release_empty_pages(row_); }

private:
    ToggledColumns* columns_;
    Row row_;
};

template <>
class Transaction::PageRelease<false> {
public:
    PageRelease(ToggledColumns& /*columns*/, Row /*row*/) {}
};

/// Takes one row out of its table. The last row of that table fills the gap.
template <bool Toggles>
class Transaction::OneRowMove {
public:
    /// The last step that can fail, once the row has its pages in the table that it goes to.
    OneRowMove(Core& core, Location from, HookQueue& hooks)
        : core_(&core), table_(&core.storage_.tables[from.table]), row_(from.row), hooks_(&hooks),
          at_gap_(table_->toggled(), row_), at_end_(table_->toggled(), last_row()) {
        hooks.reserve();
        if constexpr (Toggles) {
            table_->reserve_pages_for(*table_, {.to = row_, .from = last_row()});
        }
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
        move_row(to, {.to = to.end(), .from = row_});
        to.set_size(to.size() + 1);
        swap_remove();
    }

    /// The row must be raw memory by now.
    void swap_remove() const noexcept {
        table_->set_size(table_->size() - 1);
        if (row_ != table_->end()) {
            move_row(*table_, {.to = row_, .from = table_->end()});
        }
    }

private:
    struct Blocks {
        operator std::span<const RowBlock>() const { return {blocks.data(), count}; }

        std::array<RowBlock, 2> blocks;
        std::size_t count;
    };

    void move_row(Table& to, RowMove move) const noexcept {
        core_->storage_.move_row(to, *table_, move);
        if constexpr (Toggles) {
            table_->toggled().move_row(to.toggled(), move);
        }
    }

    [[nodiscard]] Row last_row() const { return static_cast<Row>(table_->size() - 1); }

    [[nodiscard]] Blocks moving() const {
        const Location last{table_->id(), last_row()};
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
    PageRelease<Toggles> at_gap_;
    PageRelease<Toggles> at_end_;
};

template <bool Toggles>
Entity Transaction::create_one(Core& core, const Shape& shape, std::span<const Value> values) {
    Storage& storage = core.storage_;
    const Registry& registry = *core.registry;
    Tables::Additions new_tables(storage.tables);
    Table& table = core.edges_.follow(new_tables, nullptr, TableEdges::Change::gain, shape);
    const EntityIndex::Reservation slot(storage.entities, 1);
    storage.reserve_entity_ticks();
    const Entity entity = storage.entities.next_handle();
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) {
        hooks.gain(entity, registry.mask_of(shape.types));
    }
    table.reserve_more(1, core.parallel_copy());
    const Row row = table.end();
    const PageRelease<Toggles> release(table.toggled(), row);
    if constexpr (Toggles) {
        reserve_pages(core, table, row, shape);
    }
    construct_row(registry, shape, values,
                  [&](std::size_t i) { return table.place(core.component(*shape.types[i]), row); });

    new_tables.keep();
    append_one(storage, table);
    for (const ComponentType* type : shape.types.first(Toggles ? shape.types.size() : 0)) {
        if (Page* const page = table.toggled().page(registry.id_of(*type), row)) {
            page->insert(row);
            storage.mark_written(*page, row, 1);
        }
    }
    hooks.run_on_add();
    return entity;
}

NewRow Transaction::try_create_raw(Core& core, const Shape& shape, std::byte** columns) noexcept {
    Storage& storage = core.storage_;
    const TableEdges::Edge* const edge = core.edges_.find_for_new(storage.tables, shape);
    if (edge == nullptr || edge->to->size() == edge->to->capacity() ||
        !storage.entities.has_room_for_one() || !storage.entity_ticks.empty()) {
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

template <bool Toggles>
bool Transaction::destroy_one(Core& core, Entity entity) {
    Storage& storage = core.storage_;
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        return false;
    }
    Table& table = storage.tables[at->table];
    storage.entities.reserve_frees(1);
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) {
        hooks.lose(entity, table.mask_at(at->row));
    }
    const OneRowMove<Toggles> move(core, *at, hooks);

    move.run_on_remove();
    if (storage.has_links()) {
        storage.unlink_all(entity);
    }
    if (!table.is_trivial()) {
        table.drop_values(at->row);
    }
    if constexpr (Toggles) {
        table.toggled().erase_row(at->row);
    }
    storage.entities.free_one(entity);
    move.swap_remove();
    hooks.run_on_add();
    return true;
}

template <bool Toggles>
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
    Table& from = storage.tables[at->table];
    if (from.is_read_only()) {
        refuse_read_only(component(0));
    }
    Tables::Additions new_tables(storage.tables);
    Table& to = core.edges_.follow(new_tables, &from, TableEdges::Change::gain, shape);
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) {
        hooks.gain(entity, core.registry->mask_of(shape.types) - from.mask_at(at->row));
        hooks.replace(entity, core.registry->mask_of(shape.types) & from.mask_at(at->row));
    }
    const bool moves = &to != &from;
    const Row row = moves ? to.end() : at->row;
    to.reserve_more(moves ? 1 : 0, core.parallel_copy());
    const PageRelease<Toggles> release(to.toggled(), row);
    if constexpr (Toggles) {
        reserve_pages(core, to, row, shape);
        to.reserve_pages_for(from, {.to = row, .from = at->row});
    }
    const auto build_new_values = [&] {
        construct_row(*core.registry, shape, values, [&](std::size_t i) {
            const Component& attached = component(i);
            if constexpr (Toggles) {
                return from.has(attached, at->row) ? nullptr : to.place(attached, row);
            }
            return from.mask().has(attached.id) ? nullptr : to.column(attached).at(row);
        });
    };
    if (moves) {
        const OneRowMove<Toggles> move(core, *at, hooks);
        build_new_values();
        hooks.save_replaced_values();
        new_tables.keep();
        move.transfer(to);
    } else {
        build_new_values();
        hooks.save_replaced_values();
    }

    for (std::size_t i = 0; i < values.size(); ++i) {
        const Component& attached = component(i);
        const bool had = Toggles && attached.is_toggled
                             ? !to.toggled().page(attached.id, row)->insert(row)
                             : from.mask().has(attached.id);
        if (had) {
            attached.replace(to.place(attached, row), values[i].source);
        }
        storage.mark_written(to, attached, row, 1);
    }
    hooks.run_on_add();
}

template <bool Toggles>
void Transaction::detach_one(Core& core, Entity entity, const Shape& shape, Receiver receiver) {
    Storage& storage = core.storage_;
    const Registry& registry = *core.registry;
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        static_cast<void>(registry.mask_of(shape.types)); // They must be registered.
        return;
    }
    Table& from = storage.tables[at->table];
    const Row row = at->row;
    Tables::Additions new_tables(storage.tables);
    Table& to = core.edges_.follow(new_tables, &from, TableEdges::Change::lose, shape);
    const auto has = [&](const ComponentType* type) {
        return from.has(core.component(*type), row);
    };
    if (&to == &from && (!Toggles || std::ranges::none_of(shape.types, has))) {
        return;
    }
    if (from.is_read_only()) {
        refuse_read_only(core.component(*shape.types[0]));
    }
    HookQueue hooks(core.observers, *core.pool);
    if (hooks.is_watched()) {
        hooks.lose(entity, registry.mask_of(shape.types) & from.mask_at(row));
    }
    const auto take_values = [&] {
        if (receiver.take != nullptr) {
            receiver.take(receiver.place, from.place(core.component(*shape.types[0]), row));
        }
        for (const ComponentType* type : shape.types.first(Toggles ? shape.types.size() : 0)) {
            if (Page* const page = from.toggled().page(registry.id_of(*type), row)) {
                page->erase(row);
            }
        }
    };
    if (&to == &from) {
        hooks.reserve();
        const PageRelease<Toggles> release(from.toggled(), row);
        if (hooks.has_losses()) {
            hooks.run_on_remove();
        }
        take_values();
    } else {
        to.reserve_more(1, core.parallel_copy());
        const PageRelease<Toggles> release(to.toggled(), to.end());
        if constexpr (Toggles) {
            to.reserve_pages_for(from, {.to = to.end(), .from = row});
        }
        const OneRowMove<Toggles> move(core, *at, hooks);
        new_tables.keep();
        move.run_on_remove();
        take_values();
        move.transfer(to);
    }
    hooks.run_on_add();
}

Entity Transaction::create_one(Core& core, const Shape& shape, std::span<const Value> values) {
    return core.registry->has_toggled() ? create_one<true>(core, shape, values)
                                        : create_one<false>(core, shape, values);
}

bool Transaction::destroy_one(Core& core, Entity entity) {
    return core.registry->has_toggled() ? destroy_one<true>(core, entity)
                                        : destroy_one<false>(core, entity);
}

void Transaction::attach_one(Core& core, Entity entity, const Shape& shape,
                             std::span<const Value> values) {
    return core.registry->has_toggled() ? attach_one<true>(core, entity, shape, values)
                                        : attach_one<false>(core, entity, shape, values);
}

void Transaction::detach_one(Core& core, Entity entity, const Shape& shape, Receiver receiver) {
    return core.registry->has_toggled() ? detach_one<true>(core, entity, shape, receiver)
                                        : detach_one<false>(core, entity, shape, receiver);
}

void Transaction::set_parent_one(Core& core, Entity child, Entity parent) {
    Forest& forest = core.storage_.forest;
    forest.reserve(child);
    forest.reserve(parent);
    forest.link(child, parent);
}

void Transaction::link_one(Core& core, const Component& relation, LinkPair link, std::byte* value) {
    LinkTable& table = core.storage_.relations[index(relation.id)];
    try {
        table.reserve(link);
        table.make_room();
    } catch (...) {
        table.cancel();
        throw;
    }
    core.references.note_link_value(table, table.link(link, value));
}

void Transaction::unlink_one(Core& core, const Component& relation, LinkPair link) noexcept {
    core.storage_.relations[index(relation.id)].unlink(link);
}

} // namespace weft::detail
