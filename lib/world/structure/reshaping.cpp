#include "world/structure/reshaping.hpp"

#include "world/core.hpp"
#include "world/observers.hpp"
#include "world/structure/eviction.hpp"
#include "world/structure/transfers.hpp"

namespace weft::detail {

namespace {

ComponentMask only(const Component& component) {
    ComponentMask mask;
    mask.add(component.id);
    return mask;
}

void refuse_ghosts(const Core& core, const Table& table, const Component& component) {
    if (core.registry->marks_ghost(table.mask())) {
        throw Error("weft: cannot attach or detach " + component.name +
                    " on a ghost, which is read-only; send its owner a message");
    }
}

/// Moves one entity to the end of another table, which has room.
void move_entity(EntityIndex& entities, Table& to, Table& from, Row row) noexcept {
    const RowMove move{.to = to.end(), .from = row};
    move_trivial(to, from, entities, {&move, 1});
    move_rest(to, from, {&move, 1});
    to.set_size(to.size() + 1);
    fill_hole(from, entities, row);
}

/// Moves the members of a set to the tables that have a component, or to those that lack it. No
/// table both gives and takes rows, so it is known in advance where each member will be.
class SetMove {
public:
    /// Does all that can fail, and changes nothing that shows.
    SetMove(Core& core, SetState& set, const Component& component, bool gains, HookQueue& hooks)
        : core_(&core), set_(&set), growth_(core.storage.tables) {
        const ComponentMask changed = only(component);
        RowSetBuilder leavers;
        RowSetBuilder after;
        set.rows().for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
            const Table& from = core.storage.tables[id];
            refuse_ghosts(core, from, component);
            if (from.mask().has(component.id) == gains) {
                return after.add(blocks);
            }
            Table& to = growth_.table_for(gains ? from.mask() | changed : from.mask() - changed);
            const Row first = transfers_.add(to, from, blocks, growth_);
            after.add_range({to.id(), first}, growth_.size_of(to) - index(first));
            leavers.add(blocks);
            gains ? hooks.gain(blocks, changed) : hooks.lose(blocks, changed);
        });
        leavers_ = std::move(leavers).finish();
        after_ = std::move(after).finish();
        eviction_.emplace(core, leavers_, nobody_, growth_);
        growth_.reserve(core.parallel_copy());
        hooks.reserve();
        if (!leavers_.empty()) {
            core.sets->prepare_for_moves(leavers_, &set);
        }
    }

    void apply() noexcept {
        growth_.keep();
        transfers_.apply(*core_);
        eviction_->apply();
        core_->sets->relocate(*set_, std::move(after_));
    }

private:
    Core* core_;
    SetState* set_;
    Growth growth_;
    Transfers transfers_;
    RowSet leavers_;
    RowSet nobody_;
    RowSet after_;
    std::optional<Eviction> eviction_;
};

/// Copies of a value that is not trivial, made beforehand because copying can throw.
class Copies {
public:
    Copies(const Component& component, Value value, std::size_t count)
        : memory_(*std::pmr::new_delete_resource(), count * component.size, component.alignment),
          column_{&component, memory_.data()} {
        try {
            for (; index(end_) < count; end_ = end_ + 1) {
                value.construct(column_.at(end_), value.source);
            }
        } catch (...) {
            drop_rest();
            throw;
        }
    }
    Copies(const Copies&) = delete;
    Copies& operator=(const Copies&) = delete;
    ~Copies() { drop_rest(); }

    void move_next_to(std::byte* place) noexcept {
        column_.component->relocate(place, column_.at(std::exchange(next_, next_ + 1)));
    }

private:
    void drop_rest() noexcept {
        column_.component->drop(column_.at(next_), index(end_) - index(next_));
    }

    Allocation memory_;
    Column column_;
    Row next_{};
    Row end_{};
};

/// Calls `visit` with the address of each member's value, if its table has the component.
template <class Visit>
void for_each_value(const Tables& tables, const RowBlock& block, const Component& component,
                    Visit visit) {
    const Column column = tables[block.first.table].column(component);
    if (RowIndices picks; column.data != nullptr) {
        for (const std::size_t offset : block.list(picks)) {
            visit(column.at(block.first.row + offset));
        }
    }
}

} // namespace

void attach_to_entity(Core& core, Entity entity, const Component& component, Value value) {
    Storage& storage = core.storage;
    const Location* const at = storage.entities.find(entity);
    if (at == nullptr) {
        throw Error("weft: cannot attach " + component.name + " to " + name_of(entity) +
                    ": it is dead");
    }
    Table& from = storage.tables[at->table];
    refuse_ghosts(core, from, component);
    HookQueue hooks(core);
    if (from.mask().has(component.id)) {
        component.replace(from.column(component).at(at->row), value.source);
    } else {
        Tables::Transaction new_tables(storage.tables);
        Table& to = new_tables.table_for(from.mask() | only(component));
        to.reserve_more(1, core.parallel_copy());
        hooks.gain(entity, only(component));
        core.sets->prepare_for_moves(from.id());
        if (!component.is_tag()) {
            value.construct(to.column(component).at(to.end()), value.source);
        }
        new_tables.keep();
        move_entity(storage.entities, to, from, at->row);
    }
    storage.touch(*at, component);
    hooks.run_on_add();
}

void detach_from_entity(Core& core, Entity entity, const Component& component, Receiver receiver) {
    Storage& storage = core.storage;
    std::byte* const value = storage.find(entity, component);
    if (value == nullptr) {
        return;
    }
    const Location at = *storage.entities.find(entity);
    Table& from = storage.tables[at.table];
    refuse_ghosts(core, from, component);
    Tables::Transaction new_tables(storage.tables);
    Table& to = new_tables.table_for(from.mask() - only(component));
    to.reserve_more(1, core.parallel_copy());
    HookQueue hooks(core);
    hooks.lose(entity, only(component));
    hooks.reserve();
    core.sets->prepare_for_moves(from.id());

    new_tables.keep();
    hooks.run_on_remove(nullptr);
    if (receiver.take != nullptr) {
        receiver.take(receiver.place, value);
    }
    move_entity(storage.entities, to, from, at.row);
    hooks.run_on_add();
}

void attach_to_set(Core& core, SetState& set, const Component& component, Value value) {
    const Tables& tables = core.storage.tables;
    const RowSet& rows = set.rows();
    HookQueue hooks(core);
    SetMove move(core, set, component, true, hooks);
    if (component.is_trivial()) {
        move.apply();
        const std::span<const RowBlock> blocks = rows.blocks();
        core.workers.parallel_for_nothrow(
            component.is_tag() ? 0 : blocks.size(), rows.size() * component.size,
            [&](std::size_t i) {
                for_each_value(tables, blocks[i], component,
                               [&](std::byte* to) { component.relocate(to, value.source); });
            });
    } else {
        Copies copies(component, value, rows.size());
        for (const RowBlock& block : rows.blocks()) {
            for_each_value(tables, block, component, [&](std::byte* old) { component.drop(old); });
        }
        move.apply();
        for (const RowBlock& block : rows.blocks()) {
            for_each_value(tables, block, component,
                           [&](std::byte* to) { copies.move_next_to(to); });
        }
    }
    for (const RowBlock& block : rows.blocks()) {
        core.storage.touch(block.first, component);
    }
    hooks.run_on_add();
}

void detach_from_set(Core& core, SetState& set, const Component& component) {
    HookQueue hooks(core);
    SetMove move(core, set, component, false, hooks);
    hooks.run_on_remove(&set);
    move.apply();
    hooks.run_on_add();
}

} // namespace weft::detail
