#include "support/threads.hpp"

#include "world/core.hpp"

#include <chrono>
#include <cstdlib>
#include <string>
#include <vector>

namespace test {

int thread_count() {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
    const char* const setting = std::getenv("WEFT_TEST_THREADS");
    return setting != nullptr ? std::stoi(setting) : 2;
}

void on_threads(int count, const std::function<void(int)>& body) {
    std::vector<JoiningThread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) {
        threads.emplace_back(body, i);
    }
}

void await_waiting_claims(const weft::World& world, std::size_t count) {
    while (weft::detail::Core::of(world).lock.waiting_claims() != count) {
        std::this_thread::yield();
    }
}

void toil() {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(20);
    while (std::chrono::steady_clock::now() < end) {
    }
}

} // namespace test
