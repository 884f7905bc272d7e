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

#include "exec/access.hpp"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace weft::detail {

class WorldLock {
public:
    /// A place in the queue. It must stay where it is from `acquire` to `release`.
    struct Claim {
        const Access* access = nullptr; ///< Null for everything.
        bool locks_structure = false;   ///< Only for a claim on everything.

        bool only_borrows_workers = false; ///< If so, its holder writes no value.

        // The lock's, under its mutex.
        Claim* ahead = nullptr;
        Claim* behind = nullptr;
        std::size_t blockers = 0; ///< The claims ahead that conflict with this one.
        std::condition_variable* granted = nullptr;
    };

    void acquire(Claim& claim) {
        if (Word free = 0; !word_.compare_exchange_strong(free, word_for(claim))) {
            acquire_queued(claim);
        } else if (claim.locks_structure && readers_ != 0) {
            wait_for_readers();
        }
    }
    /// For a claim that does not lock the structure. It fails if there is any other.
    [[nodiscard]] bool try_acquire(Claim& claim) {
        Word free = 0;
        return word_.compare_exchange_strong(free, word_for(claim));
    }
    void release(Claim& claim) noexcept {
        if (Word own = word_for(claim); !word_.compare_exchange_strong(own, 0)) {
            release_queued(claim);
        }
    }

    // For the holder of a claim on everything that does not lock the structure itself.

    void lock_structure();
    void unlock_structure() noexcept;

    // For readers of the structure.

    void lock_shared() {
        ++readers_;
        if ((word_ & structure) != 0) {
            wait_for_writer();
        }
    }
    void unlock_shared() noexcept {
        if (--readers_ == 0 && (word_ & structure) != 0) {
            const std::lock_guard lock(mutex_);
            turn_ended_.notify_all();
        }
    }

    /// Whether a claim that is held now could write what `access` reads.
    [[nodiscard]] bool is_written(const Access& access);

    /// It is 0 only if nobody has a claim.
    [[nodiscard]] const std::atomic<std::uintptr_t>& word() const { return word_; }

    // Tests wait on these, and not on a clock.

    [[nodiscard]] std::size_t waiting_claims() const { return waiting_claims_; }
    [[nodiscard]] std::size_t waiting_readers() const { return waiting_readers_; }

private:
    using Word = std::uintptr_t;
    static constexpr Word structure = 1;
    static constexpr Word queued = 2;

    class QueuedState;

    static Word word_for(const Claim& claim) {
        return reinterpret_cast<Word>(&claim) | (claim.locks_structure ? structure : 0);
    }

    void acquire_queued(Claim& claim);
    void release_queued(Claim& claim) noexcept;
    void wait_for_readers();
    void wait_for_writer();
    template <class Condition>
    void wait_until(Condition condition);

    std::atomic<Word> word_ = 0;
    std::atomic<std::size_t> readers_ = 0;

    // These change only under the mutex.
    std::mutex mutex_;
    Claim* last_ = nullptr;
    std::atomic<std::size_t> waiting_claims_ = 0;
    std::atomic<std::size_t> waiting_readers_ = 0;
    std::atomic<std::uint64_t> reader_turns_ = 0;
    std::condition_variable turn_ended_;
};

} // namespace weft::detail
