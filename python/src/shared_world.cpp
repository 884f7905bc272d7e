#include "shared_world.hpp"

namespace weft::binding {

/// Under the mutex.
bool SharedWorld::try_take(Holder holder) {
    if (holder_ != Holder::nobody) {
        return false;
    }
    holder_ = holder;
    holding_thread_ = std::this_thread::get_id();
    return true;
}

void SharedWorld::take(Holder holder) {
    if (const std::lock_guard lock(mutex_); try_take(holder)) {
        return;
    }
    // A block may be waiting for this very thread, so the wait for one has an end.
    constexpr std::chrono::milliseconds slice{50};
    constexpr int most_slices_for_block = 100;
    for (int slices_for_block = 0;; check_signals()) {
        bool is_taken = false;
        without_gil([&] {
            std::unique_lock lock(mutex_);
            if (holder_ != Holder::nobody && holding_thread_ == std::this_thread::get_id()) {
                throw Error("weft: the world cannot be called inside its own 'columns' block, or "
                            "inside another of its calls; do that before or after");
            }
            is_taken = is_free_.wait_for(lock, slice, [&] { return try_take(holder); });
            slices_for_block = holder_ == Holder::block ? slices_for_block + 1 : 0;
        });
        if (is_taken) {
            return;
        }
        if (slices_for_block == most_slices_for_block) {
            throw Error("weft: another thread has kept the world in a 'columns' block for 5 s");
        }
    }
}

void SharedWorld::give_back() noexcept {
    const std::lock_guard lock(mutex_);
    holder_ = Holder::nobody;
    is_free_.notify_one();
}

void SharedWorld::use_if_free(const std::function<void()>& work) {
    if (const std::lock_guard lock(mutex_); !try_take(Holder::call)) {
        return;
    }
    try {
        work();
    } catch (...) {
        give_back();
        throw;
    }
    give_back();
}

} // namespace weft::binding
