#pragma once

#include "world/core.hpp"

namespace weft::detail {

/// Structural: a commit that Weft makes itself, and which so ends no provisional handle.
void commit_staged(Core& core);

/// Structural: commits, and again for as long as hooks stage more. Otherwise the next schedule to
/// run would commit that work, at a time that depends on the frame rate. `what()` names the caller
/// for the Error that ends hooks which never stop.
void commit_until_settled(Core& core, FunctionRef<std::string()> what);

} // namespace weft::detail
