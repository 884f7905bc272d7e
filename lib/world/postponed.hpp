#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>

namespace weft::detail {

/// Calls on a world that a thread was in no place to make, such as the `on_detach` of a schedule
/// that was destroyed in a closure. The world's next structural call makes them first.
class Postponed {
public:
    [[nodiscard]] bool empty() const { return !has_any_; }
    [[nodiscard]] const std::atomic<bool>& has_any() const { return has_any_; }

    /// For any thread.
    void add(std::function<void()> call) {
        std::list<std::function<void()>> added{std::move(call)};
        const std::lock_guard lock(mutex_);
        calls_.splice(calls_.end(), added);
        has_any_ = true;
    }

    /// As in the destructors that they come from, their exceptions have nobody to go to.
    void run() noexcept {
        std::unique_lock lock(mutex_);
        const std::list<std::function<void()>> calls = std::exchange(calls_, {});
        has_any_ = false;
        lock.unlock();
        for (const std::function<void()>& call : calls) {
            try {
                call();
            } catch (...) {
            }
        }
    }

private:
    std::atomic<bool> has_any_ = false;
    std::mutex mutex_;
    std::list<std::function<void()>> calls_;
};

} // namespace weft::detail
