#include "exec/job_shares.hpp"

#include "exec/rehearsal.hpp"
#include "platform/atomic_ref.hpp"

namespace weft::detail {

namespace {

std::uint64_t pack(std::uint64_t first, std::uint64_t end) {
    return end << 32 | first;
}

std::size_t first_of(std::uint64_t jobs) {
    return static_cast<std::uint32_t>(jobs);
}

std::size_t end_of(std::uint64_t jobs) {
    return static_cast<std::size_t>(jobs >> 32);
}

std::size_t count_of(std::uint64_t jobs) {
    return end_of(jobs) - first_of(jobs);
}

} // namespace

JobShares::JobShares(std::size_t jobs, std::size_t threads, Rehearsal* rehearsal)
    : shares_(threads), rehearsal_(rehearsal) {
    for (std::size_t i = 0; i < threads; ++i) {
        shares_[i] = {pack(divide_up(jobs * i, threads), divide_up(jobs * (i + 1), threads)), 0};
    }
}

JobShares::Cursor JobShares::join(std::size_t thread) {
    for (;; ++thread) {
        Share& share = shares_[thread % shares_.size()];
        if (std::uint32_t free = 0; as_atomic(share.has_owner).compare_exchange_strong(free, 1)) {
            return {*this, share};
        }
    }
}

std::optional<std::size_t> JobShares::Cursor::take() {
    if (all_->rehearsal_ != nullptr) {
        all_->rehearsal_->end_job();
    }
    std::uint64_t jobs = as_atomic(own_->jobs).load();
    while (count_of(jobs) > 0 && !all_->is_cancelled_) {
        if (as_atomic(own_->jobs).compare_exchange_strong(jobs, jobs + 1)) {
            return first_of(jobs);
        }
    }
    return std::nullopt;
}

std::optional<std::size_t> JobShares::Cursor::take_or_steal() {
    if (const std::optional<std::size_t> job = take()) {
        return job;
    }
    while (!all_->is_cancelled_ && all_->rehearsal_ == nullptr) {
        Share* victim = nullptr;
        std::uint64_t largest = 0;
        for (Share& share : std::span(all_->shares_.data(), all_->shares_.size())) {
            const std::uint64_t jobs = as_atomic(share.jobs).load();
            if (count_of(jobs) > count_of(largest)) {
                victim = &share;
                largest = jobs;
            }
        }
        if (victim == nullptr) {
            break;
        }
        const std::size_t middle = first_of(largest) + count_of(largest) / 2;
        const std::uint64_t kept = pack(first_of(largest), middle);
        if (as_atomic(victim->jobs).compare_exchange_strong(largest, kept)) {
            // Nobody else writes to a share that is empty.
            as_atomic(own_->jobs).store(pack(middle + 1, end_of(largest)));
            return middle;
        }
    }
    return std::nullopt;
}

} // namespace weft::detail
