#pragma once

// `std::atomic_ref`, or as much of it as Weft uses where the library lacks it: libc++ before 19.

#include <atomic>
#include <cstddef>

namespace weft::detail {

#if defined(__cpp_lib_atomic_ref)

template <class T>
using AtomicRef = std::atomic_ref<T>;

#else

/// For a value that is aligned to its size.
template <class T>
class AtomicRef {
public:
    explicit AtomicRef(T& value) : value_(&value) {}

    [[nodiscard]] T load(std::memory_order order = std::memory_order_seq_cst) const {
        T value;
        __atomic_load(value_, &value, static_cast<int>(order));
        return value;
    }
    void store(T value, std::memory_order order = std::memory_order_seq_cst) const {
        __atomic_store(value_, &value, static_cast<int>(order));
    }
    bool compare_exchange_strong(T& expected, T desired) const {
        return __atomic_compare_exchange(value_, &expected, &desired, false, __ATOMIC_SEQ_CST,
                                         __ATOMIC_SEQ_CST);
    }
    T fetch_or(T bits, std::memory_order order) const {
        return __atomic_fetch_or(value_, bits, static_cast<int>(order));
    }

private:
    T* value_;
};

#endif

template <class T>
AtomicRef<T> as_atomic(T& value) {
    return AtomicRef<T>(value);
}

} // namespace weft::detail
