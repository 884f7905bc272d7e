#pragma once

// A type's layout in a file: a list of nodes, of which the first is the type's own.

#include "io/fields.hpp"
#include "types/layout.hpp"

namespace weft::detail {

/// A null layout is an empty list.
void transfer_layout(FieldWriter& writer, const SharedLayout& layout);

/// Throws Error, with no prefix, unless any walk over values of that layout is sure to end, and to
/// stay within their bytes.
void transfer_layout(FieldReader& reader, SharedLayout& layout);

} // namespace weft::detail
