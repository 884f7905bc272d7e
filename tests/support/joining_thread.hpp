#pragma once

#include <thread>

namespace test {

/// As `std::jthread`, which libc++ has only from version 20.
class JoiningThread : public std::thread {
public:
    using std::thread::thread;
    JoiningThread(JoiningThread&&) noexcept = default;
    JoiningThread& operator=(JoiningThread&&) noexcept = default;

    ~JoiningThread() {
        if (joinable()) {
            join();
        }
    }
};

} // namespace test
