#pragma once

#include "world/command_queue.hpp"
#include "world/references.hpp"
#include "world/transaction.hpp"

#include <span>

namespace weft::detail {

/// Describes to a transaction what the due commands of these buffers come to. `created` are the
/// entities that it has been told to create, in order of serial. The buffers must outlive it.
void fold_commands(const Core& core, Transaction& transaction,
                   std::span<CommandBuffer* const> buffers, std::span<const SerialRange> created);

} // namespace weft::detail
