#pragma once

#include "exec/workers.hpp"

#include <weft/detail/codec.hpp>

#include <optional>
#include <span>

namespace weft::detail {

struct Core;

/// The short way to refresh ghosts, for a structural call. If the packs hold just the ghosts that
/// are here, in the same tables and rows, and their values are only bytes, this lists the copies
/// that overwrite them. The world then ends as if its ghosts had been replaced.
std::optional<CopyList> plan_overwriting(const Core& core, std::span<const Bytes> packs);

void overwrite_ghosts(const Core& core, const CopyList& copies) noexcept;

} // namespace weft::detail
