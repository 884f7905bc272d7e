#pragma once

namespace weft::detail {

struct Core;

/// Gives back spare memory, and drops empty tables. For a structural call.
void shrink(Core& core);

} // namespace weft::detail
