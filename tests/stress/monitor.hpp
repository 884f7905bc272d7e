#pragma once

#include "../support/joining_thread.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

namespace stress {

struct Options {
    double seconds = 10;
    int threads = 1;
    std::uint64_t seed = 0;
    double hang_seconds = 60;
    std::string program;
};

/// Counts operations and failures, shows progress, and ends the process if progress stops.
class Monitor {
public:
    explicit Monitor(Options options);
    Monitor(const Monitor&) = delete;
    Monitor& operator=(const Monitor&) = delete;
    ~Monitor() { finished_ = true; }

    [[nodiscard]] bool time_is_up() const { return elapsed() >= options_.seconds; }

    void count_operation() {
        // Pairs with nothing: ordering the actors would hide their races from ThreadSanitizer.
        operations_.fetch_add(1, std::memory_order_relaxed);
    }

    void check(bool holds, const char* promise) {
        if (!holds) {
            fail(promise);
        }
    }
    void fail(const std::string& what);

    /// Prints the closing lines, and returns the exit status.
    int finish();

private:
    [[nodiscard]] double elapsed() const;
    void watch();
    int print_verdict();

    Options options_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::atomic<std::uint64_t> operations_ = 0;
    std::atomic<std::uint64_t> failures_ = 0;
    bool on_terminal_;
    std::atomic<bool> finished_ = false;
    test::JoiningThread watchdog_;
};

} // namespace stress
