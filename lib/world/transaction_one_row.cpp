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
        const RowMove move{.to = to.end(), .from = row_};
        core_->storage_.move_trivial(to, *table_, {&move, 1});
        move_rest(to, *table_, {&move, 1});
        to.set_size(to.size() + 1);
        swap_remove();
    }

    /// The row must be raw memory by now.
    void swap_remove() const noexcept {
        table_->set_size(table_->size() - 1);
        if (const RowMove move{.to = row_, .from = table_->end()}; move.to != move.from) {
            core_->storage_.move_trivial(*table_, *table_, {&move, 1});
            move_rest(*table_, *table_, {&move, 1});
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

Entity Transaction::create_one(Core& core, const ComponentMask& mask,
                               FunctionRef<void(const Table&)> build) {
    Storage& storage = core.storage_;
    Tables::Additions new_tables(storage.tables);
    Table& table = new_tables.table_for(mask);
    const EntityIndex::Reservation slot(storage.entities, 1);
    const HandleRange handles = storage.entities.next_handles(1);
    const Entity entity = handles[0];
    HookQueue hooks(core);
    hooks.gain(entity, mask);
    table.reserve_more(1, core.parallel_copy());
    build(table);

    new_tables.keep();
    storage.entities.begin_allocation(1);
    storage.name_rows({table.id(), table.end()}, 1, handles, 0);
    storage.entities.end_allocation(1);
    storage.mark_written(table, table.end(), 1);
    table.set_size(table.size() + 1);
    hooks.run_on_add();
    return entity;
}

bool Transaction::destroy_one(Core& core, Entity entity) {
    Storage& storage = core.storage_;
    const Location* const found = storage.entities.find(entity);
    if (found == nullptr) {
        return false;
    }
    const Location at = *found;
    storage.entities.reserve_frees(1);
    HookQueue hooks(core);
    hooks.lose(entity, storage.tables[at.table].mask());
    const OneRowMove move(core, at, hooks);

    move.run_on_remove();
    storage.forest.forget(entity);
    if (storage.entities.free_slot(entity, storage.entities.begin_frees(1)[0])) {
        storage.entities.retire_exhausted_slots();
    }
    storage.tables[at.table].drop_values(at.row);
    move.swap_remove();
    hooks.run_on_add();
    return true;
}

void Transaction::attach_one(Core& core, Entity entity, const Component& component, Value value) {
    Storage& storage = core.storage_;
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        throw Error("weft: cannot attach " + component.name + " to " + name_of(entity) +
                    ": it is dead");
    }
    const Table& from = storage.tables[at->table];
    if (from.is_read_only()) {
        refuse_read_only(component);
    }
    HookQueue hooks(core);
    if (from.mask().has(component.id)) {
        component.replace(from.column(component).at(at->row), value.source);
    } else {
        const ComponentMask gained = ComponentMask::of(component.id);
        Tables::Additions new_tables(storage.tables);
        Table& to = new_tables.table_for(from.mask() | gained);
        to.reserve_more(1, core.parallel_copy());
        hooks.gain(entity, gained);
        const OneRowMove move(core, *at, hooks);
        if (!component.is_tag()) {
            value.construct(to.column(component).at(to.end()), value.source);
        }
        new_tables.keep();
        move.transfer(to);
    }
    storage.mark_written(storage.tables[at->table], component, at->row, 1);
    hooks.run_on_add();
}

void Transaction::detach_one(Core& core, Entity entity, const Component& component,
                             Receiver receiver) {
    Storage& storage = core.storage_;
    std::byte* const value = storage.find(entity, component);
    if (value == nullptr) {
        return;
    }
    const Location at = *storage.entities.find(entity);
    if (storage.tables[at.table].is_read_only()) {
        refuse_read_only(component);
    }
    const ComponentMask lost = ComponentMask::of(component.id);
    Tables::Additions new_tables(storage.tables);
    Table& to = new_tables.table_for(storage.tables[at.table].mask() - lost);
    to.reserve_more(1, core.parallel_copy());
    HookQueue hooks(core);
    hooks.lose(entity, lost);
    const OneRowMove move(core, at, hooks);

    new_tables.keep();
    move.run_on_remove();
    if (receiver.take != nullptr) {
        receiver.take(receiver.place, value);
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
