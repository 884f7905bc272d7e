#include "storage/toggled_columns.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

constinit RowBlock no_members{}; // Never written, since `no_page` has no count.
constexpr PageEntry no_page{no_members.words.data(), nullptr, nullptr};

} // namespace

void Page::erase(const RowBlock& rows) noexcept {
    if (component_->destroy != nullptr) {
        RowBlock doomed = members_;
        doomed.combine(rows, std::bit_and{});
        doomed.for_each([&](Row row) { component_->drop(at(row)); });
    }
    *total_ -= members_.count;
    members_.combine(rows, BitAndNot{});
    *total_ += members_.count;
}

std::size_t ToggledColumn::bytes() const {
    return sizeof(ToggledColumn) + capacity_bytes(pages_) + capacity_bytes(directory_);
}

Page& ToggledColumn::add_page(Row row) {
    std::unique_ptr<Page> page(new (*pool_) Page(*component_, RowBlock::start_for({table_, row}),
                                                 entry_->members, *pool_));
    resize_page(*page, capacity_);
    ++page_count_;
    return *(pages_[index(row) / block_rows] = std::move(page));
}

/// Gives the page room for its part of so many rows, and enters it in the directory.
void ToggledColumn::resize_page(Page& page, std::size_t capacity) {
    const Row first = page.members_.first.row;
    const std::size_t size = component_->size;
    if (const std::size_t bytes = std::min(block_rows, capacity - index(first)) * size;
        bytes != page.memory_.bytes()) {
        Allocation memory(*pool_, bytes, std::max(cache_line, component_->alignment));
        page.for_each_run([&](std::byte* values, std::size_t count) {
            component_->relocate(memory.data() + (values - page.values_), values, count);
        });
        page.values_ = memory.data();
        page.memory_ = std::move(memory);
    }
    directory_[index(first) / block_rows] = {page.members_.words.data(), page.values_,
                                             &page.members_.count};
}

void ToggledColumn::release(std::size_t block) noexcept {
    --page_count_;
    pages_[block].reset();
    directory_[block] = no_page;
}

void ToggledColumn::set_capacity(std::size_t rows) {
    const std::size_t blocks = divide_up(rows, block_rows);
    pages_.reserve(blocks);
    directory_.reserve(blocks);
    entry_->pages = directory_.data();
    if (const std::size_t kept = std::min(blocks, pages_.size());
        kept > 0 && pages_[kept - 1] != nullptr) {
        resize_page(*pages_[kept - 1], rows);
    }
    pages_.resize(blocks);
    directory_.resize(blocks, no_page);
    capacity_ = rows;
}

void ToggledColumn::renumber(TableId table) noexcept {
    for (std::size_t block = 0; table != table_ && block < pages_.size(); ++block) {
        if (pages_[block] != nullptr) {
            pages_[block]->members_.first.table = table;
        }
    }
    table_ = table;
}

void ToggledColumn::swap_pages(ToggledColumn& other) noexcept {
    std::swap(pages_, other.pages_);
    std::swap(capacity_, other.capacity_);
    std::swap(directory_, other.directory_);
    std::swap(page_count_, other.page_count_);
    std::swap(entry_->pages, other.entry_->pages);
    for (const ToggledColumn* column : {this, &other}) {
        column->entry_->members = 0;
        for (const std::unique_ptr<Page>& page : column->pages_) {
            if (page != nullptr) {
                column->count_together(*page);
            }
        }
    }
}

ToggledColumns::~ToggledColumns() {
    for (const ToggledColumn* column : all_) {
        delete column;
    }
}

std::size_t ToggledColumns::bytes(std::size_t type_count) const {
    std::size_t total =
        capacity_bytes(all_) + (entries_ != nullptr ? type_count * sizeof(ToggledEntry) : 0);
    for (const ToggledColumn* column : all_) {
        total += column->bytes();
    }
    return total;
}

ComponentMask ToggledColumns::mask_at(Row row) const {
    ComponentMask mask;
    for (const ToggledColumn* column : all_) {
        if (column->has(row)) {
            mask.add(column->component().id);
        }
    }
    return mask;
}

ToggledColumn& ToggledColumns::add(const Component& component, std::size_t type_count,
                                   TableId table, std::size_t capacity, MemoryPool& pool) {
    reserve_more(all_, 1);
    if (entries_ == nullptr) {
        entries_.reset(new ToggledEntry[type_count]); // NOLINT(modernize-make-unique)
    }
    ToggledEntry& entry = entries_[index(component.id)];
    auto column = std::make_unique<ToggledColumn>(component, table, pool, entry);
    column->set_capacity(capacity);

    const auto id_of = [](const ToggledColumn* other) { return other->component().id; };
    entry.column = column.release();
    all_.insert(std::ranges::lower_bound(all_, component.id, {}, id_of), entry.column);
    return *entry.column;
}

void ToggledColumns::move_row(ToggledColumns& to, RowMove move) noexcept {
    for (ToggledColumn* column : all_) {
        if (column->has(move.from)) {
            to.page(column->component().id, move.to)
                ->take(move.to, *column->page(move.from), move.from);
        }
    }
}

void ToggledColumns::erase(const Registry& registry, ComponentTypes types, Row row) noexcept {
    for (const ComponentType* type : types) {
        if (Page* const found = page(registry.id_of(*type), row)) {
            found->erase(row);
        }
    }
}

void ToggledColumns::erase_row(Row row) noexcept {
    for (ToggledColumn* column : all_) {
        if (Page* const page = column->page(row)) {
            page->erase(row);
        }
    }
}

void ToggledColumns::release_empty_pages(Row row) noexcept {
    for (ToggledColumn* column : all_) {
        column->release_if_empty(row);
    }
}

void ToggledColumns::reserve_rows(std::size_t capacity) {
    for (ToggledColumn* column : all_) {
        if (column->capacity_ < capacity) {
            column->set_capacity(capacity);
        }
    }
}

void ToggledColumns::renumber(TableId table) noexcept {
    for (ToggledColumn* column : all_) {
        column->renumber(table);
    }
}

void ToggledColumns::clear() noexcept {
    for (ToggledColumn* column : all_) {
        for (Row row{}; column->has_pages() && index(row) < column->capacity_;
             row = row + block_rows) {
            if (Page* const page = column->page(row)) {
                page->clear();
                page->touch(Tick{});
                column->release_if_empty(row);
            }
        }
    }
}

void ToggledColumns::drop_unused() noexcept {
    std::erase_if(all_, [&](ToggledColumn* column) {
        const bool is_unused = !column->has_pages();
        if (is_unused) {
            *column->entry_ = {};
            delete column;
        }
        return is_unused;
    });
    try_shrink(all_);
    if (empty()) {
        entries_.reset();
    }
}

void ToggledColumns::trim(std::size_t capacity) {
    for (ToggledColumn* column : all_) {
        column->set_capacity(capacity);
        try_shrink(column->pages_);
        try_shrink(column->directory_);
        column->entry_->pages = column->directory_.data();
    }
}

void ToggledColumns::validate(TableId table, std::size_t size) const {
    for (const ToggledColumn* column : all_) {
        const ToggledEntry& entry = entries_[index(column->component().id)];
        require_invariant(column->component().is_toggled && column->capacity_ >= size &&
                              entry.column == column && entry.pages == column->directory_.data(),
                          "a toggled column covers its table, and is found by its id");
        std::size_t pages = 0;
        std::size_t total = 0;
        for (std::size_t block = 0; block < column->pages_.size(); ++block) {
            const Page* const page = column->pages_[block].get();
            const PageEntry listed = column->directory_[block];
            if (page == nullptr) {
                require_invariant(listed.members == no_page.members, "no page is listed in vain");
                continue;
            }
            ++pages;
            const RowBlock& members = page->members();
            total += members.count;
            RowIndices rows;
            require_invariant(!page->empty() && members.list(rows).size() == members.count &&
                                  !page->is_pinned(),
                              "a page counts right, has members, and is in no plan");
            require_invariant(members.first == Location{table, Row{} + block * block_rows} &&
                                  index(members.first.row) + rows[members.count - 1] < size,
                              "a page's rows exist");
            require_invariant(listed.members == members.words.data() &&
                                  listed.count == &members.count &&
                                  listed.values == page->at(members.first.row),
                              "the directory leads to each page");
        }
        require_invariant(pages == column->page_count_ && total == column->count_members(),
                          "a toggled column counts its pages and members");
    }
}

} // namespace weft::detail
