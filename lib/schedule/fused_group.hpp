#pragma once

// A system that touches only its own row cannot tell whether the system before it has finished the
// other rows. So consecutive ones run block by block, each on the same block while it is in cache,
// with no barrier between them.

#include "platform/platform.hpp"
#include "schedule/bound_step.hpp"
#include "storage/table.hpp"
#include "support/containers.hpp"
#include "support/utility.hpp"

#include <span>
#include <vector>

namespace weft::detail {

/// Asks for rows of a table before they are needed.
class Lookahead {
public:
    /// Leaves out components longer than a cache line, of which a closure may read only a part.
    Lookahead(const Table& table, const ComponentMask& used) {
        for (const auto& [component, data] : table.columns()) {
            if (used.has(component->id) && component->size <= cache_line) {
                streams_.push_back({data, component->size});
                row_bytes_ += component->size;
            }
        }
    }

    [[nodiscard]] std::size_t row_bytes() const { return row_bytes_; }

    /// Asks for the lines that begin in these rows, so that adjoining calls ask for each once.
    void ask(std::size_t first, std::size_t end) const {
        for (const auto [data, size] : streams_) {
            const std::size_t stop = end * size;
            for (std::size_t at = round_up(first * size, cache_line); at < stop; at += cache_line) {
                prefetch(data + at);
            }
        }
    }

private:
    struct Stream {
        const std::byte* data;
        std::size_t size;
    };

    InlineVector<Stream, 16> streams_;
    std::size_t row_bytes_ = 0;
};

/// What one task runs: a single step, or a run of fused systems.
class Strand {
public:
    explicit Strand(BoundStep& first) : steps_{&first} {}

    [[nodiscard]] std::span<BoundStep* const> steps() const { return steps_; }

    /// Adds the step that comes next, if it fuses with these.
    bool try_fuse(BoundStep& next);

    /// Returns whether any step was admitted.
    bool run(const Frame& frame);

private:
    static constexpr std::size_t most_steps = 16;
    class Seat;
    using Seats = FixedVector<Seat, most_steps>;

    struct Rider {
        BoundStep* step;
        StandingPass* pass;
    };

    [[nodiscard]] bool is_worth_streaming(const Frame& frame) const;
    void run_range(const Frame& frame, Range range) const;
    void stream(ThreadState& thread, Seats& seats, const Itinerary::Stretch& stretch) const;

    std::vector<BoundStep*> steps_;
    InlineVector<Rider, most_steps> riders_; ///< Those that run in this frame,
    Itinerary itinerary_;                    ///< and the tables that any of them visits.
    std::size_t step_ = 1;
    bool streams_ = false;
    Pacer::Estimate estimate_;
};

} // namespace weft::detail
