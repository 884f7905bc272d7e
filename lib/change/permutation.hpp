#pragma once

#include "storage/table.hpp"

namespace weft::detail {

/// Row `i` of the table is to be what row `order[i]` is now.
struct TableOrder {
    const Table* table;
    Buffer<std::uint32_t> order;
};

/// For a structural call: gives the rows of these tables their new order. `last_chance` is called
/// when nothing else can fail any more, and nothing has changed yet.
void permute_tables(Core& core, std::span<const TableOrder> orders,
                    FunctionRef<void()> last_chance);

} // namespace weft::detail
