#pragma once

#include "support/joining_thread.hpp"

#include <weft/weft.hpp>

#include <atomic>
#include <cstddef>
#include <functional>
#include <thread>

namespace test {

/// How many threads the worlds of this run have: WEFT_TEST_THREADS, or 2.
int thread_count();

/// Runs `body(0)` to `body(count - 1)` on a plain thread each, and joins them.
void on_threads(int count, const std::function<void(int)>& body);

/// Waits until `count` claims on the world are waiting in line.
void await_waiting_claims(const weft::World& world, std::size_t count);

/// Keeps a thread busy for long enough that a pass over a few dozen entities is worth spreading.
void toil();

/// Holds a thread at one point of the test's choosing.
class Gate {
public:
    /// For the thread to be held.
    void pass() {
        reached_ = true;
        wait_for(open_);
    }

    void await_arrival() const { wait_for(reached_); }
    void open() { open_ = true; }

private:
    static void wait_for(const std::atomic<bool>& flag) {
        while (!flag) {
            std::this_thread::yield();
        }
    }

    std::atomic<bool> reached_ = false;
    std::atomic<bool> open_ = false;
};

/// As `std::barrier`, which like `std::latch` can miss a notification with MinGW's g++ 12.
class Barrier {
public:
    explicit Barrier(std::size_t threads) : threads_(threads) {}

    void arrive_and_wait() {
        const std::size_t enough = (arrivals_++ / threads_ + 1) * threads_;
        while (arrivals_ < enough) {
            std::this_thread::yield();
        }
    }

private:
    std::size_t threads_;
    std::atomic<std::size_t> arrivals_ = 0;
};

} // namespace test
