// The changes of a transaction that take whole tables: permuting, replacing and trimming.

#include "change/transaction.hpp"
#include "world/core.hpp"

#include <cstring>

namespace weft::detail {

void Transaction::permute(const Table& table, Buffer<std::uint32_t> order) {
    std::size_t bytes = std::max(scratch_.bytes(), table.size() * sizeof(Entity));
    std::size_t alignment = std::max(scratch_.alignment(), cache_line);
    for (const Column& column : table.columns()) {
        bytes = std::max(bytes, table.size() * column.component->size);
        alignment = std::max(alignment, column.component->alignment);
    }
    if (bytes > scratch_.bytes() || alignment > scratch_.alignment()) {
        scratch_ = Allocation(*std::pmr::new_delete_resource(), bytes, alignment);
    }
    permutations_.push_back({&writable(table), std::move(order), table.change_ticks()});
}

void Transaction::apply_permutation(const Permutation& permutation) const noexcept {
    Table& table = *permutation.table;
    const std::span<const std::uint32_t> order = permutation.order;
    const Workers& workers = core_->workers;
    std::byte* const scratch = scratch_.data();
    const auto permute_bytes = [&](std::byte* data, std::size_t size) {
        workers.for_each_row_nothrow(order.size(), size + cache_line, [&](std::size_t i) {
            std::memcpy(scratch + i * size, data + order[i] * size, size);
        });
        workers.copy(data, scratch, order.size() * size);
    };

    permute_bytes(bytes_of(*table.entities()), sizeof(Entity));
    workers.for_each_row_nothrow(order.size(), cache_line, [&](std::size_t i) {
        storage_->entities.place(table.entities()[i], {table.id(), static_cast<Row>(i)});
    });
    for (const auto& [component, data] : table.columns()) {
        if (component->is_trivial()) {
            permute_bytes(data, component->size);
            continue;
        }
        for (std::size_t i = 0; i < order.size(); ++i) {
            component->relocate(scratch + i * component->size, data + order[i] * component->size);
        }
        component->relocate(data, scratch, order.size());
    }
    for (std::size_t i = 0; !permutation.old_ticks.empty() && i < order.size(); ++i) {
        table.change_ticks().inherit(static_cast<Row>(i), permutation.old_ticks, Row{order[i]});
    }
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

void Transaction::replace_all(const StorageCopy& copy, const Survivors& survive) {
    copy_ = &copy;
    for (const StorageCopy::TableCopy& saved : copy.tables) {
        Table& table = *cleared_.emplace_back(&new_tables_.table_for(saved.mask));
        reserve_rows(table, saved.handles.size());
        table.change_ticks().reserve_like(saved.change_ticks);
        copies_.add_all(table.entities(), saved.handles);
        for (std::size_t i = 0; i < saved.columns.size(); ++i) {
            copies_.add_all(table.columns()[i].data, saved.columns[i]);
        }
        for (const StorageCopy::ToggledCopy& toggled : saved.toggled) {
            toggles_->attach(table, (*core_->registry)[toggled.id], toggled.members);
        }
    }
    const auto [entries, free] = storage_->entities.reserve_like(copy.slots);
    copies_.add_all(entries, copy.slots.entries);
    copies_.add_all(free, copy.slots.free);
    if (!core_->registry->local().empty()) {
        hooks_.confine_local_hooks();
        local_values_.emplace(*storage_, cleared_, survive, *toggles_, hooks_);
    }
}

void Transaction::replace_all(Storage& contents) {
    other_storage_ = &contents;
    storage_->entity_ticks.reserve(contents.entities.slots().entries.capacity());
    if (!core_->registry->local().empty()) {
        hooks_.confine_local_hooks();
        local_values_.emplace(*storage_, cleared_, Survivors(), *toggles_, hooks_);
    }
}

void Transaction::apply_replacement() noexcept {
    if (other_forest_) {
        storage_->forest = std::move(*other_forest_);
        core_->level_cache.clear();
    }
    for (std::size_t i = 0; i < other_relations_.size(); ++i) {
        storage_->relations[i] = std::move(other_relations_[i]);
        core_->references.note_link_values(storage_->relations[i]);
    }
    if (copy_ == nullptr && other_storage_ == nullptr) {
        std::ranges::for_each(cleared_, &Table::clear);
        return;
    }

    core_->sets->end_all(SetState::Fate::expired);
    if (local_values_) {
        local_values_->set_aside();
    }
    if (copy_ != nullptr) {
        storage_->tables.empty_and_keep(cleared_);
        storage_->entities.resize_like(copy_->slots);
        copies_.run(core_->workers);
        storage_->set_clock(copy_->clock);
    } else {
        storage_->tables.clear();
        storage_->tables.swap(other_storage_->tables);
        storage_->entities.adopt(other_storage_->entities.adopt({}));
        storage_->set_clock(storage_->now());
    }
    storage_->entity_ticks.assign(copy_ != nullptr ? &copy_->entity_ticks : nullptr,
                                  storage_->now());
    for (Table* table : storage_->tables.all()) {
        const auto* const saved = copy_ != nullptr ? &copy_->tables[index(table->id())] : nullptr;
        table->set_size(saved != nullptr ? saved->handles.size() : table->size());
        if (saved != nullptr && copy_->records_writes == core_->registry->records_writes()) {
            table->change_ticks().assign(saved->change_ticks);
        } else {
            storage_->mark_written(*table, Row{}, table->size());
        }
        for (const ToggledColumn* column : table->toggled().all()) {
            column->for_each_page(
                [&](const Page& page) { storage_->mark_written(page, Row{}, 0); });
        }
    }
}

/// Once the pages have their members.
void Transaction::apply_toggled_copies() const noexcept {
    if (copy_ == nullptr) {
        return;
    }
    const bool has_ticks = copy_->records_writes == core_->registry->records_writes();
    for (Table* table : storage_->tables.all()) {
        for (const StorageCopy::ToggledCopy& saved : copy_->tables[index(table->id())].toggled) {
            const ToggledColumn& column = *table->toggled().find(saved.id);
            auto tick = saved.change_ticks.begin();
            column.for_each_page(
                [&](const Page& page) { page.touch(has_ticks ? *tick++ : storage_->now()); });
            if (const std::byte* from = saved.values.data(); !saved.values.empty()) {
                column.for_each_run([&](std::byte* to, std::size_t count) {
                    copy_small(to, from, count * column.component().size);
                    from += count * column.component().size;
                });
            }
        }
    }
}

void Transaction::reserve(Core& core, const ComponentMask& mask, std::size_t count) {
    core.storage_.entities.reserve_slots(count);
    core.storage_.tables.reserve(mask, count, core.parallel_copy());
}

void Transaction::trim(Core& core) {
    core.storage_.tables.trim(core.parallel_copy());
    core.table_memory_.pages.release_spares();
    core.storage_.entities.trim();
    core.storage_.entity_ticks.trim(
        core.storage_.entity_ticks.empty() ? 0 : core.storage_.slots_in_use());
    core.storage_.forest.shrink();
    std::ranges::for_each(core.storage_.relations, &LinkTable::trim);
    core.level_cache.clear();
    core.provisional_map.shrink();
    core.queue->shrink();
    core.pool->release_spares();
}

void Transaction::destroy_all(Core& core) noexcept {
    try {
        HookQueue hooks(core.observers, *core.pool);
        for (const Table* table : core.storage().tables.all()) {
            for (Row row{}; core.observers.has_on_remove() && row < table->end(); row = row + 1) {
                hooks.lose(table->entity(row), table->mask_at(row));
            }
        }
        if (hooks.has_losses()) {
            hooks.run_on_remove();
        }
    } catch (const std::bad_alloc&) { // A destructor has nobody to tell.
    }
    core.sets->end_all(SetState::Fate::orphaned);
    for (LinkTable& table : core.storage_.relations) {
        table = LinkTable(table.type());
    }
    core.storage_.tables.clear();
}

} // namespace weft::detail
