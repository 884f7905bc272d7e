#include "world/staging/segment.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// How many rows are sure to fit in one of the pool's blocks.
std::size_t rows_per_block(std::span<const Column> columns) {
    std::size_t room = BlockPool::block_bytes;
    std::size_t row_bytes = 0;
    for (const Column& column : columns) {
        room -= std::min(room, std::max(cache_line, column.component->alignment));
        row_bytes += column.component->size;
    }
    return room / std::max(row_bytes, sizeof(Entity));
}

} // namespace

Segment::Segment(const Registry& registry, const ComponentMask& components, std::size_t rows,
                 BlockPool& pool)
    : mask(components), columns(make_columns(registry, components)), registry_(&registry) {
    const std::size_t most = rows_per_block(columns);
    const bool whole_block = rows > most / 4;
    capacity = static_cast<std::uint32_t>(std::max(whole_block ? most : rows, std::size_t{1}));
    if (!columns.empty()) {
        const ColumnLayout layout(columns, capacity, 0);
        const std::size_t bytes =
            std::max(layout.bytes(), whole_block ? BlockPool::block_bytes : 0);
        memory_ = Allocation(pool, bytes, layout.alignment());
        layout.place(columns, memory_.data());
    }
}

Segment::Segment(const Registry& registry, std::size_t bytes, BlockPool& pool)
    : registry_(&registry), memory_(pool, bytes, cache_line) {
    commands = typed<Command>(memory_.data());
}

void Segment::drop_rows(std::uint32_t end) noexcept {
    // Row by row, so that the order does not depend on where segments end.
    for (; taken < end; ++taken) {
        if (commands != nullptr && commands[taken].value != nullptr) {
            (*registry_)[commands[taken].component].drop(commands[taken].value);
        }
        for (const Column& column : columns) {
            column.component->drop(column.at(Row{taken}));
        }
    }
}

} // namespace weft::detail
