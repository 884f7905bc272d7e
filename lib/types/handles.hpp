#pragma once

// The handles that a type's layout shows.

#include "types/layout.hpp"

#include <weft/detail/reference_field.hpp>

namespace weft::detail {

/// Replaces each handle in consecutive values with what `map` gives for it. It writes only those
/// that change. A set or map loses an entry whose key is a handle that becomes null.
void rename_handles(const Layout& layout, std::byte* values, std::size_t count, HandleMap map);

/// Whether any of these values holds a handle that `map` would change.
bool would_rename(const Layout& layout, const std::byte* values, std::size_t count, HandleMap map);

/// Where a type holds handles: what its layout shows, and those of the `declared` fields that are
/// the type's and may add to that.
std::vector<ReferenceField> reference_fields(const ComponentType& type, const SharedLayout& layout,
                                             std::span<const ReferenceField> declared);

} // namespace weft::detail
