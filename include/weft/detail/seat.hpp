#pragma once

// The half of a world's biased lock that runs inline. lib/exec/bias.hpp explains the whole.

#include <atomic>
#include <cstdint>

namespace weft::detail {

/// Who may use a world with no atomic read-modify-write: one thread, by the address of its Seat;
/// or all threads that only read; or `no_holder`. It is never null, which stands for no seat.
using BiasWord = std::atomic<const void*>;

inline constexpr char no_holder = 0;

/// Where one thread says which world it is inside. Seats are never freed, so another thread may
/// look at one at any time.
struct alignas(64) Seat {
    /// The world that it is visiting, or null.
    std::atomic<const BiasWord*> visited = nullptr;
    /// The address of the BiasWord under which it holds `claim`, and a bit for the structure; or 0.
    std::atomic<std::uintptr_t> held = 0;
    std::atomic<void*> claim = nullptr;
    /// What `held` was when another thread ended that bias. Under the mutex of that world's lock.
    std::atomic<std::uintptr_t> adopted = 0;
    /// What it is using of an object that is seldom freed. See UserCount.
    std::atomic<const void*> used = nullptr;
    std::atomic<bool> is_taken = false;
    /// What stands for all readers, if this seat is among them.
    const void* readers = nullptr;
};

/// Keeps the compiler from moving a load above a store. The thread that ends a bias does the same
/// for the processor, with a barrier on all threads.
inline void light_barrier() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

/// A short stay in a world under its bias. A thread that ends the bias waits for it, so it must
/// take no lock, run no code of the user's, and begin no other visit.
class Visit {
public:
    enum class Purpose : bool { read, change };

    /// It is open if the bias is the seat's own, or will do for the purpose.
    Visit(const BiasWord& bias, Seat& seat, Purpose purpose) : seat_(&seat) {
        // Both stores pair with the loads in `Bias::await_visit`.
        seat.visited.store(&bias, std::memory_order_release);
        light_barrier();
        // Pairs with the store in `Bias::grant_to_readers`.
        if (const void* const holder = bias.load(std::memory_order_acquire); holder != &seat)
            [[unlikely]] {
            is_open_ = purpose == Purpose::read && holder == seat.readers;
        }
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { seat_->visited.store(nullptr, std::memory_order_release); }

    explicit operator bool() const { return is_open_; }

private:
    Seat* seat_;
    bool is_open_ = true;
};

} // namespace weft::detail
