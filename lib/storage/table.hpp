#pragma once

#include "storage/column_directory.hpp"
#include "storage/toggled_columns.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <unordered_set>
#include <vector>

namespace weft::detail {

/// For each component of a table that records writes, and each block of rows: a tick no earlier
/// than the last write to any row that is there now. So a row that moves takes its change tick
/// along. Each *stretch* of blocks has the latest of their ticks, so that a search can skip it.
class ChangeTicks {
public:
    static constexpr std::size_t stretch_rows = 32 * block_rows;

    ChangeTicks(const Registry& registry, const ComponentMask& mask);

    [[nodiscard]] bool empty() const { return ids_.empty(); }
    [[nodiscard]] std::span<const ComponentId> ids() const { return ids_; }
    [[nodiscard]] std::size_t bytes() const {
        return capacity_bytes(ticks_) + capacity_bytes(stretches_);
    }

    void reserve_rows(std::size_t rows);

    /// Does nothing unless it is among `ids`. Several threads may call it with one tick.
    void touch(ComponentId id, Row first, std::size_t count, Tick now) const noexcept;

    /// For a row that has moved here, from this table or another.
    void inherit(Row to, const ChangeTicks& source, Row from) noexcept;

    [[nodiscard]] Tick latest(ComponentId id, Row row) const {
        return ticks_[place(column_of(id), row)];
    }

    [[nodiscard]] Tick latest_in_stretch(ComponentId id, Row row) const {
        return stretches_[stretch_place(column_of(id), row)];
    }

    // For snapshots.
    [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }
    void reserve_like(const std::vector<Tick>& ticks) {
        reserve_rows(empty() ? 0 : divide_up(ticks.size(), ids_.size()) * block_rows);
    }
    void assign(const std::vector<Tick>& ticks) noexcept;

private:
    [[nodiscard]] std::size_t column_of(ComponentId id) const;
    [[nodiscard]] std::size_t place(std::size_t column, Row row) const {
        return index(row) / block_rows * ids_.size() + column;
    }

    [[nodiscard]] std::size_t stretch_place(std::size_t column, Row row) const {
        return index(row) / stretch_rows * ids_.size() + column;
    }

    std::vector<ComponentId> ids_;
    mutable std::vector<Tick> stretches_;
    mutable std::vector<Tick> ticks_; ///< A write to a value is no change of structure.
};

/// Copies bytes between arrays that do not overlap. Storage knows nothing of threads, so those who
/// do pass one in.
using CopyBytes = FunctionRef<void(std::byte* to, const std::byte* from, std::size_t bytes)>;

/// Where tables get their memory.
struct TableMemory {
    TableMemory(std::pmr::memory_resource& source, std::size_t spare_page_bytes)
        : rows(&source), pages(spare_page_bytes, source) {}

    std::pmr::memory_resource* rows;
    MemoryPool pages;
};

/// One component's values in one block of rows.
struct BlockValues {
    std::byte* values = nullptr;       ///< From the block's first row on. Null if no row has one.
    const RowBlock* members = nullptr; ///< The rows that have one. Null if that is all or none.
};

class Tables;

/// An archetype: the entities that have exactly one combination of components, apart from toggled
/// ones. It has a column of handles, and one for each component that is not a tag. Rows below
/// `size()` hold live values; the rest are raw.
class Table : NonCopyable {
public:
    Table(const ComponentMask& mask, const Registry& registry, TableMemory& memory);
    ~Table() {
        clear();
        release_memory();
    }

    [[nodiscard]] TableId id() const { return id_; }
    [[nodiscard]] const ComponentMask& mask() const { return mask_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t capacity() const { return capacity_; }
    [[nodiscard]] Row end() const { return static_cast<Row>(size_); }
    [[nodiscard]] std::size_t rows_in_block(Row first) const {
        return std::min(block_rows, size_ - index(first));
    }
    [[nodiscard]] std::size_t row_bytes() const { return row_bytes_; }
    [[nodiscard]] std::size_t bytes() const;

    /// Whether every column is trivial, so that no code of the user's runs when rows move.
    [[nodiscard]] bool is_trivial() const { return is_trivial_; }

    /// Whether it has the component that queries leave out by default.
    [[nodiscard]] bool is_read_only() const { return is_read_only_; }

    [[nodiscard]] Entity* entities() { return typed<Entity>(memory_.data()); }
    [[nodiscard]] const Entity* entities() const { return typed<Entity>(memory_.data()); }
    [[nodiscard]] const Entity& entity(Row row) const { return entities()[index(row)]; }
    /// The handles, as the column of a kernel.
    [[nodiscard]] std::byte* handle_bytes() const { return memory_.data(); }
    [[nodiscard]] std::span<const Column> columns() const { return columns_; }

    /// For a structural call. The memory that the columns have now is not freed while the result
    /// lives, even if they move elsewhere.
    [[nodiscard]] std::shared_ptr<const void> share_memory() const;

    /// For a table that is in storage order: where the values of a component start. That is null if
    /// the table lacks it, and one object for a tag.
    [[nodiscard]] std::byte* data(ComponentId id) const {
        return directory_[index(id)].values[index(id_)];
    }

    [[nodiscard]] Column column(const Component& component) const {
        return {&component, data(component.id)};
    }

    [[nodiscard]] ToggledColumns& toggled() { return toggled_; }
    [[nodiscard]] const ToggledColumns& toggled() const { return toggled_; }

    /// Finds it, or adds it with no members.
    ToggledColumn& toggled_column(const Component& component) {
        ToggledColumn* const found = toggled_.find(component.id);
        return found != nullptr ? *found : add_toggled_column(component);
    }
    // Operations on a row. They cover both kinds of column: the table's own, and the toggled ones.

    class RowRoom;

    [[nodiscard]] ComponentMask mask_at(Row row) const {
        return toggled_.empty() ? mask_ : mask_ | toggled_.mask_at(row);
    }
    [[nodiscard]] bool has(const Component& component, Row row) const {
        if (!component.is_toggled) {
            return mask_.has(component.id);
        }
        const ToggledColumn* const column = toggled_.find(component.id);
        return column != nullptr && column->has(row);
    }
    /// Whether the row has a value that may be replaced.
    [[nodiscard]] bool can_write(const Component& component, Row row) const {
        return !is_read_only_ && has(component, row);
    }
    /// Where the row's value is, or will be. It must have a column, or a page.
    [[nodiscard]] std::byte* place(const Component& component, Row row) const {
        return component.is_toggled ? toggled_.page(component.id, row)->at(row)
                                    : column(component).at(row);
    }

    /// The row's value, or null if it has none.
    [[nodiscard]] std::byte* find(const Component& component, Row row) const {
        return has(component, row) ? place(component, row) : nullptr;
    }
    /// For the block that starts at `first`.
    [[nodiscard]] BlockValues values_in_block(const Component& component, Row first) const {
        if (const Column own = column(component); own.data != nullptr) {
            return {own.at(first)};
        }
        const Page* const page = toggled_.page(component.id, first);
        if (page == nullptr || page->empty()) {
            return {};
        }
        const bool is_full = page->members().count >= rows_in_block(first);
        return {page->at(first), is_full ? nullptr : &page->members()};
    }
    /// Calls `visit(Row first, std::size_t count)` for each run of rows that have the component.
    /// The values of a run lie one after another.
    template <class Visit>
    void for_each_run(ComponentId id, Visit visit) const {
        if (const ToggledColumn* const column = toggled_.find(id)) {
            column->for_each_page([&](const Page& page) { page.members().for_each_run(visit); });
        } else if (mask_.has(id) && size_ > 0) {
            visit(Row{}, size_);
        }
    }

    /// The rows that have the component, in the block that starts at `first`.
    [[nodiscard]] RowBlock holders_in_block(ComponentId id, Row first) const {
        if (mask_.has(id)) {
            return RowBlock::up_to({id_, first}, end());
        }
        const Page* const page = toggled_.page(id, first);
        return page != nullptr ? page->members() : RowBlock{{id_, first}};
    }

    /// For a component that records writes: gives the blocks of these rows a change tick.
    void touch(const Component& component, Row first, std::size_t count, Tick tick) const noexcept;
    /// For such a component: whether the block's change tick is later than `since`.
    [[nodiscard]] bool is_written(ComponentId id, Row first, Tick since) const {
        if (mask_.has(id)) {
            return change_ticks_.latest(id, first) > since;
        }
        const Page* const page = toggled_.page(id, first);
        return page != nullptr && page->change_tick() > since;
    }

    /// Calls `visit(Row first)` for each block for which `is_written` holds, in order.
    template <class Visit>
    void for_each_written_block(ComponentId id, Tick since, Visit visit) const {
        for (std::size_t start = 0; start < size_; start += ChangeTicks::stretch_rows) {
            if (mask_.has(id) && change_ticks_.latest_in_stretch(id, Row{} + start) <= since) {
                continue;
            }
            const std::size_t end = std::min(size_, start + ChangeTicks::stretch_rows);
            for (std::size_t first = start; first < end; first += block_rows) {
                if (is_written(id, Row{} + first, since)) {
                    visit(Row{} + first);
                }
            }
        }
    }
    /// How many rows have the component.
    [[nodiscard]] std::size_t count_holders(ComponentId id) const {
        const ToggledColumn* const column = toggled_.find(id);
        return column != nullptr ? column->count_members() : mask_.has(id) ? size_ : 0;
    }

    /// Calls `visit(std::byte*)` with the value of each of these rows that has the component.
    template <class Visit>
    void for_each_value(const Component& component, const RowBlock& rows, Visit visit) const {
        if (const Column own = column(component); own.data != nullptr) {
            rows.for_each([&](Row row) { visit(own.at(row)); });
        } else if (const Page* const page = toggled_.page(component.id, rows.first.row)) {
            rows.for_each([&](Row row) {
                if (page->has(row)) {
                    visit(page->at(row));
                }
            });
        }
    }

    /// Destroys the row's values of those types that are toggled. It loses the others by moving to
    /// a table that lacks them.
    void dismiss(const Registry& registry, ComponentTypes types, Row row) noexcept {
        if (!toggled_.empty()) {
            toggled_.erase(registry, types, row);
        }
    }
    /// Destroys all the row's values, and leaves it as raw memory.
    void drop_row(Row row) noexcept {
        if (!is_trivial_) [[unlikely]] {
            drop_values(row);
        }
        if (!toggled_.empty()) [[unlikely]] {
            toggled_.erase_row(row);
        }
    }

    [[nodiscard]] ChangeTicks& change_ticks() { return change_ticks_; }
    [[nodiscard]] const ChangeTicks& change_ticks() const { return change_ticks_; }

    /// Makes room for `more` rows. If that throws, nothing has moved.
    void reserve_more(std::size_t more, CopyBytes copy) {
        if (size_ + more > capacity_) [[unlikely]] {
            reallocate(std::max(size_ + more, 2 * capacity_), copy);
        }
    }

    /// Moves to memory for exactly `capacity` rows. If that throws, nothing has moved.
    void reallocate(std::size_t capacity, CopyBytes copy);

    /// For a call that has failed: goes back to an earlier capacity, if there is memory for that.
    void give_back(std::size_t capacity) noexcept;

    /// Destroys every value, and keeps the memory.
    void clear() noexcept;

    /// Leaves a row of its own columns as raw memory.
    void drop_values(Row row) const noexcept {
        for (const Column& column : columns_) {
            column.component->drop(column.at(row));
        }
    }

    /// The caller builds the values of the rows that this adds, or has ended those that it cuts.
    void set_size(std::size_t size) noexcept { size_ = size; }

private:
    friend class Tables;

    void reserve_pages(const Registry& registry, ComponentTypes types, Row row);
    void reserve_pages_for(const Table& from, RowMove move);
    ToggledColumn& add_toggled_column(const Component& component);
    /// Leaves the memory to those who share it, if any do.
    void release_memory() noexcept;
    /// After a column has moved, come or gone.
    void publish() const noexcept;
    void set_owner(Tables& owner) noexcept;

    ComponentMask mask_;
    std::size_t size_ = 0;
    const ComponentColumns* directory_ = nullptr; ///< The owner's, by component.
    Allocation memory_;
    std::vector<Column> columns_;
    ChangeTicks change_ticks_;
    ToggledColumns toggled_;
    std::size_t capacity_ = 0;
    std::size_t row_bytes_ = sizeof(Entity);
    TableMemory* source_;
    Tables* owner_ = nullptr; ///< Null until it is in storage order.
    /// Of `memory_`. It is boxed, since a world may have very many tables, and shares few.
    mutable std::unique_ptr<std::shared_ptr<Allocation>> heir_;
    TableId id_ = TableId::none;
    bool is_trivial_ = true;
    bool is_read_only_;
};

/// Room for the values of one row, which the table has the capacity for. A toggled value needs a
/// page. The destructor frees the pages at that row which were made in vain, or have been emptied.
class Table::RowRoom : NonCopyable {
public:
    RowRoom(Table& table, Row row) : table_(&table), row_(row) {}
    ~RowRoom() {
        if (!table_->toggled_.empty()) [[unlikely]] {
            table_->toggled_.release_empty_pages(row_);
        }
    }

    void reserve(const Registry& registry, ComponentTypes types) const {
        if (registry.has_toggled()) {
            table_->reserve_pages(registry, types, row_);
        }
    }
    /// For all that a row of `from` has. That may be the same table.
    void reserve_like(const Table& from, Row row) const {
        if (!from.toggled_.empty()) [[unlikely]] {
            table_->reserve_pages_for(from, {.to = row_, .from = row});
        }
    }

private:
    Table* table_;
    Row row_;
};

/// A world's tables, in storage order, which is the order they were made in.
class Tables : NonCopyable {
public:
    class Additions;

    Tables(const Registry& registry, TableMemory& memory, Directory& directory);

    [[nodiscard]] std::size_t size() const { return all_.size(); }
    [[nodiscard]] const Registry& registry() const { return *registry_; }
    [[nodiscard]] std::size_t type_count() const { return by_component_.size(); }
    [[nodiscard]] std::span<Table* const> all() { return all_; }
    [[nodiscard]] std::span<const Table* const> all() const { return all_; }
    Table& operator[](TableId id) { return *all_[index(id)]; }
    const Table& operator[](TableId id) const { return *all_[index(id)]; }

    /// Null if no table has exactly this mask.
    [[nodiscard]] const Table* find(const ComponentMask& mask) const {
        const auto found = by_mask_.find(mask);
        return found != by_mask_.end() ? found->get() : nullptr;
    }

    /// It changes whenever a table is added or dropped, and is never 0.
    [[nodiscard]] std::uint64_t version() const { return version_; }

    /// It changes with `version`, and whenever a table's columns move.
    [[nodiscard]] std::uint64_t layout_version() const { return layout_version_; }
    [[nodiscard]] TypeIndex type_index() const { return columns_.types(); }

    /// In storage order: every table whose mask has all of `with`, and as few others as is cheap to
    /// know.
    [[nodiscard]] std::span<const Table* const> candidates(const ComponentMask& with) const;

    /// In storage order: those that have the component in their mask.
    [[nodiscard]] std::span<const Table* const> having(ComponentId id) const {
        return by_component_[index(id)];
    }

    /// Calls `visit(const Table&)`, in storage order, for the tables in which a row may have the
    /// component, toggled or not.
    template <class Visit>
    void for_each_table_with(ComponentId id, Visit visit) const {
        const bool is_toggled = (*registry_)[id].is_toggled;
        for (const Table* table : is_toggled ? all() : having(id)) {
            if (!is_toggled || table->toggled().has_pages(id)) {
                visit(*table);
            }
        }
    }

    /// Makes room for `more` rows. A table that does not exist yet waits outside storage order,
    /// until it is first asked for.
    void reserve(const ComponentMask& mask, std::size_t more, CopyBytes copy);

    /// Leaves no table with room to spare. If it throws, only some have been done.
    void trim(CopyBytes copy);

    /// Destroys every value, in storage order, and keeps only these tables, in this order.
    void empty_and_keep(std::span<Table* const> kept) noexcept;

    /// Both must be of one registry and memory.
    void swap(Tables& other) noexcept;

    [[nodiscard]] TableMemory& memory() const { return *memory_; }

    /// Destroys every value, in storage order.
    void clear() noexcept { empty_and_keep({}); }

    [[nodiscard]] std::size_t bytes() const;

private:
    friend Table;

    /// Hashes and compares a table as its mask, so that a set needs no second copy of that.
    struct AsMask {
        using is_transparent = void;

        static const ComponentMask& of(const ComponentMask& mask) { return mask; }
        static const ComponentMask& of(const std::unique_ptr<Table>& table) {
            return table->mask();
        }
        std::size_t operator()(const auto& key) const { return ComponentMask::Hash{}(of(key)); }
        bool operator()(const auto& a, const auto& b) const { return of(a) == of(b); }
    };
    using ByMask = std::unordered_set<std::unique_ptr<Table>, AsMask, AsMask>;

    Table& find_or_add(const ComponentMask& mask);
    Table& find_or_reserve(const ComponentMask& mask);
    void drop_last() noexcept;
    void renumber() noexcept;
    void list(Table& table, TableId id) noexcept;
    void note_change() noexcept {
        ++version_;
        ++layout_version_;
    }

    const Registry* registry_;
    TableMemory* memory_;
    std::uint64_t version_ = 1;
    std::uint64_t layout_version_ = 1;
    std::vector<Table*> all_;
    ColumnDirectory columns_;
    std::vector<std::vector<Table*>> by_component_;
    ByMask by_mask_;
    ByMask reserved_;
};

/// The only way to add tables. Unless it is told to keep them, it takes them out again: a table
/// left by a failed call would show in storage order.
class Tables::Additions : NonCopyable {
public:
    explicit Additions(Tables& tables) : tables_(&tables), kept_(tables.size()) {}

    ~Additions() {
        while (tables_->size() > kept_) {
            tables_->drop_last();
        }
    }

    /// Toggled components make no difference.
    Table& table_for(const ComponentMask& mask) {
        return tables_->find_or_add(mask - registry().toggled());
    }
    [[nodiscard]] std::uint64_t version() const { return tables_->version(); }
    [[nodiscard]] const Registry& registry() const { return tables_->registry(); }
    [[nodiscard]] bool any() const { return tables_->size() > kept_; }
    void keep() noexcept { kept_ = ~std::size_t{0}; }

private:
    Tables* tables_;
    std::size_t kept_;
};

} // namespace weft::detail
