#include "storage/row_moves.hpp"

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

} // namespace

void move_trivial(const Table& to, const Table& from, EntityIndex& entities,
                  std::span<const RowMove> moves) noexcept {
    if (moves.empty()) {
        return;
    }
    const TableId id = to.id();
    Entity* const to_handles = to.entities();
    const Entity* const from_handles = from.entities();
    for (const RowMove move : moves) {
        const Entity mover = from_handles[index(move.from)];
        to_handles[index(move.to)] = mover;
        entities.place(mover, {id, move.to});
    }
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
        to.stamps().inherit(move.to, from.stamps(), move.from);
    }
}

void fill_hole(Table& table, EntityIndex& entities, Row hole) noexcept {
    table.set_size(table.size() - 1);
    if (const RowMove move{.to = hole, .from = table.end()}; move.to != move.from) {
        move_trivial(table, table, entities, {&move, 1});
        move_rest(table, table, {&move, 1});
    }
}

} // namespace weft::detail
