#include "exec/bias.hpp"

#include "platform/waiting.hpp"

#include <algorithm>

namespace weft::detail {

Seat* Seats::take() noexcept {
    for (std::size_t number = 0; number < all_.size(); ++number) {
        if (Seat& seat = all_[number]; !seat.is_taken && !seat.is_taken.exchange(true)) {
            for (std::size_t used = used_;
                 used <= number && !used_.compare_exchange_strong(used, number + 1);) {
            }
            seat.readers = this;
            return &seat;
        }
    }
    return nullptr;
}

bool UserCount::is_zero() const {
    if (!seats_->used().empty()) {
        process_barrier();
    }
    // Pairs with the stores in User.
    const auto uses = [&](const Seat& s) { return s.used.load(std::memory_order_acquire) == this; };
    return others_ == 0 && std::ranges::none_of(seats_->used(), uses);
}

void Bias::await_visit(const Seat& seat) const {
    // Pairs with the stores in Visit.
    for (int spins = 0; seat.visited.load(std::memory_order_acquire) == &holder_;) {
        if (spins < spins_before_sleep) {
            ++spins;
            spin_pause();
        } else {
            nap();
        }
    }
}

Bias::Hold Bias::end_for_owner(Seat& owner) {
    holder_ = &no_holder;
    process_barrier();
    await_visit(owner);
    // Both loads pair with the stores in `mark`.
    const std::uintptr_t held = owner.held.load(std::memory_order_acquire);
    if (!is_here(held)) {
        return {};
    }
    owner.adopted = held;
    return {owner.claim.load(std::memory_order_relaxed), (held & structure) != 0};
}

bool Bias::was_seen(Seat& seat) {
    return seat.adopted.exchange(0) == seat.held.exchange(0);
}

void Bias::end_for_readers() {
    holder_ = &no_holder;
    process_barrier();
    for (const Seat& seat : seats_->used()) {
        await_visit(seat);
    }
}

} // namespace weft::detail
