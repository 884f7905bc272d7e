#include "change/replacement.hpp"

#include "change/write_key.hpp"

namespace weft::detail {

StorageReplacement::StorageReplacement(Core& core)
    : core_(&core), storage_(&writable_storage(core)), room_(core),
      hooks_(core.observers, *core.pool) {}

void StorageReplacement::take_rows(const StorageCopy& copy, const Survivors& survive) {
    copy_ = &copy;
    for (const StorageCopy::TableCopy& saved : copy.tables) {
        Table& table = *tables_.emplace_back(&room_.table_for(saved.mask));
        room_.reserve_rows(table, saved.handles.size());
        table.change_ticks().reserve_like(saved.change_ticks);
        copies_.add_all(table.entities(), saved.handles);
        for (std::size_t i = 0; i < saved.columns.size(); ++i) {
            copies_.add_all(table.columns()[i].data, saved.columns[i]);
        }
        for (const StorageCopy::ToggledCopy& toggled : saved.toggled) {
            room_.toggles->attach(table, (*core_->registry)[toggled.id], toggled.members);
        }
    }
    const auto [entries, free] = storage_->entities.reserve_like(copy.slots);
    copies_.add_all(entries, copy.slots.entries);
    copies_.add_all(free, copy.slots.free);
    keep_local_values(survive);
}

void StorageReplacement::take_rows(Storage& contents) {
    contents_ = &contents;
    storage_->writes.entity_ticks.reserve(contents.entities.slots().entries.capacity());
    keep_local_values(Survivors());
}

void StorageReplacement::keep_local_values(const Survivors& survive) {
    if (!core_->registry->local().empty()) {
        hooks_.confine_local_hooks();
        local_values_.emplace(*storage_, tables_, survive, *room_.toggles, hooks_);
    }
}

void StorageReplacement::prepare() {
    storage_->reserve_entity_ticks();
    hooks_.reserve();
}

void StorageReplacement::apply(FunctionRef<void()> after_hooks) noexcept {
    room_.keep();
    if (hooks_.has_losses()) {
        hooks_.run_on_remove();
    }
    after_hooks();

    std::ranges::move(links_, storage_->links.all().begin());
    core_->sets->end_all(WriteKey{}, SetState::Fate::expired);
    if (local_values_) {
        local_values_->set_aside();
    }
    if (copy_ != nullptr) {
        apply_copy();
    } else {
        apply_contents();
    }
    storage_->links.border().note_ghosts();
}

void StorageReplacement::apply_copy() noexcept {
    storage_->tables.empty_and_keep(tables_);
    storage_->entities.resize_like(copy_->slots);
    copies_.run(core_->workers);
    storage_->writes.set_clock(copy_->clock);
    storage_->writes.entity_ticks.assign(&copy_->entity_ticks, storage_->writes.now());

    // A snapshot of another world may have the ticks of other components.
    const bool has_ticks = copy_->records_writes == core_->registry->records_writes();
    for (Table* table : tables_) {
        const StorageCopy::TableCopy& saved = copy_->tables[index(table->id())];
        table->set_size(saved.handles.size());
        if (has_ticks) {
            table->change_ticks().assign(saved.change_ticks);
        } else {
            storage_->write_all(*table);
        }
    }
    if (room_.toggles) {
        room_.toggles->apply();
        apply_toggled_copies(has_ticks);
    }
}

/// Once the pages have their members.
void StorageReplacement::apply_toggled_copies(bool has_ticks) const noexcept {
    for (Table* table : tables_) {
        for (const StorageCopy::ToggledCopy& saved : copy_->tables[index(table->id())].toggled) {
            const ToggledColumn& column = *table->toggled().find(saved.id);
            auto tick = saved.change_ticks.begin();
            column.for_each_page([&](const Page& page) {
                page.touch(has_ticks ? *tick++ : storage_->writes.now());
            });
            if (const std::byte* from = saved.values.data(); !saved.values.empty()) {
                column.for_each_run([&](std::byte* to, std::size_t count) {
                    copy_small(to, from, count * column.component().size);
                    from += count * column.component().size;
                });
            }
        }
    }
}

void StorageReplacement::apply_contents() const noexcept {
    storage_->tables.clear();
    storage_->tables.swap(contents_->tables);
    storage_->entities.adopt(contents_->entities.adopt({}));
    storage_->writes.set_clock(storage_->writes.now());
    storage_->writes.entity_ticks.assign(nullptr, storage_->writes.now());
    for (const Table* table : storage_->tables.all()) {
        storage_->write_all(*table);
        for (const ToggledColumn* column : table->toggled().all()) {
            column->for_each_page([&](const Page& page) { page.touch(storage_->writes.now()); });
        }
    }
}

} // namespace weft::detail
