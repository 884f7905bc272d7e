#pragma once

#include "change/transaction.hpp"
#include "commit/references.hpp"
#include "staging/command_queue.hpp"

#include <span>

namespace weft::detail {

/// Describes to a transaction what the due commands of these buffers come to. `created` are the
/// entities that it has been told to create, in order of serial. The buffers must outlive it.
void fold_commands(const Core& core, Transaction& transaction,
                   std::span<CommandBuffer* const> buffers, std::span<const SerialRange> created);

} // namespace weft::detail
