#include "storage/storage.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace weft::detail {

namespace {

template <std::size_t Size>
void copy_sized(std::byte* to, const std::byte* from, std::span<const RowMove> moves) {
    for (const RowMove move : moves) {
        std::memcpy(to + index(move.to) * Size, from + index(move.from) * Size, Size);
    }
}

void copy_rows(const Column& to, const Column& from, std::span<const RowMove> moves) {
    const std::size_t size = to.component->size;
    if (const RowMove first = moves.front(); first.to + (moves.size() - 1) == moves.back().to &&
                                             first.from + (moves.size() - 1) == moves.back().from) {
        std::memcpy(to.at(first.to), from.at(first.from), moves.size() * size);
        return;
    }
    // A copy of known size is a load and a store; one of unknown size is a call.
    switch (size) {
    case 4: return copy_sized<4>(to.data, from.data, moves);
    case 8: return copy_sized<8>(to.data, from.data, moves);
    case 12: return copy_sized<12>(to.data, from.data, moves);
    case 16: return copy_sized<16>(to.data, from.data, moves);
    case 24: return copy_sized<24>(to.data, from.data, moves);
    case 32: return copy_sized<32>(to.data, from.data, moves);
    default:
        for (const RowMove move : moves) {
            std::memcpy(to.at(move.to), from.at(move.from), size);
        }
    }
}

/// Walks the rows that are in none of the blocks, in ascending order.
class RemainingRows {
public:
    /// Starts at `row`. `blocks` are those that end after it.
    RemainingRows(std::span<const RowBlock> blocks, std::size_t row)
        : blocks_(blocks), word_start_(row / 64 * 64), word_(load() >> (row % 64) << (row % 64)) {}

    void skip(std::size_t count) {
        while (count >= static_cast<std::size_t>(std::popcount(word_))) {
            count -= static_cast<std::size_t>(std::popcount(word_));
            next_word();
        }
        for (; count > 0; --count) {
            word_ &= word_ - 1;
        }
    }

    Row take() {
        while (word_ == 0) {
            next_word();
        }
        const auto bit = static_cast<std::size_t>(std::countr_zero(word_));
        word_ &= word_ - 1;
        return static_cast<Row>(word_start_ + bit);
    }

private:
    [[nodiscard]] std::uint64_t load() const {
        const bool covered = !blocks_.empty() && index(blocks_.front().first.row) <= word_start_;
        return ~(covered ? blocks_.front().words[word_start_ % block_rows / 64] : 0);
    }

    void next_word() {
        word_start_ += 64;
        if (!blocks_.empty() && word_start_ >= index(blocks_.front().first.row) + block_rows) {
            blocks_ = blocks_.subspan(1);
        }
        word_ = load();
    }

    std::span<const RowBlock> blocks_;
    std::size_t word_start_;
    std::uint64_t word_;
};

/// A walk that starts at survivor number `n` of the table.
RemainingRows survivors_from(std::span<const RowBlock> leaving, std::span<const std::size_t> ranks,
                             std::size_t n) {
    // The first block with more than n survivors before its end.
    const auto block = std::partition_point(leaving.begin(), leaving.end(), [&](const RowBlock& b) {
        const auto i = static_cast<std::size_t>(&b - leaving.data());
        return index(b.first.row) + block_rows - ranks[i + 1] <= n;
    });
    // The row, if that block did not come before it.
    const std::size_t row = n + ranks[static_cast<std::size_t>(block - leaving.begin())];
    const std::size_t start = block == leaving.end() ? row : std::min(row, index(block->first.row));
    RemainingRows survivors({block, leaving.end()}, start);
    survivors.skip(row - start);
    return survivors;
}

} // namespace

void copy_trivial(const Table& to, const Table& from, std::span<const RowMove> moves) noexcept {
    for (const Column& column : from.columns()) {
        const Column target = to.column(*column.component);
        if (column.component->is_trivial() && target.data != nullptr) {
            copy_rows(target, column, moves);
        }
    }
}

void move_rest(Table& to, const Table& from, std::span<const RowMove> moves) noexcept {
    for (const RowMove move : moves) {
        for (const Column& column : from.columns()) {
            const Column target = to.column(*column.component);
            if (target.data == nullptr) {
                column.component->drop(column.at(move.from));
            } else if (!column.component->is_trivial()) {
                column.component->relocate(target.at(move.to), column.at(move.from));
            }
        }
        to.change_ticks().inherit(move.to, from.change_ticks(), move.from);
    }
}

SwapRemovePlan::SwapRemovePlan(Table& table, std::size_t size, std::span<const RowBlock> leaving,
                               std::pmr::memory_resource& memory)
    : table_(&table), leaving_(leaving), ranks_(leaving.size() + 1, &memory) {
    for (std::size_t i = 0; i < leaving.size(); ++i) {
        ranks_[i + 1] = ranks_[i] + leaving[i].count;
    }
    new_size_ = size - ranks_.back();

    const auto at_mark = std::partition_point(leaving.begin(), leaving.end(), [&](const auto& b) {
        return index(b.first.row) + block_rows <= new_size_;
    });
    std::size_t holes = ranks_[static_cast<std::size_t>(at_mark - leaving.begin())];
    if (at_mark != leaving.end()) {
        at_mark->for_each([&](Row row) { holes += index(row) < new_size_ ? 1U : 0U; });
    }
    survivors_below_end_ = new_size_ - holes;
}

std::span<const RowMove> SwapRemovePlan::moves(std::size_t block,
                                               std::span<const std::uint16_t> indices,
                                               RowMoves& buffer) const {
    const Row first = leaving_[block].first.row;
    if (index(first) >= new_size_) {
        return {};
    }
    RemainingRows survivors =
        survivors_from(leaving_, ranks_, survivors_below_end_ + ranks_[block]);
    std::size_t count = 0;
    for (; count < indices.size() && index(first + indices[count]) < new_size_; ++count) {
        buffer[count] = {.to = first + indices[count], .from = survivors.take()};
    }
    return {buffer.data(), count};
}

Storage::Storage(const Registry& registry, TableMemory& memory, MemoryPool& pool)
    : tables(registry, memory, directory), entities(directory), links(tables, directory),
      writes(tables, entities, directory), pool_(&pool) {
    links.set_log(writes);
}

void Storage::throw_not_found(Entity entity, const Component& component) const {
    throw Error("weft: cannot get " + component.name + " of " + name_of(entity) +
                (entities.find(entity) != nullptr ? ": it has none" : ": it is dead"));
}

std::size_t Storage::slots_in_use() const {
    std::size_t slots = directory.entries.size();
    while (slots > 0 && directory.entries[slots - 1].location.table == TableId::none) {
        --slots;
    }
    return slots;
}

RowSet Storage::rows_of(std::span<const Entity> handles) const {
    RowSetBuilder rows(*pool_);
    for (const Entity entity : handles) {
        if (const Location* location = entities.find(entity)) {
            rows.add(*location);
        }
    }
    return std::move(rows).finish();
}

void Storage::copy_handles(const RowBlock& block, Entity* to) const {
    const Entity* const from = tables[block.first.table].entities();
    if (block.count == block_rows) {
        std::copy_n(from + index(block.first.row), block_rows, to);
    } else {
        block.for_each([&](Row row) { *to++ = from[index(row)]; });
    }
}

void Storage::name_rows(Location first, std::size_t count, const HandleRange& new_handles,
                        std::size_t number) noexcept {
    const std::span<Entity> handles(tables[first.table].entities() + index(first.row), count);
    new_handles.copy(number, handles);
    for (const Entity entity : handles) {
        entities.place(entity, first);
        first.row = first.row + 1;
    }
}

void Storage::move_trivial(Table& to, const Table& from, std::span<const RowMove> moves) noexcept {
    const TableId id = to.id();
    Entity* const to_handles = to.entities();
    const Entity* const from_handles = from.entities();
    // The index is in no order, so its entries are asked for first, and written last.
    for (const RowMove move : moves) {
        const Entity mover = from_handles[index(move.from)];
        to_handles[index(move.to)] = mover;
        entities.prefetch(mover);
    }
    if (!moves.empty()) {
        copy_trivial(to, from, moves);
    }
    for (const RowMove move : moves) {
        entities.place(to_handles[index(move.to)], {id, move.to});
    }
}

void Storage::validate() const {
    entities.validate();
    for (const LinkTable& table : links.all()) {
        table.validate(entities);
    }
    std::size_t rows = 0;
    for (std::size_t i = 0; i < tables.size(); ++i) {
        const Table& table = *tables.all()[i];
        require_invariant(index(table.id()) == i, "a table's id is its place");
        for (const Component& component : tables.registry().all()) {
            const ComponentColumns& listed = directory.columns_of(component.id);
            require_invariant((listed.values[i] == nullptr || table.mask().has(component.id)) &&
                                  (!component.is_toggled ||
                                   listed.toggled[i] == table.toggled().entry(component.id)),
                              "the directory is up to date");
        }
        require_invariant(table.size() <= table.capacity(), "a table has room for its rows");
        const std::span<const Table* const> listed = tables.candidates(table.mask());
        require_invariant(std::ranges::binary_search(listed, table.id(), {}, &Table::id),
                          "a pass can find each table");
        for (const auto& [component, data] : table.columns()) {
            require_invariant(table.data(component->id) == data &&
                                  reinterpret_cast<std::uintptr_t>(data) % component->alignment ==
                                      0,
                              "each column is aligned, and found by its id");
        }
        for (Row row{}; row < table.end(); row = row + 1) {
            const Location* location = entities.find(table.entity(row));
            require_invariant(location != nullptr && *location == Location{table.id(), row},
                              "the index leads from each handle to its row");
        }
        table.toggled().validate(table.id(), table.size());
        rows += table.size();
    }
    require_invariant(rows == entities.size(), "each living entity has one row");
}

} // namespace weft::detail
