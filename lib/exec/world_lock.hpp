#pragma once

// The one lock of a world. It has two levels.
//
// A *claim* says which components and resources its holder touches, or that it holds everything.
// Claims wait in one queue, in order of arrival, and stay in it while they are held. One is granted
// when nothing ahead of it conflicts with it, held or waiting, so nobody starves. A claim is asked
// for whole, by a thread that holds no other, so nobody waits in a circle.
//
// The *structure* is locked by the holder of a claim on everything, while it moves rows. Readers
// such as `World::size` share it, and take no claim: they may come from a closure of another world,
// and two of those could wait for each other. Readers and writers take turns. A writer waits for
// the readers that are in, and when it is done, it lets in all those that came meanwhile.
//
// With no contention, the state is one word: the address of the only claim, and a bit for the
// structure. A claim, with the structure or without, is then one compare-and-swap. Whoever has to
// wait takes the mutex, sets the bit `queued`, and moves that claim into the queue. Each
// compare-and-swap then fails, until the queue is down to one claim and the word takes it back.
//
// A reader raises a count and then reads the word; a writer sets its bit and then reads the count.
// All of these are sequentially consistent, so at least one of the two sees the other.
//
// With a Bias to one thread, the word is that thread's Seat and the bit `biased`. Every ordinary
// path then takes the mutex, and there first ends the bias. A bias to readers counts as one more
// reader, which the next writer sends away.

#include "exec/access.hpp"
#include "exec/bias.hpp"
#include "support/utility.hpp"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace weft::detail {

class WorldLock {
public:
    struct Request {
        const Access* access = nullptr; ///< Null for everything.
        bool locks_structure = false;   ///< Only for a claim on everything.

        bool only_borrows_workers = false; ///< If so, its holder writes no value.
    };

    /// A place in the queue. It must stay where it is from `acquire` to `release`. The word takes
    /// the low three bits of its address.
    struct alignas(8) Claim : Request {
        // NOLINTNEXTLINE(*-member-init): most claims never enter the queue.
        explicit Claim(Request request) : Request(request) {}
        /// For the structure.
        constexpr Claim() : Request{.locks_structure = true}, place{} {}

        /// The lock's, under its mutex.
        struct Place {
            Claim* ahead;
            Claim* behind;
            std::size_t blockers; ///< The claims ahead that conflict with this one.
            std::condition_variable* granted;
        } place;
    };

    /// It is biased after `streak` claims by one thread with none by another between them, or after
    /// as many short glances by any threads; or with a streak of 0, never.
    WorldLock(const Seats& seats, std::uint32_t streak) : streak_(streak), bias_(seats) {}

    // Each call takes the seat of the calling thread, or null if that has none.

    void acquire(Claim& claim, Seat* seat) {
        if (!try_acquire_biased(claim, seat)) [[unlikely]] {
            acquire_unbiased(claim);
        }
    }
    // The two halves of `acquire`.
    [[nodiscard]] bool try_acquire_biased(Claim& claim, Seat* seat) {
        if (!bias_.can_hold(seat)) [[unlikely]] {
            return false;
        }
        return try_mark(*seat, {&claim, claim.locks_structure});
    }
    void acquire_unbiased(Claim& claim);
    /// For a claim that does not lock the structure. It fails if there is any other.
    [[nodiscard]] bool try_acquire(Claim& claim, Seat* seat);
    void release(Claim& claim, Seat* seat) noexcept {
        if (!bias_.has_hold(seat) || !try_mark(*seat, {})) [[unlikely]] {
            release_unbiased(claim, seat);
        }
    }

    // For the holder of a claim on everything that does not lock the structure itself.

    void lock_structure(Seat* seat);
    void unlock_structure(Seat* seat) noexcept;

    // For readers of the structure.

    void lock_shared(const Seat* seat) {
        ++readers_;
        if (const Word word = word_; (word & (structure | biased)) != 0 && word != word_for(seat)) {
            wait_for_writer();
        }
    }
    void unlock_shared() noexcept {
        if (--readers_ == 0 && (word_ & structure) != 0) {
            const std::lock_guard lock(mutex_);
            turn_ended_.notify_all();
        }
    }
    /// For a reader that is in, and that a Visit would have served.
    void count_short_glance() noexcept;

    [[nodiscard]] const Bias& bias() const { return bias_; }

    /// Whether a claim that is held now could write what `access` reads.
    [[nodiscard]] bool is_written(const Access& access);

    /// It is 0 only if nobody has a claim.
    [[nodiscard]] const std::atomic<std::uintptr_t>& word() const { return word_; }
    /// Whether no thread but this seat's can have a claim.
    [[nodiscard]] bool is_free_for(const Seat* seat) const {
        const Word word = word_;
        return word == 0 || word == word_for(seat);
    }

    // Tests wait on these, and not on a clock.

    [[nodiscard]] std::size_t waiting_claims() const { return waiting_claims_; }
    [[nodiscard]] std::size_t waiting_readers() const { return waiting_readers_; }

private:
    using Word = std::uintptr_t;
    static constexpr Word structure = 1;
    static constexpr Word queued = 2;
    static constexpr Word biased = 4;

    class QueuedState;

    static Word word_for(const Claim& claim) {
        return reinterpret_cast<Word>(&claim) | (claim.locks_structure ? structure : 0);
    }

    static Word word_for(const Seat* owner) { return reinterpret_cast<Word>(owner) | biased; }

    /// Returns false if the bias ended first. The lock is then in its ordinary state, as it was
    /// before this call.
    bool try_mark(Seat& seat, Bias::Hold hold) {
        if (bias_.mark(seat, hold)) [[likely]] {
            return true;
        }
        return was_seen(seat);
    }
    WEFT_COLD bool was_seen(Seat& seat);
    void offer_bias(Seat& seat) noexcept;
    void end_readers_bias();

    void release_unbiased(Claim& claim, Seat* seat) noexcept;
    void acquire_queued(Claim& claim);
    void release_queued(Claim& claim) noexcept;
    void wait_for_readers();
    void wait_for_writer();
    template <class Condition>
    void wait_until(Condition condition);

    std::atomic<Word> word_ = 0;
    std::atomic<std::size_t> readers_ = 0;

    // Threads race on these freely: they only say when to offer a bias, so all access is relaxed.
    std::atomic<const Seat*> latest_claimer_ = nullptr;
    std::atomic<std::uint32_t> claims_in_row_ = 0;
    std::atomic<std::uint32_t> short_glances_ = 0;
    const std::uint32_t streak_;

    alignas(cache_line) Bias bias_; ///< Readers keep it in their caches while claims come and go.

    // These change only under the mutex.
    std::mutex mutex_;
    Claim* last_ = nullptr;
    std::atomic<std::size_t> waiting_claims_ = 0;
    std::atomic<std::size_t> waiting_readers_ = 0;
    std::atomic<std::uint64_t> reader_turns_ = 0;
    std::condition_variable turn_ended_;
};

} // namespace weft::detail
