#pragma once

// Takes the place of the library's header of this name.

#include "checked_std.hpp"

namespace weft::detail {

inline constexpr int spins_before_sleep = 0;

inline void spin_pause() {}

inline void nap() noexcept {
    rl::yield(1, RL_INFO);
}

inline bool has_process_barrier() noexcept {
    return true;
}

inline void process_barrier() noexcept {
    if (lock_model::planted != lock_model::Fault::no_barrier) {
        rl::systemwide_fence(RL_INFO);
    }
}

} // namespace weft::detail
