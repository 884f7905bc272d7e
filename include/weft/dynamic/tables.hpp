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

/// Structural: for a language whose arrays may outlive a pass. The memory that now holds the
/// entity's table is not freed while the result lives, though the rows may leave it. Toggled values
/// lie elsewhere. Throws Error if the entity is dead.
[[nodiscard]] std::shared_ptr<const void> keep_memory(World& world, Entity entity);

} // namespace weft::dynamic
