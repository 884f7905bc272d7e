#pragma once

#include "commit/staged_rows.hpp"
#include "world/core.hpp"

namespace weft::detail {

/// A commit that has no plan to make. It has few rows, which only insert into tables with room or
/// replace values; no code of the user's runs for them; and no other thread has a buffer open. It
/// gives the handles and rows that a Transaction would.
class ShortCommit : NonCopyable {
public:
    explicit ShortCommit(Core& core) : core_(&core) {}

    /// Returns false if what is staged takes a Transaction. `own` is the calling thread's writer,
    /// or null. The commit leaves its buffers open.
    [[nodiscard]] bool cut(const CommandWriter* own);

    [[nodiscard]] IdSet new_entities() const;

    /// If it throws, nothing has changed.
    void apply();

    /// Whether the caller may go on in its open buffers. Handles expire by their serials, so each
    /// that is staged later must be above all that have been committed. And a serial from an old
    /// buffer shows as out only in the turn after a commit that has created entities.
    [[nodiscard]] bool keeps_serials_rising() const;

private:
    struct Due {
        CommandBuffer* buffer;
        const Table* table; ///< Null for commands.
    };

    [[nodiscard]] bool add(CommandBuffer& buffer);
    [[nodiscard]] const Table* find_table(CommandBuffer& buffer) const;
    [[nodiscard]] bool only_replaces(const Command& command) const;

    Core* core_;
    InlineVector<Due, 8> due_;
    InlineVector<StagedRows, 8> runs_;
    std::size_t rows_ = 0;
    std::size_t created_ = 0;
};

} // namespace weft::detail
