#pragma once

#include "exec/workers.hpp"
#include "storage/memory_pool.hpp"

#include <deque>

namespace weft::detail {

/// A MemoryPool for each worker, so that those of a loop share no list of spares. A block goes back
/// to the pool that it came from, and a pool that has no spare takes one from the others.
class WorkerPools {
public:
    WorkerPools(std::size_t workers, std::size_t spare_bytes) {
        for (std::size_t i = 0; i < workers; ++i) {
            pools_.emplace_back(spare_bytes).share_spares_with(pools_.front());
        }
    }

    /// Outside a parallel loop, all threads have the first.
    [[nodiscard]] MemoryPool& own() {
        const std::size_t number = Workers::own_number();
        return pools_[number < pools_.size() ? number : number % pools_.size()];
    }

    [[nodiscard]] std::size_t bytes() const {
        std::size_t total = 0;
        for (const MemoryPool& pool : pools_) {
            total += pool.bytes(); // One alone may wrap around, since blocks move between them.
        }
        return total;
    }

    void release_spares() noexcept {
        for (MemoryPool& pool : pools_) {
            pool.release_spares();
        }
    }

private:
    std::deque<MemoryPool> pools_;
};

} // namespace weft::detail
