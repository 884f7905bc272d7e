#include "exec/world_lock.hpp"

#include "platform/platform.hpp"

#include <utility>

namespace weft::detail {

namespace {

bool conflict(const WorldLock::Claim& a, const WorldLock::Claim& b) {
    return a.access == nullptr || b.access == nullptr || conflict(*a.access, *b.access);
}

} // namespace

/// Holds the mutex, with every claim in the queue. Nobody else can change the word meanwhile.
class WorldLock::QueuedState : NonCopyable {
public:
    explicit QueuedState(WorldLock& lock) : lock_(&lock), guard_(lock.mutex_) {
        const Word word = lock.word_.fetch_or(queued);
        if (const Word claim = word & ~(structure | queued); claim != 0) {
            lock.last_ = reinterpret_cast<Claim*>(claim); // NOLINT(performance-no-int-to-ptr)
            lock.word_ = (word & structure) | queued;
        }
    }

    ~QueuedState() {
        Claim*& last = lock_->last_;
        if (lock_->waiting_readers_ == 0 && (last == nullptr || last->ahead == nullptr)) {
            lock_->word_ = reinterpret_cast<Word>(last) | (lock_->word_ & structure);
            last = nullptr;
        }
    }

private:
    WorldLock* lock_;
    std::lock_guard<std::mutex> guard_;
};

bool WorldLock::is_written(const Access& access) {
    const QueuedState state(*this);
    for (const Claim* claim = last_; claim != nullptr; claim = claim->ahead) {
        if (claim->blockers == 0 && !claim->only_borrows_workers &&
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
        claim.ahead = std::exchange(last_, &claim);
        if (claim.ahead != nullptr) {
            claim.ahead->behind = &claim;
        }
        for (const Claim* other = claim.ahead; other != nullptr; other = other->ahead) {
            claim.blockers += conflict(claim, *other) ? 1U : 0U;
        }
        claim.granted = &granted;
        waiting_claims_ += claim.blockers > 0 ? 1U : 0U;
    }
    {
        std::unique_lock lock(mutex_);
        granted.wait(lock, [&] { return claim.blockers == 0; });
        claim.granted = nullptr;
    }
    if (claim.locks_structure) {
        lock_structure();
    }
}

void WorldLock::release_queued(Claim& claim) noexcept {
    if (claim.locks_structure) {
        unlock_structure();
    }
    const QueuedState state(*this);
    for (Claim* other = claim.behind; other != nullptr; other = other->behind) {
        if (conflict(claim, *other) && --other->blockers == 0) {
            --waiting_claims_;
            other->granted->notify_one();
        }
    }
    (claim.behind != nullptr ? claim.behind->ahead : last_) = claim.ahead;
    if (claim.ahead != nullptr) {
        claim.ahead->behind = claim.behind;
    }
    claim.ahead = claim.behind = nullptr; // So that it can be used again.
}

void WorldLock::lock_structure() {
    if (Word word = word_ & ~queued; !word_.compare_exchange_strong(word, word | structure)) {
        const QueuedState state(*this);
        word_ |= structure;
    }
    if (readers_ != 0) {
        wait_for_readers();
    }
}

void WorldLock::unlock_structure() noexcept {
    if (Word word = word_ & ~queued; !word_.compare_exchange_strong(word, word & ~structure)) {
        const QueuedState state(*this);
        word_ &= ~structure;
        readers_ += waiting_readers_.exchange(0);
        ++reader_turns_;
        turn_ended_.notify_all();
    }
}

/// Most turns are far shorter than a sleep, so it spins first.
template <class Condition>
void WorldLock::wait_until(Condition condition) {
    for (int spins = 0; spins < 200; ++spins) {
        if (condition()) {
            return;
        }
        spin_pause();
    }
    std::unique_lock lock(mutex_);
    turn_ended_.wait(lock, condition);
}

void WorldLock::wait_for_readers() {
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
