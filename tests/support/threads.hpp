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

} // namespace test
