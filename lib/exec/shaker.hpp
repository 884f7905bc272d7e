#pragma once

#include "support/utility.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace weft::detail {

class Workers;

/// For `Builder::shake`: runs work in random order, and on several threads however small it is. Any
/// thread may use it, and several at once.
class Shaker : NonCopyable {
public:
    explicit Shaker(std::uint64_t seed) : next_seed_(seed) {}

    /// Calls `body(begin, end)` for ranges that cover 0 to `rows` once. `rows` is at least 2.
    void run_ranges(const Workers& workers, std::size_t rows,
                    FunctionRef<void(std::size_t, std::size_t)> body);

    /// Runs jobs 0 to `count` - 1, even if there is no memory. `count` is at least 2.
    void run_jobs(const Workers& workers, std::size_t count,
                  FunctionRef<void(std::size_t)> job) noexcept;

private:
    std::size_t start_together(std::atomic<std::size_t>& started);

    std::atomic<std::uint64_t> next_seed_;
    std::atomic<int> waits_to_skip_ = 0;
    std::atomic<int> latest_pause_ = 0; ///< What that was last set to.
};

} // namespace weft::detail
