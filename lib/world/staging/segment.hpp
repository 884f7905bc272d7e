#pragma once

#include "storage/column.hpp"
#include "storage/handle.hpp"
#include "world/staging/block_pool.hpp"
#include "world/staging/command.hpp"

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

namespace weft::detail {

/// Counts the commits that have begun.
enum class Epoch : std::uint64_t {};

enum class BatchNumber : std::uint64_t {};

/// Staged entities of one combination of components, column by column, like a small table. Or else
/// staged commands, one to a row, with their values packed downwards from the end of the memory.
///
/// One thread writes rows and publishes their number, while a commit may be taking the earlier
/// ones. The writer seals the segment when it is done with it, and only then may it be freed.
///
///     0 <= taken <= cut <= published() <= capacity
struct Segment {
    /// Room for about `rows` rows, and at least one.
    Segment(const Registry& registry, const ComponentMask& components, std::size_t rows,
            BlockPool& pool);
    /// Room for commands and their values, of `bytes` in all.
    Segment(const Registry& registry, std::size_t bytes, BlockPool& pool);
    Segment(const Segment&) = delete;
    Segment& operator=(const Segment&) = delete;
    ~Segment() { drop_rows(published()); }

    [[nodiscard]] std::uint32_t published() const {
        // Pairs with the release store in StagedRow::publish.
        return row_count.load(std::memory_order_acquire);
    }

    /// The writer's last touch.
    void seal() noexcept {
        // Pairs with the acquire load in `spent`.
        sealed_.store(true, std::memory_order_release);
    }

    /// Whether nothing more can come of it.
    [[nodiscard]] bool spent() const {
        // Pairs with the release store in `seal`.
        return sealed_.load(std::memory_order_acquire) && taken == published();
    }

    [[nodiscard]] std::span<Command> due_commands() const {
        return {commands + taken, commands + cut};
    }

    /// Takes the rows up to `end` by destroying the values that they still hold.
    void drop_rows(std::uint32_t end) noexcept;

    // The writer's.
    std::atomic<std::uint32_t> row_count = 0;

    // Fixed by the time that the segment is posted.
    std::uint32_t capacity = 0;
    Serial first_serial{}; ///< That of row 0; the others follow.
    Epoch epoch{};
    Ticket ticket = Ticket::none; ///< For all its commands, if it came from an outbox.
    std::optional<BatchNumber> batch;
    bool is_of_frame = false; ///< Whether a frame left it staged, so that snapshots keep it.
    ComponentMask mask;
    std::vector<Column> columns;
    Command* commands = nullptr; ///< Null for a segment of entities.

    // The commit's.
    Segment* next = nullptr;
    std::uint32_t taken = 0;
    std::uint32_t cut = 0; ///< Where the running commit stops.

private:
    const Registry* registry_;
    std::atomic<bool> sealed_ = false;
    Allocation memory_;
};

} // namespace weft::detail
