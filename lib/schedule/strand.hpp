#pragma once

// A system that touches only its own row cannot tell whether the system before it has finished the
// other rows. So consecutive ones run block by block, each on the same block while it is in cache,
// with no barrier between them.

#include "schedule/bound_step.hpp"
#include "support/fixed_vector.hpp"

#include <span>
#include <vector>

namespace weft::detail {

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
