#include "world/held_sets.hpp"

#include "storage/invariant.hpp"
#include "world/core.hpp"

#include <algorithm>

namespace weft::detail {

void HeldSets::link(SetState& set, SetState*& list) noexcept {
    set.next_ = std::exchange(list, &set);
    set.link_ = &list;
    if (set.next_ != nullptr) {
        set.next_->link_ = &set.next_;
    }
}

void HeldSets::unlink(SetState& set) noexcept {
    if (set.link_ != nullptr) {
        *set.link_ = set.next_;
        if (set.next_ != nullptr) {
            set.next_->link_ = set.link_;
        }
        set.link_ = nullptr;
    }
}

void HeldSets::watch(SetState& set) noexcept {
    const std::lock_guard lock(mutex_);
    unlink(set);
    if (!set.rows_.empty()) {
        link(set, located_);
        set.patience_ = set.rows_.size();
    }
}

void HeldSets::release(SetState& set) noexcept {
    const std::lock_guard lock(mutex_);
    unlink(set);
}

void HeldSets::prepare_for_moves(FunctionRef<bool(const RowSet&)> affected,
                                 const SetState* spared) {
    const std::lock_guard lock(mutex_);
    for (SetState* next = located_; next != nullptr;) {
        SetState& set = *std::exchange(next, next->next_);
        if (&set == spared) {
            continue;
        }
        // A set elsewhere keeps its rows, but only until asking it has cost as much as forgetting
        // them would: many small sets must not slow down every removal.
        if (set.patience_ > 0 && !affected(set.rows_)) {
            --set.patience_;
            continue;
        }
        set.write_down_handles(*world_);
        unlocate(set);
    }
}

void HeldSets::unlocate(SetState& set) noexcept {
    set.forget_rows();
    unlink(set);
    link(set, unlocated_);
}

void HeldSets::end_interlude(const SetState* spared) noexcept {
    const std::lock_guard lock(mutex_);
    in_interlude_ = false;
    for (SetState* next = located_; next != nullptr;) {
        SetState& set = *std::exchange(next, next->next_);
        if (&set != spared && set.handles_ != nullptr) {
            unlocate(set);
        }
    }
}

void HeldSets::watch_unlocated(SetState& set) noexcept {
    const std::lock_guard lock(mutex_);
    unlocate(set);
}

void HeldSets::relocate(SetState& set, RowSet rows) noexcept {
    if (rows.empty()) {
        set.forget_members();
    } else {
        set.rows_ = std::move(rows);
        set.handles_in_order_ = false;
    }
    watch(set);
}

void HeldSets::release_emptied() noexcept {
    const std::lock_guard lock(mutex_);
    const auto alive = [&](Entity entity) {
        return world_->storage.entities.find(entity) != nullptr;
    };
    for (SetState* next = unlocated_; next != nullptr;) {
        SetState& set = *std::exchange(next, next->next_);
        if (std::ranges::none_of(*set.handles_, alive)) {
            unlink(set);
            set.forget_members();
        }
    }
}

void HeldSets::expire_all() noexcept {
    const std::lock_guard lock(mutex_);
    while (SetState* const set = located_ != nullptr ? located_ : unlocated_) {
        unlink(*set);
        set->forget_members();
        set->forget_rows(); // So that a call which is already waiting for its claim throws too.
        set->fate_ = SetState::Fate::expired;
    }
}

void HeldSets::abandon() noexcept {
    release_emptied();
    const std::lock_guard lock(mutex_);
    while (SetState* const set = located_ != nullptr ? located_ : unlocated_) {
        set->fate_ = SetState::Fate::orphaned;
        unlink(*set);
        set->forget_members();
    }
    world_ = nullptr;
}

void HeldSets::validate() {
    const std::lock_guard lock(mutex_);
    const Storage& storage = world_->storage;
    for (const SetState* set = located_; set != nullptr; set = set->next_) {
        require_invariant(set->located_ && !set->rows_.empty(), "a watched set has rows");
        for (const RowBlock& block : set->rows_.blocks()) {
            Picks picks;
            require_invariant(block.count > 0 && block.list(picks).size() == block.count,
                              "a set stores no empty block, and counts right");
            require_invariant(index(block.first.table) < storage.tables.size() &&
                                  block.first.row + picks[block.count - 1] <
                                      storage.tables[block.first.table].end(),
                              "a set's rows exist");
        }
        require_invariant(set->handles_ == nullptr || storage.rows_of(*set->handles_) == set->rows_,
                          "a set's rows and handles agree");
    }
    for (const SetState* set = unlocated_; set != nullptr; set = set->next_) {
        require_invariant(!set->located_ && set->handles_ != nullptr,
                          "a set without rows has handles");
    }
}

} // namespace weft::detail
