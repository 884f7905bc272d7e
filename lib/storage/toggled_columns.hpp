#pragma once

// A toggled component is no part of a table's mask. Which rows have it is a bitmap beside the
// table's own columns, and the bitmap and the values are kept in pages, one for each block of rows
// that has a member. A value has the same offset in its page as its row has in the block, so a pass
// treats a page as it treats a block of a set.
//
// A row that moves can therefore need a page where it arrives. Whoever moves rows reserves those
// first, and afterwards releases the pages that are empty, to a pool. So between structural calls
// no page is empty, and memory follows the members.

#include "platform/atomic_ref.hpp"
#include "storage/column.hpp"
#include "storage/row_set.hpp"

#include <atomic>
#include <memory>
#include <vector>

namespace weft::detail {

/// The members of one toggled component in one block of rows, and their values. The places of the
/// other rows are raw memory. Different threads may change different columns at once, or
/// different pages that are `count_apart`.
class Page : public PoolObject<Page> {
public:
    /// It keeps its members counted in `total` too.
    Page(const Component& component, Location first, std::size_t& total, MemoryPool& pool)
        : component_(&component), members_{first}, total_(&total), pool_(&pool) {}
    ~Page() { clear(); }

    [[nodiscard]] MemoryPool* release_pool() const { return pool_; }

    [[nodiscard]] const Component& component() const { return *component_; }
    [[nodiscard]] const RowBlock& members() const { return members_; }
    [[nodiscard]] bool empty() const { return members_.count == 0; }
    [[nodiscard]] bool has(Row row) const { return members_.has(row); }
    [[nodiscard]] std::byte* at(Row row) const {
        return values_ + index(row) % block_rows * component_->size;
    }

    void prefetch() const {
        detail::prefetch(this);
        members_.prefetch();
    }

    /// Calls `visit(std::byte* values, std::size_t count)` for each run of members, in order.
    template <class Visit>
    void for_each_run(Visit visit) const {
        members_.for_each_run([&](Row first, std::size_t count) { visit(at(first), count); });
    }

    /// No earlier than the last write to any member, if the component records writes.
    [[nodiscard]] Tick change_tick() const { return change_tick_; }
    /// Several threads may call it with one tick.
    void touch(Tick now) const noexcept {
        // Pairs with nothing: a reader's claim orders it after the writers.
        as_atomic(change_tick_).store(now, std::memory_order_relaxed);
    }

    /// The caller builds the value. Returns false if the row was a member already.
    bool insert(Row row) noexcept {
        const bool is_new = !has(row);
        members_.add(row);
        members_.count += is_new ? 1U : 0U;
        *total_ += is_new ? 1U : 0U;
        return is_new;
    }
    void insert(const RowBlock& rows) noexcept {
        *total_ -= members_.count;
        if (empty()) {
            members_.words = rows.words;
            members_.count = rows.count;
        } else {
            members_.combine(rows, std::bit_or{});
        }
        *total_ += members_.count;
    }

    /// Destroys the values of those that are members.
    void erase(Row row) noexcept {
        if (has(row)) {
            component_->drop(at(row));
            forget(row);
        }
    }
    void erase(const RowBlock& rows) noexcept;
    void clear() noexcept {
        if (!empty()) {
            erase(members_);
        }
    }

    /// Moves a member, with its change tick, to a row that is none.
    void take(Row to, Page& source, Row from) noexcept {
        component_->relocate_one(at(to), source.at(from));
        source.forget(from);
        insert(to);
        change_tick_ = std::max(change_tick_, source.change_tick_);
    }

    /// Takes its members out of its column's total, until `ToggledColumn::count_together`.
    void count_apart() noexcept {
        *std::exchange(total_, &own_total_) -= members_.count;
        own_total_ = members_.count;
    }

    /// Whether it must stay though it is empty, for a transaction that is under way.
    [[nodiscard]] bool is_pinned() const { return pin != no_pin; }

    static constexpr std::size_t no_pin = ~std::size_t{0};
    std::size_t pin = no_pin; ///< Its number in that transaction.

private:
    friend class ToggledColumn;

    void forget(Row row) noexcept {
        members_.remove(row);
        --members_.count;
        --*total_;
    }

    const Component* component_;
    std::byte* values_ = component_->tag;
    alignas(sizeof(Tick)) mutable Tick change_tick_{};
    RowBlock members_;
    std::size_t* total_;
    std::size_t own_total_ = 0;
    Allocation memory_;
    MemoryPool* pool_;
};

/// The pages of one toggled component in one table.
class ToggledColumn : NonCopyable {
public:
    /// It keeps `entry` leading to its pages.
    ToggledColumn(const Component& component, TableId table, MemoryPool& pool, ToggledEntry& entry)
        : component_(&component), pool_(&pool), entry_(&entry), table_(table) {}

    [[nodiscard]] const Component& component() const { return *component_; }
    [[nodiscard]] bool has_pages() const { return page_count_ > 0; }
    [[nodiscard]] std::size_t count_members() const { return entry_->members; }
    void count_together(Page& page) const noexcept {
        page.total_ = &entry_->members;
        entry_->members += page.members_.count;
    }
    /// Without the pages, which their pool counts.
    [[nodiscard]] std::size_t bytes() const;

    /// Null if the row's block has none.
    [[nodiscard]] Page* page(Row row) { return find_page(row); }
    [[nodiscard]] const Page* page(Row row) const { return find_page(row); }

    [[nodiscard]] bool has(Row row) const { return page(row) != nullptr && page(row)->has(row); }

    /// Calls `visit(const Page&)` for each that has members, in order.
    template <class Visit>
    void for_each_page(Visit visit) const {
        for (std::size_t block = 0; has_pages() && block < pages_.size(); ++block) {
            if (const Page* const page = pages_[block].get(); page != nullptr && !page->empty()) {
                visit(*page);
            }
        }
    }

    /// Calls `visit(std::byte* values, std::size_t count)` for each run of members, in order.
    template <class Visit>
    void for_each_run(Visit visit) const {
        for_each_page([&](const Page& page) { page.for_each_run(visit); });
    }

    /// Finds or makes the page for a row that the table has room for.
    Page& reserve(Row row) {
        Page* const found = pages_[index(row) / block_rows].get();
        return found != nullptr ? *found : add_page(row);
    }
    /// Frees the row's page if that is empty and not pinned.
    void release_if_empty(Row row) noexcept {
        if (const Page* const found = page(row);
            found != nullptr && found->empty() && !found->is_pinned()) {
            release(index(row) / block_rows);
        }
    }

    /// Makes room for exactly so many rows, which must cover all pages.
    void set_capacity(std::size_t rows);
    /// Exchanges all pages with another column of this table and component.
    void swap_pages(ToggledColumn& other) noexcept;

private:
    friend class ToggledColumns;

    [[nodiscard]] Page* find_page(Row row) const {
        const std::size_t block = index(row) / block_rows;
        return block < pages_.size() ? pages_[block].get() : nullptr;
    }
    void renumber(TableId table) noexcept;
    Page& add_page(Row row);
    void resize_page(Page& page, std::size_t capacity);
    void release(std::size_t block) noexcept;

    std::vector<std::unique_ptr<Page>> pages_; ///< By block.
    /// At least the table's capacity. The last page ends there, and so may be short.
    std::size_t capacity_ = 0;
    std::vector<PageEntry> directory_; ///< What lookups need of each page.
    std::size_t page_count_ = 0;
    const Component* component_;
    MemoryPool* pool_;
    ToggledEntry* entry_;
    TableId table_;
};

/// One table's toggled columns. It has none for a component until a row needs that.
class ToggledColumns : NonCopyable {
public:
    ~ToggledColumns();

    [[nodiscard]] bool empty() const { return all_.empty(); }
    [[nodiscard]] std::size_t bytes(std::size_t type_count) const;
    /// For the Directory. Null if there is no such column.
    [[nodiscard]] const ToggledEntry* entry(ComponentId id) const {
        return find(id) != nullptr ? &entries_[index(id)] : nullptr;
    }

    /// In order of id.
    [[nodiscard]] std::span<ToggledColumn* const> all() { return all_; }
    [[nodiscard]] std::span<const ToggledColumn* const> all() const { return all_; }

    // Each of these gives null if there is none.

    [[nodiscard]] const ToggledColumn* find(ComponentId id) const { return find_column(id); }
    [[nodiscard]] ToggledColumn* find(ComponentId id) { return find_column(id); }
    [[nodiscard]] const Page* page(ComponentId id, Row row) const { return find_page(id, row); }
    [[nodiscard]] Page* page(ComponentId id, Row row) { return find_page(id, row); }

    [[nodiscard]] bool has_pages(ComponentId id) const {
        return find(id) != nullptr && find(id)->has_pages();
    }
    /// The toggled components that the row has.
    [[nodiscard]] ComponentMask mask_at(Row row) const;

    // For one row at a time. `to` may be this object.

    void move_row(ToggledColumns& to, RowMove move) noexcept;
    void erase(const Registry& registry, ComponentTypes types, Row row) noexcept;
    void erase_row(Row row) noexcept;
    WEFT_NOINLINE void release_empty_pages(Row row) noexcept;

    // These follow the table.

    ToggledColumn& add(const Component& component, std::size_t type_count, TableId table,
                       std::size_t capacity, MemoryPool& pool);
    void reserve_rows(std::size_t capacity);
    void renumber(TableId table) noexcept;
    /// Destroys every value. Pinned pages stay.
    void clear() noexcept;
    void drop_unused() noexcept;
    /// Leaves each column room for just so many rows.
    void trim(std::size_t capacity);

    /// Throws Error unless the pages fit a table of that size.
    void validate(TableId table, std::size_t size) const;

private:
    [[nodiscard]] ToggledColumn* find_column(ComponentId id) const {
        return empty() ? nullptr : entries_[index(id)].column;
    }
    [[nodiscard]] Page* find_page(ComponentId id, Row row) const {
        ToggledColumn* const column = find_column(id);
        return column != nullptr ? column->page(row) : nullptr;
    }

    std::vector<ToggledColumn*> all_;         ///< Owned.
    std::unique_ptr<ToggledEntry[]> entries_; // NOLINT(modernize-avoid-c-arrays): a table is small.
};

} // namespace weft::detail
