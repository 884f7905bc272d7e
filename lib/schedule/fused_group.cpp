#include "schedule/fused_group.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// Less than this is likely to be in some cache already, and then streaming only adds work.
constexpr std::size_t bytes_worth_streaming = std::size_t{24} << 20;
constexpr std::size_t streaming_turn = 128;

} // namespace

/// One system's part in one range. It has a stager of its own for the whole range, so that what it
/// stages stays together and in serial order.
class Strand::Seat {
public:
    Seat(const Frame& frame, Rider rider, OrderTag tag)
        : pass_(rider.pass), activity_{frame.core, &pass_->kernel().kernel(), nullptr},
          stager_({&pass_->outbox(), tag}) {
        pass_->kernel().start_columns(columns_);
    }
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat() { stager_.close_all(); }

    /// Returns whether the system visits that table.
    bool enter(const Table& table) {
        leg_ = pass_->itinerary().leg_for(table);
        if (leg_ != nullptr) {
            pass_->kernel().find_columns(table, columns_);
        }
        return leg_ != nullptr;
    }

    void run(ThreadState& thread, std::size_t first, std::size_t count) {
        if (leg_ != nullptr) {
            const ActivityScope activity(thread, activity_);
            const StagerScope staging(thread, &stager_);
            pass_->sweep().run({leg_, first, count}, columns_.data());
        }
    }

    Nanoseconds spent{};

private:
    StandingPass* pass_;
    Activity activity_;
    Stager stager_;
    const Itinerary::Leg* leg_ = nullptr;
    BoundKernel::Columns columns_;
};

bool Strand::try_fuse(BoundStep& next) {
    const auto reaches_across = [&](const BoundStep* step) {
        return conflict_beyond_rows(step->access(), next.access());
    };
    // Systems that can share no table gain nothing from it, and are left free to overlap.
    const auto meets = [&](const BoundStep* step) {
        return can_meet(step->access(), next.access());
    };
    const bool fuses = steps_.size() < most_steps && steps_[0]->can_fuse() && next.can_fuse() &&
                       next.record().after.empty() && std::ranges::any_of(steps_, meets) &&
                       std::ranges::none_of(steps_, reaches_across);
    if (fuses) {
        steps_.push_back(&next);
    }
    return fuses;
}

bool Strand::run(const Frame& frame) {
    if (steps_.size() == 1) {
        const bool admitted = steps_[0]->admit(frame);
        if (admitted) {
            steps_[0]->run(frame);
        }
        return admitted;
    }

    InlineVector<const Itinerary*, most_steps> itineraries;
    riders_.resize(0);
    step_ = 1;
    for (BoundStep* step : steps_) {
        if (step->admit(frame)) {
            StandingPass& pass = step->begin_update(frame);
            riders_.push_back({step, &pass});
            itineraries.push_back(&pass.itinerary());
            step_ = std::max(step_, pass.sweep().step());
        }
    }
    itinerary_.assign_union({itineraries.begin(), itineraries.end()});
    streams_ = is_worth_streaming(frame);
    frame.core->pacer.run(*frame.workers, &estimate_, itinerary_.size(),
                          [&](Range range) { Workers::isolate([&] { run_range(frame, range); }); });
    for (const Rider rider : riders_) {
        rider.step->finish_update(frame);
    }
    return riders_.size() > 0;
}

bool Strand::is_worth_streaming(const Frame& frame) const {
    // The clock and a capture cost too much for a short turn, and no turn may cut a step.
    const auto captures = [](Rider rider) { return rider.pass->kernel().kernel().captures > 0; };
    if (itinerary_.size() < 16 * block_rows || riders_.size() < 2 || frame.timed ||
        step_ > streaming_turn || std::ranges::any_of(riders_, captures)) {
        return false;
    }
    ComponentMask used;
    for (const Rider rider : riders_) {
        used = used | rider.step->access().rows.touched();
    }
    std::size_t bytes = 0;
    itinerary_.walk({0, itinerary_.size()}, [&](const Itinerary::Stretch& stretch) {
        bytes += stretch.count * Lookahead(*stretch.leg->table, used).row_bytes();
    });
    return bytes >= bytes_worth_streaming;
}

void Strand::run_range(const Frame& frame, Range range) const {
    range = {itinerary_.round_down(range.begin, step_), itinerary_.round_down(range.end, step_)};
    ThreadState& thread = frame.core->threads.current();
    Seats seats;
    for (const Rider rider : riders_) {
        seats.emplace_back(frame, rider, OrderTag{range.begin});
    }
    if (streams_) {
        return itinerary_.walk(
            range, [&](const Itinerary::Stretch& stretch) { stream(thread, seats, stretch); });
    }

    const Instant start = frame.timed ? now() : Instant{};
    Instant latest = start;
    itinerary_.walk(range, [&](const Itinerary::Stretch& stretch) {
        for (Seat& seat : seats) {
            seat.enter(*stretch.leg->table);
        }
        const std::size_t end = stretch.skip + stretch.count;
        for (std::size_t first = stretch.skip; first < end;) {
            const std::size_t count = std::min(end - first, block_rows - first % block_rows);
            for (Seat& seat : seats) {
                seat.run(thread, first, count);
                if (frame.timed) {
                    const Instant before = std::exchange(latest, now());
                    seat.spent += latest - before;
                }
            }
            first += count;
        }
    });

    // A trace shows each system's share of the range in one piece.
    latest = start;
    for (std::size_t i = 0; frame.timed && i < riders_.size(); ++i) {
        frame.charge(riders_[i].step->record(), latest, seats[i].spent, Slice::fused);
        latest += seats[i].spent;
    }
}

/// Left alone, the first system to touch a column waits for memory, and memory idles while the
/// others compute. So turns are short, and before each system a few rows of the next are asked for:
/// more at once would fill the processor's queue of misses, and stall it.
void Strand::stream(ThreadState& thread, Seats& seats, const Itinerary::Stretch& stretch) const {
    const Table& table = *stretch.leg->table;
    InlineVector<Seat*, most_steps> visitors;
    ComponentMask used;
    for (std::size_t i = 0; i < riders_.size(); ++i) {
        if (seats[i].enter(table)) {
            used = used | riders_[i].step->access().rows.touched();
            visitors.push_back(&seats[i]);
        }
    }
    const Lookahead lookahead(table, used);
    const std::size_t share = divide_up(streaming_turn, visitors.size());
    const std::size_t end = stretch.skip + stretch.count;
    for (std::size_t first = stretch.skip; first < end;) {
        const std::size_t next = std::min(end, round_up(first + 1, streaming_turn));
        std::size_t asked = next;
        for (Seat* const seat : visitors) {
            lookahead.ask(asked, std::min(asked + share, end));
            asked += share;
            seat->run(thread, first, next - first);
        }
        first = next;
    }
}

} // namespace weft::detail
