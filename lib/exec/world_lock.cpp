#include "exec/world_lock.hpp"

#include "platform/waiting.hpp"

#include <utility>

namespace weft::detail {

namespace {

bool conflict(const WorldLock::Claim& a, const WorldLock::Claim& b) {
    return a.access == nullptr || b.access == nullptr || conflict(*a.access, *b.access);
}

/// Counts one more, and returns true each time that makes `streak`.
bool count_to(std::atomic<std::uint32_t>& counter, std::uint32_t streak) {
    const std::uint32_t count = counter.load(std::memory_order_relaxed) + 1;
    counter.store(count < streak ? count : 0, std::memory_order_relaxed);
    return count == streak;
}

} // namespace

// NOLINTBEGIN(performance-no-int-to-ptr): the word holds an address and some bits.

/// Holds the mutex, with every claim in the queue, and no owner. Nobody else can change the word
/// meanwhile.
class WorldLock::QueuedState : NonCopyable {
public:
    explicit QueuedState(WorldLock& lock) : lock_(&lock), guard_(lock.mutex_) {
        const Word word = lock.word_.fetch_or(queued);
        const Word address = word & ~(structure | queued | biased);
        if (address == 0) {
            return;
        }
        const auto [claim, locks_structure] =
            (word & biased) != 0
                ? lock.bias_.end_for_owner(*reinterpret_cast<Seat*>(address))
                : Bias::Hold{reinterpret_cast<Claim*>(address), (word & structure) != 0};
        lock.last_ = static_cast<Claim*>(claim);
        if (claim != nullptr) {
            lock.last_->place = {};
        }
        lock.word_ = (locks_structure ? structure : 0) | queued;
    }

    ~QueuedState() {
        Claim*& last = lock_->last_;
        if ((lock_->word_ & biased) == 0 && lock_->waiting_readers_ == 0 &&
            (last == nullptr || last->place.ahead == nullptr)) {
            lock_->word_ = reinterpret_cast<Word>(last) | (lock_->word_ & structure);
            last = nullptr;
        }
    }

private:
    WorldLock* lock_;
    std::lock_guard<std::mutex> guard_;
};

// NOLINTEND(performance-no-int-to-ptr)

bool WorldLock::was_seen(Seat& seat) {
    const std::lock_guard lock(mutex_); // Whoever ends a bias holds it until the hold is adopted.
    return Bias::was_seen(seat);
}

void WorldLock::offer_bias(Seat& seat) noexcept {
    const QueuedState state(*this);
    if (last_ != nullptr || !has_process_barrier()) {
        return;
    }
    end_readers_bias();
    word_ = word_for(&seat); // As a writer does, it sets its bit and then reads the count.
    if (readers_ == 0) {
        bias_.grant(seat);
    } else {
        word_ = queued;
    }
}

void WorldLock::count_short_glance() noexcept {
    if (count_to(short_glances_, streak_) && has_process_barrier()) {
        const QueuedState state(*this);
        if ((word_ & structure) == 0 && !bias_.is_for_readers()) {
            ++readers_;
            bias_.grant_to_readers();
        }
    }
}

/// Under the mutex.
void WorldLock::end_readers_bias() {
    if (bias_.is_for_readers()) {
        bias_.end_for_readers();
        --readers_;
    }
}

void WorldLock::acquire_unbiased(Claim& claim) {
    if (Word free = 0; !word_.compare_exchange_strong(free, word_for(claim))) {
        acquire_queued(claim);
    } else if (claim.locks_structure && readers_ != 0) {
        wait_for_readers();
    }
}

bool WorldLock::try_acquire(Claim& claim, Seat* seat) {
    Word free = 0;
    return try_acquire_biased(claim, seat) || word_.compare_exchange_strong(free, word_for(claim));
}

void WorldLock::release_unbiased(Claim& claim, Seat* seat) noexcept {
    if (latest_claimer_.load(std::memory_order_relaxed) != seat) {
        latest_claimer_.store(seat, std::memory_order_relaxed);
        claims_in_row_.store(0, std::memory_order_relaxed);
    }
    const bool has_earned_bias = count_to(claims_in_row_, streak_);
    if (Word own = word_for(claim); !word_.compare_exchange_strong(own, 0)) {
        release_queued(claim);
    }
    if (has_earned_bias && seat != nullptr) {
        offer_bias(*seat);
    }
}

bool WorldLock::is_written(const Access& access) {
    const QueuedState state(*this);
    for (const Claim* claim = last_; claim != nullptr; claim = claim->place.ahead) {
        if (claim->place.blockers == 0 && !claim->only_borrows_workers &&
            (claim->access == nullptr || conflict(*claim->access, access))) {
            return true;
        }
    }
    return false;
}

void WorldLock::acquire_queued(Claim& claim) {
    std::condition_variable granted;
    {
        const QueuedState state(*this);
        claim.place = {};
        claim.place.ahead = std::exchange(last_, &claim);
        if (claim.place.ahead != nullptr) {
            claim.place.ahead->place.behind = &claim;
        }
        for (const Claim* other = claim.place.ahead; other != nullptr; other = other->place.ahead) {
            claim.place.blockers += conflict(claim, *other) ? 1U : 0U;
        }
        claim.place.granted = &granted;
        waiting_claims_ += claim.place.blockers > 0 ? 1U : 0U;
    }
    {
        std::unique_lock lock(mutex_);
        granted.wait(lock, [&] { return claim.place.blockers == 0; });
        claim.place.granted = nullptr;
    }
    if (claim.locks_structure) {
        lock_structure(nullptr);
    }
}

void WorldLock::release_queued(Claim& claim) noexcept {
    if (claim.locks_structure) {
        unlock_structure(nullptr);
    }
    const QueuedState state(*this);
    for (Claim* other = claim.place.behind; other != nullptr; other = other->place.behind) {
        if (conflict(claim, *other) && --other->place.blockers == 0) {
            --waiting_claims_;
            other->place.granted->notify_one();
        }
    }
    (claim.place.behind != nullptr ? claim.place.behind->place.ahead : last_) = claim.place.ahead;
    if (claim.place.ahead != nullptr) {
        claim.place.ahead->place.behind = claim.place.behind;
    }
}

void WorldLock::lock_structure(Seat* seat) {
    if (bias_.has_hold(seat) && try_mark(*seat, {seat->claim, true})) {
        return;
    }
    if (Word word = word_ & ~queued; !word_.compare_exchange_strong(word, word | structure)) {
        const QueuedState state(*this);
        word_ |= structure;
    }
    if (readers_ != 0) {
        wait_for_readers();
    }
}

void WorldLock::unlock_structure(Seat* seat) noexcept {
    if (bias_.has_hold(seat) && try_mark(*seat, {seat->claim, false})) {
        return;
    }
    if (Word word = word_ & ~queued; !word_.compare_exchange_strong(word, word & ~structure)) {
        const QueuedState state(*this);
        word_ &= ~structure;
        readers_ += waiting_readers_.exchange(0);
        ++reader_turns_;
        turn_ended_.notify_all();
    }
}

template <class Condition>
void WorldLock::wait_until(Condition condition) {
    for (int spins = 0; spins < spins_before_sleep; ++spins) {
        if (condition()) {
            return;
        }
        spin_pause();
    }
    std::unique_lock lock(mutex_);
    turn_ended_.wait(lock, condition);
}

void WorldLock::wait_for_readers() {
    if (bias_.is_for_readers()) {
        const std::lock_guard lock(mutex_);
        end_readers_bias();
    }
    wait_until([&] { return readers_ == 0; });
}

void WorldLock::wait_for_writer() {
    std::uint64_t turn = 0;
    {
        const QueuedState state(*this);
        if ((word_ & structure) == 0) {
            return;
        }
        turn = reader_turns_;
        ++waiting_readers_; // The writer counts them in again.
        --readers_;
        turn_ended_.notify_all();
    }
    wait_until([&] { return reader_turns_ != turn; });
}

} // namespace weft::detail
