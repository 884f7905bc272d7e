#pragma once

// Most worlds are used by one thread at a time, and the two atomic operations of a lock would be
// most of a small call. So after a long streak of calls, a WorldLock is *biased*: to the thread
// that made them, which is then its *owner*, or after many glances to all readers.
//
// A thread uses the bias with plain stores. It marks its Seat, and then checks that it still has
// the bias. To end the bias, another thread clears it, makes all threads pass through a barrier,
// and then reads the marks. If that barrier falls before the check, the check fails; and if it
// falls after, the mark is seen. The barrier costs microseconds, hence the long streak.
//
// There are two kinds of mark:
//
// - A Visit is short and never blocks, so the thread that ends the bias waits for it.
// - A *hold* stands for a claim, under which the owner may do anything for any time. The thread
//   that ends the bias *adopts* it as an ordinary claim, and goes on. The owner finds out at its
//   next check, and asks which of its marks was seen.
//
// A thread that ends gives its seat back. Any bias to that seat passes to the seat's next thread,
// unless somebody ends it first. Only the owner gives itself a bias, so a check cannot pass by
// mistake after the bias has ended and come back.
//
// tests/lock_model checks this file and WorldLock under a weak memory model.

#include <weft/detail/seat.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail {

/// The seats of one copy of Weft. Its address stands for all readers. A thread that gets none takes
/// each lock in the ordinary way.
class Seats {
public:
    explicit Seats(std::span<Seat> all) : all_(all) {}

    /// Null if all are taken.
    [[nodiscard]] Seat* take() noexcept;
    static void give_back(Seat& seat) noexcept { seat.is_taken = false; }

    /// Those that any thread has ever had.
    [[nodiscard]] std::span<Seat> used() const { return all_.first(used_); }

private:
    std::span<Seat> all_;
    std::atomic<std::size_t> used_ = 0;
};

/// Counts those who use something that is seldom freed. A user with a seat only marks that, and
/// whoever asks for the count pays for a barrier.
class UserCount {
public:
    class User {
    public:
        User(UserCount& count, Seat* seat) : count_(&count) {
            // Pairs with nothing: only this thread stores to it.
            if (seat != nullptr && seat->used.load(std::memory_order_relaxed) == nullptr)
                [[likely]] {
                seat_ = seat;
                // Both stores pair with the load in `is_zero`.
                seat->used.store(&count, std::memory_order_release);
                light_barrier();
            } else {
                ++count.others_;
            }
        }
        User(const User&) = delete;
        User& operator=(const User&) = delete;
        ~User() {
            if (seat_ != nullptr) [[likely]] {
                seat_->used.store(nullptr, std::memory_order_release);
            } else {
                --count_->others_;
            }
        }

    private:
        UserCount* count_;
        Seat* seat_ = nullptr;
    };

    explicit UserCount(const Seats& seats) : seats_(&seats) {}

    /// If it is, a later user sees what this thread has stored so far, if both accesses are
    /// sequentially consistent.
    [[nodiscard]] bool is_zero() const;

private:
    const Seats* seats_;
    std::atomic<std::size_t> others_ = 0;
};

class Bias {
public:
    /// What a hold stands for.
    struct Hold {
        void* claim = nullptr;
        bool locks_structure = false;
    };

    explicit Bias(const Seats& seats) : seats_(&seats) {}

    [[nodiscard]] const BiasWord& word() const { return holder_; }
    [[nodiscard]] bool is_for_readers() const { return holder_ == seats_; }

    // For a seat's own thread.

    /// Whether it is the owner, and its seat is free for a hold.
    [[nodiscard]] bool can_hold(const Seat* seat) const {
        // These pair with nothing: only this thread stores the values that pass.
        return holder_.load(std::memory_order_relaxed) == seat &&
               seat->held.load(std::memory_order_relaxed) == 0;
    }
    /// Whether it has a hold here, which may have been adopted since.
    [[nodiscard]] bool has_hold(const Seat* seat) const {
        // Pairs with nothing: only this thread stores to it.
        if (seat == nullptr) [[unlikely]] {
            return false;
        }
        return is_here(seat->held.load(std::memory_order_relaxed));
    }
    /// Marks a hold, or with no claim the end of one. If it returns false, the bias has ended, and
    /// the thread must call `was_seen`.
    bool mark(Seat& seat, Hold hold) const {
        // Both stores pair with the load of `held` in `end_for_owner`.
        if (hold.claim != nullptr) {
            seat.claim.store(hold.claim, std::memory_order_relaxed);
        }
        seat.held.store(mark_for(hold), std::memory_order_release);
        light_barrier();
        // Pairs with nothing: the barrier in `end_for_owner` orders it.
        return holder_.load(std::memory_order_relaxed) == &seat;
    }

    // Under the lock's mutex.

    /// Whether the thread that ended the bias saw the seat's latest mark, and not the one before.
    /// The seat has no hold afterwards.
    [[nodiscard]] static bool was_seen(Seat& seat);

    void grant(const Seat& owner) { holder_ = &owner; }
    void grant_to_readers() { holder_ = seats_; }
    /// Returns the owner's hold, which the caller must adopt.
    [[nodiscard]] Hold end_for_owner(Seat& owner);
    void end_for_readers();

private:
    static constexpr std::uintptr_t structure = 1;

    [[nodiscard]] std::uintptr_t address() const {
        return reinterpret_cast<std::uintptr_t>(&holder_);
    }
    [[nodiscard]] std::uintptr_t mark_for(Hold hold) const {
        return hold.claim != nullptr ? address() | (hold.locks_structure ? structure : 0) : 0;
    }
    [[nodiscard]] bool is_here(std::uintptr_t mark) const {
        return (mark & ~structure) == address();
    }
    void await_visit(const Seat& seat) const;

    BiasWord holder_ = &no_holder;
    const Seats* seats_;
};

} // namespace weft::detail
