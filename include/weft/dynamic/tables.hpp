#pragma once

#include <weft/dynamic/type.hpp>

namespace weft::dynamic {

/// One combination of components, and what it holds.
struct TableStats {
    std::vector<Type> types;  ///< By id. Toggled components are in no table's combination.
    std::size_t entities = 0; ///< Committed entities.
    std::size_t bytes = 0;    ///< Its memory, but for what values allocate themselves.
};

/// Copying: all tables in storage order, also those that are empty now.
[[nodiscard]] std::vector<TableStats> tables(const World& world);

} // namespace weft::dynamic
