#pragma once

// Within weft::detail, `std::` then finds these stand-ins first. So the library's own sources run
// under Relacy, which tries the orders of threads and the stale values that C++ allows.

// All that those sources need, before Relacy's macros and the stand-ins.
#include "exec/access.hpp"
#include "support/utility.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <optional>
#include <span>
#include <sstream>
#include <vector>

#include <relacy/relacy.hpp>

#undef delete
#undef free
#undef memory_order_acquire
#undef memory_order_relaxed
#undef memory_order_release
#undef memory_order_seq_cst
#undef new

namespace lock_model {

/// The checker must find each of these.
enum class Fault { none, no_barrier, no_release };
inline Fault planted = Fault::none;

inline rl::memory_order checked(std::memory_order order) {
    switch (order) {
    case std::memory_order_relaxed: return rl::mo_relaxed;
    case std::memory_order_acquire: return rl::mo_acquire;
    case std::memory_order_release:
        return planted == Fault::no_release ? rl::mo_relaxed : rl::mo_release;
    default: return rl::mo_seq_cst;
    }
}

} // namespace lock_model

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
namespace weft::detail::std {

using namespace ::std;

template <class T>
class atomic {
public:
    atomic(T value) { store(value, memory_order_relaxed); }
    atomic(::std::nullptr_t) : atomic(T{}) {}
    atomic(int value)
        requires is_unsigned_v<T>
        : atomic(static_cast<T>(value)) {}

    T load(memory_order order = memory_order_seq_cst) const {
        return value_of(word_.load(lock_model::checked(order), RL_INFO));
    }
    void store(T value, memory_order order = memory_order_seq_cst) {
        word_.store(word_of(value), lock_model::checked(order), RL_INFO);
    }
    T exchange(T value) {
        return value_of(word_.exchange(word_of(value), rl::mo_seq_cst, RL_INFO));
    }
    bool compare_exchange_strong(T& expected, T value) {
        return word_.compare_exchange_strong(expected, value, rl::mo_seq_cst, RL_INFO);
    }
    T fetch_or(T bits) { return word_.fetch_or(bits, rl::mo_seq_cst, RL_INFO); }

    operator T() const { return load(); }
    atomic& operator=(T value) {
        store(value);
        return *this;
    }
    T operator+=(T more) { return word_.fetch_add(more, rl::mo_seq_cst, RL_INFO) + more; }
    T operator++() { return *this += 1; }
    T operator--() { return *this += ~T{}; }
    void operator|=(T bits) { fetch_or(bits); }
    void operator&=(T bits) { word_.fetch_and(bits, rl::mo_seq_cst, RL_INFO); }

private:
    static uintptr_t word_of(T value) { return (uintptr_t)value; }
    static T value_of(uintptr_t word) { return (T)word; }

    rl::atomic<uintptr_t> word_;
};

class mutex {
public:
    void lock() { real.lock(RL_INFO); }
    void unlock() { real.unlock(RL_INFO); }

    rl::mutex real;
};

class condition_variable {
public:
    template <class Condition>
    void wait(unique_lock<mutex>& lock, Condition condition) {
        while (!condition()) {
            real_.wait(lock.mutex()->real, RL_INFO);
        }
    }
    void notify_one() { real_.notify_one(RL_INFO); }
    void notify_all() { real_.notify_all(RL_INFO); }

private:
    rl::condition_variable real_;
};

} // namespace weft::detail::std
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
