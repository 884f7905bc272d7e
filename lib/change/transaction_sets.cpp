// The changes of a transaction whose subject is one set: destroying its members, and attaching or
// detaching one component.

#include "change/transaction.hpp"
#include "change/write_key.hpp"

namespace weft::detail {

void Transaction::describe_set() {
    require_invariant(!std::exchange(is_about_set_, true) && appends_.empty() &&
                          leaving_blocks_.empty(),
                      "a call on a set is the whole of its transaction");
}

void Transaction::destroy(SetState& set) {
    describe_set();
    const RowSet& rows = set.rows();
    if (rows.empty()) {
        return;
    }
    subject_ = &set;
    leaving_ = dying_ = &rows;
    rows.for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        hooks_.lose_all(storage_->tables[id], blocks);
    });
}

void Transaction::detach(SetState& set, const Component& component) {
    reshape(set, component, false);
}

void Transaction::attach(SetState& set, const Component& component, Value value) {
    reshape(set, component, true);
    attached_.emplace(Attached{&set, &component, value, std::nullopt});
}

// No table both gives and takes rows, so it is known in advance where each member will be. Any new
// call on a set must keep that true.
void Transaction::reshape(SetState& set, const Component& component, bool gains) {
    describe_set();
    if (component.is_toggled) {
        return toggle(set.rows(), component, gains);
    }
    const ComponentMask changed = ComponentMask::of(component.id);
    RowSetBuilder leaving(*core_->pool);
    RowSetBuilder after(*core_->pool);
    set.rows().for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        const Table& from = storage_->tables[id];
        if (from.is_read_only()) {
            refuse_read_only(component);
        }
        if (from.mask().has(component.id) == gains) {
            if (gains) {
                announce_replacements(from, blocks, component);
            }
            return after.add(blocks);
        }
        const Table& to = table_for(gains ? from.mask() | changed : from.mask() - changed);
        const Row first = transfer(to, from, blocks);
        after.add_range({to.id(), first}, size_after_growth(to) - index(first));
        leaving.add(blocks);
        if (gains) {
            hooks_.gain(blocks, changed);
        } else {
            hooks_.lose(blocks, changed);
        }
    });
    own_leaving_ = std::move(leaving).finish();
    subject_after_ = std::move(after).finish();
    subject_ = own_leaving_.empty() ? nullptr : &set;
}

void Transaction::toggle(const RowSet& rows, const Component& component, bool gains) {
    const ComponentMask changed = ComponentMask::of(component.id);
    const bool is_watched = gains ? hooks_.wants_gains(changed) : hooks_.wants_losses(changed);
    rows.for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
        Table& table = storage_->tables[id];
        if (table.is_read_only()) {
            refuse_read_only(component);
        }
        if (is_watched) {
            storage_->for_each_entity(blocks, [&](Entity entity) {
                if (const bool has = storage_->directory.has(entity, component.id); gains && !has) {
                    hooks_.gain(entity, changed);
                } else if (!gains && has) {
                    hooks_.lose(entity, changed);
                }
            });
        }
        if (gains) {
            announce_replacements(table, blocks, component);
            room_.toggles->attach(table, component, blocks);
        } else {
            room_.toggles->detach(table, component, blocks);
        }
    });
}

void Transaction::announce_replacements(const Table& table, std::span<const RowBlock> blocks,
                                        const Component& component) {
    const ComponentMask replaced = ComponentMask::of(component.id);
    if (!hooks_.wants_replacements(replaced)) {
        return;
    }
    for (const RowBlock& block : blocks) {
        block.for_each([&](Row row) {
            if (table.has(component, row)) {
                hooks_.replace(table.entity(row), replaced);
            }
        });
    }
}

void Transaction::copy_attached() {
    auto& [set, component, value, copies] = *attached_;
    if (!component->is_trivial()) {
        copies.emplace(*component, set->rows().size())
            .build([&own = *attached_](std::byte* copy, std::size_t /*i*/) {
                own.component->build(copy, own.value);
            });
    }
}

/// Ends the lives of the values that the attached one replaces.
void Transaction::drop_replaced() const noexcept {
    const Component& component = *attached_->component;
    if (component.is_trivial()) {
        return;
    }
    for (const RowBlock& block : attached_->set->rows().blocks()) {
        storage_->tables[block.first.table].for_each_value(
            component, block, [&](std::byte* old) { component.drop(old); });
    }
}

/// Once the set has its new rows, in which the component is raw memory.
void Transaction::fill_attached() noexcept {
    const Component& component = *attached_->component;
    const RowSet& rows = attached_->set->rows();
    const std::span<const RowBlock> blocks = rows.blocks();
    if (std::optional<Values>& copies = attached_->copies) {
        for (const RowBlock& block : blocks) {
            storage_->write_each(block, component,
                                 [&](std::byte* to) { copies->move_next_to(to, 1); });
        }
    } else if (!component.is_tag() || component.records_writes) {
        std::byte* const source = attached_->value.source;
        core_->workers.parallel_for_nothrow(
            blocks.size(), rows.size() * component.size, [&](std::size_t i) {
                storage_->write_each(blocks[i], component,
                                     [&](std::byte* to) { component.relocate_one(to, source); });
            });
    }
}

} // namespace weft::detail
