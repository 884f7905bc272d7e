#include "storage/table.hpp"

#include "platform/atomic_ref.hpp"

#include <atomic>

namespace weft::detail {

ChangeTicks::ChangeTicks(const Registry& registry, const ComponentMask& mask) {
    (mask & registry.records_writes()).for_each([&](ComponentId id) { ids_.push_back(id); });
}

/// One past the last if it is not here.
std::size_t ChangeTicks::column_of(ComponentId id) const {
    return static_cast<std::size_t>(std::find(ids_.begin(), ids_.end(), id) - ids_.begin());
}

void ChangeTicks::reserve_rows(std::size_t rows) {
    stretches_.resize(std::max(stretches_.size(), divide_up(rows, stretch_rows) * ids_.size()));
    ticks_.resize(std::max(ticks_.size(), divide_up(rows, block_rows) * ids_.size()));
}

void ChangeTicks::assign(const std::vector<Tick>& ticks) noexcept {
    std::fill(std::ranges::copy(ticks, ticks_.begin()).out, ticks_.end(), Tick{});
    std::ranges::fill(stretches_, Tick{});
    for (std::size_t at = 0; at < ticks.size(); ++at) {
        Tick& latest =
            stretches_[stretch_place(at % ids_.size(), Row{} + at / ids_.size() * block_rows)];
        latest = std::max(latest, ticks[at]);
    }
}

void ChangeTicks::touch(ComponentId id, Row first, std::size_t count, Tick now) const noexcept {
    const std::size_t column = column_of(id);
    if (column == ids_.size() || count == 0) {
        return;
    }
    for (std::size_t at = place(column, first); at <= place(column, first + (count - 1));
         at += ids_.size()) {
        // Pairs with nothing: a reader's claim orders it after the writers.
        as_atomic(ticks_[at]).store(now, std::memory_order_relaxed);
    }
    // A commit records with two ticks at once, so each only raises that of the stretch.
    for (std::size_t at = stretch_place(column, first);
         at <= stretch_place(column, first + (count - 1)); at += ids_.size()) {
        const auto latest = as_atomic(stretches_[at]);
        for (Tick seen = latest.load(); seen < now && !latest.compare_exchange_strong(seen, now);) {
        }
    }
}

void ChangeTicks::inherit(Row to, const ChangeTicks& source, Row from) noexcept {
    for (std::size_t column = 0; column < ids_.size(); ++column) {
        if (const std::size_t theirs = source.column_of(ids_[column]);
            theirs < source.ids_.size()) {
            const Tick inherited = source.ticks_[source.place(theirs, from)];
            for (Tick* tick :
                 {&ticks_[place(column, to)], &stretches_[stretch_place(column, to)]}) {
                *tick = std::max(*tick, inherited);
            }
        }
    }
}

Table::Table(const ComponentMask& mask, const Registry& registry, TableMemory& memory)
    : mask_(mask), columns_(make_columns(registry, mask)), change_ticks_(registry, mask),
      source_(&memory), is_read_only_(registry.has_hidden(mask)) {
    mask.for_each([&](ComponentId member) {
        row_bytes_ += registry[member].size;
        is_trivial_ &= registry[member].is_trivial();
    });
}

ToggledColumn& Table::add_toggled_column(const Component& component) {
    ToggledColumn& column =
        toggled_.add(component, owner_->type_count(), id_, capacity_, source_->pages);
    publish();
    return column;
}

void Table::set_owner(Tables& owner) noexcept {
    owner_ = &owner;
    directory_ = owner.columns_.by_id();
}

void Table::publish() const noexcept {
    if (owner_ != nullptr) {
        ++owner_->layout_version_;
        owner_->columns_.update(*this);
    }
}

void Table::reserve_pages(const Registry& registry, ComponentTypes types, Row row) {
    for (const ComponentType* type : types) {
        if (const Component& component = registry[registry.id_of(*type)]; component.is_toggled) {
            toggled_column(component).reserve(row);
        }
    }
}

void Table::reserve_pages_for(const Table& from, RowMove move) {
    for (const ToggledColumn* column : from.toggled().all()) {
        if (column->has(move.from)) {
            toggled_column(column->component()).reserve(move.to);
        }
    }
}

void Table::touch(const Component& component, Row first, std::size_t count,
                  Tick tick) const noexcept {
    if (!component.is_toggled) {
        return change_ticks_.touch(component.id, first, count, tick);
    }
    for (std::size_t row = index(first); row < index(first) + count;
         row = round_up(row + 1, block_rows)) {
        if (const Page* const page = toggled_.page(component.id, Row{} + row)) {
            page->touch(tick);
        }
    }
}

void Table::clear() noexcept {
    for (const Column& column : columns_) {
        column.component->drop(column.data, size_);
    }
    toggled_.clear();
    size_ = 0;
}

std::size_t Table::bytes() const {
    return sizeof(Table) + capacity_bytes(columns_) + change_ticks_.bytes() +
           toggled_.bytes(owner_ != nullptr ? owner_->type_count() : 0) + memory_.bytes();
}

std::shared_ptr<const void> Table::share_memory() const {
    if (heir_ == nullptr) {
        heir_ = std::make_unique<std::shared_ptr<Allocation>>(std::make_shared<Allocation>());
    }
    return *heir_;
}

void Table::release_memory() noexcept {
    if (heir_ != nullptr) {
        **heir_ = std::move(memory_);
        heir_.reset();
    }
}

void Table::give_back(std::size_t capacity) noexcept {
    if (capacity < capacity_) {
        try {
            reallocate(capacity, [](std::byte* to, const std::byte* from, std::size_t bytes) {
                std::memcpy(to, from, bytes);
            });
            toggled_.trim(capacity);
        } catch (...) { // The larger memory serves as well.
        }
    }
}

void Table::reallocate(std::size_t capacity, CopyBytes copy) {
    change_ticks_.reserve_rows(capacity);
    const ColumnLayout layout(columns_, capacity, capacity * sizeof(Entity));
    Allocation memory(*source_->rows, layout.bytes(), layout.alignment());
    toggled_.reserve_rows(capacity);
    layout.place(columns_, memory.data());
    if (size_ > 0) {
        copy(memory.data(), memory_.data(), size_ * sizeof(Entity));
        for (const auto& [component, values] : columns_) {
            std::byte* const old = data(component->id); // Until `publish`.
            if (component->is_trivial()) {
                copy(values, old, size_ * component->size);
            } else {
                component->relocate(values, old, size_);
            }
        }
    }
    release_memory();
    memory_ = std::move(memory);
    capacity_ = capacity;
    publish();
}

Tables::Tables(const Registry& registry, TableMemory& memory, Directory& directory)
    : registry_(&registry), memory_(&memory), columns_(registry, directory),
      by_component_(registry.size()) {}

std::span<const Table* const> Tables::candidates(const ComponentMask& with) const {
    const std::vector<Table*>* shortest = &all_;
    with.for_each(
        [&](ComponentId id) {
            if (by_component_[index(id)].size() < shortest->size()) {
                shortest = &by_component_[index(id)];
            }
        },
        type_count());
    return *shortest;
}

Table& Tables::find_or_add(const ComponentMask& mask) {
    if (const auto found = by_mask_.find(mask); found != by_mask_.end()) {
        return **found;
    }
    reserve_more(all_, 1);
    columns_.reserve(all_.size() + 1);
    mask.for_each([&](ComponentId id) { reserve_more(by_component_[index(id)], 1); });
    Table* const table = &find_or_reserve(mask);
    by_mask_.insert(reserved_.extract(reserved_.find(mask)));

    note_change();
    list(*table, static_cast<TableId>(all_.size()));
    all_.push_back(table);
    return *table;
}

Table& Tables::find_or_reserve(const ComponentMask& mask) {
    auto found = reserved_.find(mask);
    if (found == reserved_.end()) {
        found = reserved_.insert(std::make_unique<Table>(mask, *registry_, *memory_)).first;
    }
    return **found;
}

void Tables::reserve(const ComponentMask& mask, std::size_t more, CopyBytes copy) {
    const ComponentMask own = mask - registry_->toggled();
    const auto found = by_mask_.find(own);
    (found != by_mask_.end() ? **found : find_or_reserve(own)).reserve_more(more, copy);
}

// Table by table, so that it needs little memory just when there is little.
void Tables::trim(CopyBytes copy) {
    reserved_ = ByMask();
    for (Table* table : all_) {
        if (table->size() < table->capacity()) {
            table->reallocate(table->size(), copy);
        }
        table->toggled_.drop_unused();
        table->publish();
        table->toggled_.trim(table->size());
    }
}

void Tables::drop_last() noexcept {
    const ComponentMask mask = all_.back()->mask();
    note_change();
    all_.pop_back();
    mask.for_each([&](ComponentId id) { by_component_[index(id)].pop_back(); });
    by_mask_.erase(by_mask_.find(mask));
}

void Tables::empty_and_keep(std::span<Table* const> kept) noexcept {
    std::ranges::for_each(all_, &Table::clear);
    if (!std::ranges::equal(kept, all_)) {
        all_.assign(kept.begin(), kept.end());
        renumber();
    }
}

/// Destroys the tables that `all_` no longer lists. The other lists only get shorter.
void Tables::renumber() noexcept {
    for (const std::unique_ptr<Table>& table : by_mask_) {
        table->id_ = TableId::none;
    }
    note_change();
    std::ranges::for_each(by_component_, [](auto& list) { list.clear(); });
    for (std::size_t i = 0; i < all_.size(); ++i) {
        list(*all_[i], static_cast<TableId>(i));
    }
    std::erase_if(by_mask_, [](const auto& table) { return table->id() == TableId::none; });
}

void Tables::list(Table& table, TableId id) noexcept {
    table.id_ = id;
    table.set_owner(*this);
    table.toggled_.renumber(id);
    columns_.add(table);
    table.mask().for_each(
        [&](ComponentId member) { by_component_[index(member)].push_back(&table); });
}

void Tables::swap(Tables& other) noexcept {
    all_.swap(other.all_);
    columns_.swap(other.columns_);
    by_component_.swap(other.by_component_);
    by_mask_.swap(other.by_mask_);
    for (Tables* tables : {this, &other}) {
        tables->note_change();
        for (Table* table : tables->all_) {
            table->set_owner(*tables);
        }
    }
}

std::size_t Tables::bytes() const {
    std::size_t total = capacity_bytes(all_) + columns_.bytes() + capacity_bytes(by_component_) +
                        by_mask_.size() * tree_node_bytes;
    for (const std::vector<Table*>& list : by_component_) {
        total += capacity_bytes(list);
    }
    for (const Table* table : all_) {
        total += table->bytes();
    }
    for (const std::unique_ptr<Table>& table : reserved_) {
        total += table->bytes();
    }
    return total;
}

} // namespace weft::detail
