#pragma once

#include "support/utility.hpp"

#include <weft/sim/rng.hpp>

#include <atomic>
#include <cstdint>
#include <string_view>

namespace weft::detail {

/// What snapshots and files keep of a world's random numbers.
struct StoredDraws {
    std::uint64_t seed = 0;
    std::uint64_t passes = 0; ///< That have drawn outside a step.
    std::uint64_t hooks = 0;  ///< Apart from the passes, since their number differs between ranks.

    friend bool operator==(const StoredDraws&, const StoredDraws&) = default;
};

/// Where the Rng parameters of a world's closures come from.
class Draws {
public:
    /// While it lasts, passes draw from the stream of the job that makes them.
    class Job : NonCopyable {
    public:
        Job(Draws& draws, RngSource source) : source_(source), scope_(draws.job_, this) {}

    private:
        friend Draws;

        RngSource source_;
        mutable std::uint64_t passes_ = 0;
        ScopedValue<const Job*> scope_;
    };

    /// Closures in no step have no tick, and are counted instead.
    enum class Counter : std::uint8_t { passes, hooks, local };

    Draws(std::uint64_t seed, std::uint64_t rank) : seed_(seed), rank_(rank) {}

    /// FNV-1a, which is the same on every platform.
    static std::uint64_t stream_of(std::string_view name) {
        std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
        for (const char letter : name) {
            hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100'0000'01b3;
        }
        return hash;
    }

    [[nodiscard]] RngSource for_step(std::uint64_t stream, std::uint64_t tick) const {
        return {seed_, tick, stream, rank_};
    }

    /// For any thread that has a claim.
    [[nodiscard]] RngSource next(Counter counter) {
        const auto number = static_cast<std::size_t>(counter);
        return for_step(0, counts_[number]++).branch(number);
    }

    /// For any thread that has a claim, and a pass that is no step.
    [[nodiscard]] RngSource next_pass(bool is_in_local_frame) {
        return job_ != nullptr ? job_->source_.branch(job_->passes_++)
                               : next(is_in_local_frame ? Counter::local : Counter::passes);
    }

    [[nodiscard]] StoredDraws store() const { return {seed_, counts_[0], counts_[1]}; }

    void restore(const StoredDraws& stored) noexcept {
        seed_ = stored.seed;
        counts_[0] = stored.passes;
        counts_[1] = stored.hooks;
    }

private:
    std::uint64_t seed_;
    std::uint64_t rank_;
    const Job* job_ = nullptr;
    std::array<std::atomic<std::uint64_t>, 3> counts_{};
};

} // namespace weft::detail
