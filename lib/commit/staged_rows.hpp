#pragma once

#include "staging/command_queue.hpp"

#include <compare>

namespace weft::detail {

/// Rows of one buffer that were staged under one ticket. They sort in the order of a commit.
///
/// Handles go out table by table. Within each, those with the same toggled components go together,
/// in order of staging, and these groups in the order of their first entities. Unlike the order of
/// the buffers, that does not depend on where a pass was split.
struct StagedRows {
    TableId table;       ///< None for commands, which so come last.
    std::uint32_t group; ///< The first buffer with the same components, local ones apart.
    std::int64_t order;  ///< Of the ticket.
    std::uint32_t buffer;
    std::uint32_t first;
    std::uint32_t count;

    friend auto operator<=>(const StagedRows&, const StagedRows&) = default;
};

} // namespace weft::detail
