#pragma once

// This room turns what is staged into a Transaction, and owns the meaning of provisional handles:
// the ProvisionalMap, and the References that find such handles in values.

#include "world/core.hpp"

namespace weft::detail {

/// Structural: a commit that Weft makes itself, and which so ends no provisional handle.
void commit_staged(Core& core);

/// Structural, for a local frame: commits only what that frame holds. The simulation's staged work
/// must not be committed at a time that depends on how often a process draws.
void commit_local(Core& core, PassCommands& held);

/// Structural: commits, and again for as long as hooks stage more. Otherwise the next schedule to
/// run would commit that work, at a time that depends on the frame rate. `what()` names the caller
/// for the Error that ends hooks which never stop.
/// If `local` is not null, these are the commits of `commit_local`.
void commit_until_settled(Core& core, FunctionRef<std::string()> what,
                          PassCommands* local = nullptr);

} // namespace weft::detail
