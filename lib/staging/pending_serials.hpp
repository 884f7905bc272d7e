#pragma once

#include "staging/command_queue.hpp"

#include <algorithm>
#include <new>

namespace weft::detail {

/// The staged entities that a later commit may create, as of the queue's latest `cut` or
/// `free_spent`. It is made by the holder of a structural claim, and any threads may then ask it.
class PendingSerials : NonCopyable {
public:
    explicit PendingSerials(const CommandQueue& queue) noexcept {
        try {
            queue.for_each_pending([&](Serial first, Serial end) {
                runs_.push_back({first, end});
            });
            std::ranges::sort(runs_, {}, &Run::first);
            for (std::size_t i = 1; i < runs_.size(); ++i) {
                runs_[i].end = std::max(runs_[i].end, runs_[i - 1].end);
            }
        } catch (const std::bad_alloc&) {
            unlisted_ = &queue;
        }
    }

    [[nodiscard]] bool contains(Serial serial) const {
        if (unlisted_ == nullptr) {
            const Run* const run = std::ranges::upper_bound(runs_, serial, {}, &Run::end);
            return run != runs_.end() && run->first <= serial;
        }
        bool found = false;
        unlisted_->for_each_pending(
            [&](Serial first, Serial end) { found |= first <= serial && serial < end; });
        return found;
    }

private:
    struct Run {
        Serial first;
        Serial end;
    };

    InlineVector<Run, 16> runs_;
    const CommandQueue* unlisted_ = nullptr; ///< If there was no memory for the list.
};

} // namespace weft::detail
