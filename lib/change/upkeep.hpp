#pragma once

// The changes to a world's storage that leave its entities as they are, and its end.

#include "storage/storage.hpp"

namespace weft::detail {

/// Makes room for `count` more entities with these components.
void reserve_storage(Core& core, const ComponentMask& mask, std::size_t count);

/// Gives back the spare memory of the tables, the entity index and the links.
void trim_storage(Core& core);

/// For a world that is being destroyed: runs the `on_remove` hooks, and destroys every value.
void destroy_storage(Core& core) noexcept;

} // namespace weft::detail
