#include "sets/sets.hpp"

#include "exec/parallel_rows.hpp"
#include "world/guards.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// Calls `visit(RowBlock, is_whole)` with the members to displace from each block in which rows
/// move, and whether those are all of that block's.
template <class Visit>
void for_each_displaced(const RowSet& rows, std::span<const RowBlock> moving, Visit visit) {
    // So few handles take less room than their bitmap. Displacing them all also takes the set out
    // of the index, so that many small sets do not slow down each move near them.
    constexpr std::size_t few = RowBlock::word_count;

    const auto skip_to = [](std::span<const RowBlock>& blocks, Location first) {
        blocks = {std::ranges::lower_bound(blocks, first, {}, &RowBlock::first), blocks.end()};
    };
    for (std::span<const RowBlock> own = rows.blocks(); !own.empty() && !moving.empty();) {
        if (own[0].first < moving[0].first) {
            skip_to(own, moving[0].first);
        } else if (moving[0].first < own[0].first) {
            skip_to(moving, own[0].first);
        } else {
            RowBlock displaced = own[0];
            if (displaced.count > few) {
                displaced.combine(moving[0], std::bit_and{});
            }
            if (displaced.count > 0) {
                visit(displaced, displaced.count == own[0].count);
            }
            own = own.subspan(1);
        }
    }
}

} // namespace

void add_owner(SetState& state) noexcept {
    ++state.pointers_;
}

void remove_owner(SetState& state) noexcept {
    if (state.pointers_ == 1 || --state.pointers_ == 0) {
        delete &state;
    }
}

SetState::SetState(std::shared_ptr<SetRegistry> owner)
    : owner_(std::move(owner)), displaced_(*owner_->pool_) {}

std::shared_ptr<MemoryPool> SetState::release_pool() noexcept {
    {
        const std::lock_guard lock(owner_->mutex_);
        owner_->remove(*this);
    }
    forget_order();
    MemoryPool* const pool = owner_->pool_.get();
    return {std::move(owner_), pool};
}

IdSet SetState::make_empty(const Core& core) {
    IdSet set;
    set.state_ = SetPointer(new (*core.pool) SetState(core.sets));
    return set;
}

IdSet SetState::make(const Core& core, RowSet rows) {
    if (rows.empty()) {
        return core.no_entities;
    }
    IdSet set = make_empty(core);
    SetState& state = *of(set);
    state.rows_ = std::move(rows);
    if (!core.sets->about_to_move_.empty()) {
        state.list_displaced(core.sets->about_to_move_, state.displaced_);
    }
    const std::lock_guard lock(core.sets->mutex_);
    core.sets->add(state, false);
    return set;
}

IdSet SetState::make(const Core& core, PoolVector<Entity> handles) {
    IdSet set = make_empty(core);
    SetState& state = *of(set);
    state.displaced_ = std::move(handles);
    state.resolved_ = false;
    const std::lock_guard lock(core.sets->mutex_);
    core.sets->add(state, false);
    return set;
}

IdSet SetState::share() noexcept {
    // Pairs with nothing: no other thread can reach it.
    pointers_.store(2, std::memory_order_relaxed);
    IdSet set;
    set.state_ = SetPointer(this);
    return set;
}

void SetState::replace(RowSet rows) noexcept {
    if (rows.empty() && rows_.empty() && resolved_) { // The usual case in a small frame.
        return;
    }
    const std::lock_guard lock(owner_->mutex_);
    owner_->remove(*this);
    clear_members();
    fate_ = Fate::usable;
    rows_ = std::move(rows);
    if (!rows_.empty()) {
        owner_->add(*this, false);
    }
}

const Core* SetState::world() const {
    if (const Fate fate = fate_; fate != Fate::usable) {
        throw Error(fate == Fate::orphaned
                        ? "weft: this IdSet has members, but their world has been destroyed"
                        : "weft: this IdSet is from before a restore or load; capture it again");
    }
    return owner_->world();
}

const RowSet& SetState::resolve(const Workers* workers) {
    const Core& core = *world();
    if (const std::lock_guard lock(mutex_); !is_large(core.workers, displaced_)) {
        resolve_with(nullptr);
        return rows_;
    }
    std::optional<IdleWorkers> idle;
    workers = workers != nullptr ? workers : idle.emplace(core).get();
    const auto lock_and_resolve = [&] {
        const std::lock_guard lock(mutex_);
        resolve_with(workers);
    };
    if (workers != nullptr) {
        // The arena comes first, since closures that wait for the mutex could fill it.
        workers->enter(lock_and_resolve);
    } else {
        lock_and_resolve();
    }
    return rows_;
}

/// Under the mutex.
void SetState::resolve_with(const Workers* workers) {
    if (resolved_) {
        return;
    }
    if (owner_->newborn_ == this) {
        owner_->release_newborn();
    }
    const RowSet found = find_rows(workers, world()->storage(), displaced_, *owner_->pool_);
    rows_.add(found);
    rows_.drop_empty_blocks();

    const std::lock_guard registry_lock(owner_->mutex_);
    if (!owner_->about_to_move_.empty()) {
        owner_->add(*this, false);
        PoolVector<Entity> soon_displaced(*owner_->pool_);
        list_displaced(owner_->about_to_move_, soon_displaced);
        displaced_ = std::move(soon_displaced);
    } else {
        if (rows_.empty()) {
            owner_->remove(*this);
        } else if (is_indexed_) {
            owner_->add_to_index(*this, found.blocks());
        }
        displaced_ = PoolVector<Entity>(*owner_->pool_);
    }
    resolved_ = true;
}

SetState::Handles SetState::handles() {
    const RowSet& members = rows();
    const std::lock_guard lock(mutex_);
    if (in_order_ == nullptr) {
        // Not in parallel: this thread may be a worker, and others may be waiting for the lock.
        const auto handles = owner_->make_handles_(Buffer<Entity>(members.size()));
        for (Entity* to = handles->data(); const RowBlock& block : members.blocks()) {
            world()->storage().copy_handles(block, to);
            to += block.count;
        }
        in_order_ = handles;
        owner_->bytes_ += capacity_bytes(*handles);
    }
    return in_order_;
}

void SetState::list_displaced(std::span<const RowBlock> moving, PoolVector<Entity>& list) const {
    std::size_t count = 0;
    for_each_displaced(rows_, moving,
                       [&](const RowBlock& block, bool /*is_whole*/) { count += block.count; });
    reserve_more(list, count);
    for_each_displaced(rows_, moving, [&](const RowBlock& block, bool /*is_whole*/) {
        list.resize(list.size() + block.count);
        owner_->world()->storage().copy_handles(block, std::span(list).last(block.count).data());
    });
}

void SetState::clear_members() noexcept {
    rows_ = {};
    displaced_ = PoolVector<Entity>(*owner_->pool_);
    forget_order();
    resolved_ = true;
}

void SetState::forget_order() noexcept {
    if (in_order_ != nullptr) {
        owner_->bytes_ -= capacity_bytes(*in_order_);
        in_order_ = nullptr;
    }
}

SetArgument::SetArgument(const Core& core, const IdSet& set, const char* call) : set_(set) {
    const SetState* const state = SetState::of(set);
    const Core* const world = state != nullptr ? state->world() : nullptr;
    if (world == nullptr) {
        set_ = core.no_entities;
    } else if (world != &core) {
        throw Error(std::string("weft: ") + call + " was given an IdSet of another world");
    }
}

IdSet SetRegistry::make_newborn(const HandleRange& handles, std::size_t count) {
    SetState* set = newborn_;
    if (set == nullptr || set->pointers_ > 1) {
        release_newborn();
        newborn_ = set = new (*pool_) SetState(world_->sets);
        set->resolved_ = false;
    }
    set->displaced_.resize(count);
    handles.copy(0, set->displaced_);
    return set->share();
}

void SetRegistry::release_newborn() noexcept {
    if (SetState* const set = newborn_.exchange(nullptr)) {
        {
            const std::lock_guard lock(mutex_);
            add(*set, false);
        }
        remove_owner(*set);
    }
}

/// Moves it to one of the lists. For the indexed one, the caller adds its blocks.
void SetRegistry::add(SetState& set, bool is_indexed) noexcept {
    remove(set);
    SetState*& list = is_indexed ? indexed_ : unindexed_;
    set.is_indexed_ = is_indexed;
    set.next_ = list;
    set.link_ = &list;
    if (list != nullptr) {
        list->link_ = &set.next_;
    }
    list = &set;
    set_size(size_ + 1);
}

void SetRegistry::remove(SetState& set) noexcept {
    if (set.link_ == nullptr) {
        return;
    }
    if (set.is_indexed_) {
        for (const RowBlock& block : set.rows_.blocks()) {
            by_block_.erase({block.first, &set});
        }
    }
    *set.link_ = set.next_;
    if (set.next_ != nullptr) {
        set.next_->link_ = set.link_;
    }
    set.link_ = nullptr;
    set.is_indexed_ = false;
    set_size(size_ - 1);
}

void SetRegistry::add_to_index(SetState& set, std::span<const RowBlock> blocks) try {
    for (const RowBlock& block : blocks) {
        if (block.count > 0) {
            by_block_.insert({block.first, &set});
        }
    }
} catch (...) {
    add(set, false);
    throw;
}

void SetRegistry::clear_displaced(SetState& set, std::span<const RowBlock> moving) noexcept {
    for_each_displaced(set.rows_, moving, [&](const RowBlock& block, bool is_whole) {
        if (is_whole) {
            by_block_.erase({block.first, &set});
        }
        set.rows_.subtract(block);
        set.forget_order();
        set.resolved_ = false;
    });
}

void SetRegistry::prepare_for_moves(const WriteKey& /*key*/, std::span<const RowBlock> moving,
                                    const SetState* spared) {
    const std::lock_guard lock(mutex_);
    for (SetState* next = unindexed_; next != nullptr;) {
        SetState& set = *next;
        next = set.next_;
        if (&set != spared) {
            add(set, true);
            add_to_index(set, set.rows_.blocks());
        }
    }

    PoolVector<SetState*> affected(*pool_);
    for (const RowBlock& block : moving) {
        for (auto entry = by_block_.lower_bound({block.first, nullptr});
             entry != by_block_.end() && entry->first == block.first; ++entry) {
            if (entry->second != spared) {
                affected.push_back(entry->second);
            }
        }
    }
    std::ranges::sort(affected);
    affected.erase(std::unique(affected.begin(), affected.end()), affected.end());
    for (SetState* const set : affected) {
        set->list_displaced(moving, set->displaced_);
        clear_displaced(*set, moving);
    }
}

void SetRegistry::run_before_moves(const WriteKey& /*key*/, std::span<const RowBlock> moving,
                                   const SetState* spared, FunctionRef<void()> hooks) noexcept {
    about_to_move_ = moving;
    hooks();
    about_to_move_ = {};

    const std::lock_guard lock(mutex_);
    for (SetState* set = unindexed_; set != nullptr && !moving.empty(); set = set->next_) {
        if (set != spared) {
            clear_displaced(*set, moving);
        }
    }
}

void SetRegistry::end_all(const WriteKey& /*key*/, SetState::Fate fate) noexcept {
    release_newborn();
    const std::lock_guard lock(mutex_);
    const auto is_alive = [&](Entity e) { return world_->storage().entities.find(e) != nullptr; };
    while (SetState* const set = indexed_ != nullptr ? indexed_ : unindexed_) {
        const bool has_members =
            !set->rows_.empty() || std::ranges::any_of(set->displaced_, is_alive);
        remove(*set);
        set->clear_members();
        if (has_members) {
            set->fate_ = fate;
            set->resolved_ = false; // So that a call which is already waiting for its claim throws.
        }
    }
    if (fate == SetState::Fate::orphaned) {
        world_ = nullptr;
    }
}

void SetRegistry::validate() {
    const std::lock_guard lock(mutex_);
    const Tables& tables = world_->storage().tables;
    std::size_t entries = 0;
    for (SetState* set : {unindexed_, indexed_}) {
        for (; set != nullptr; set = set->next_) {
            for (const RowBlock& block : set->rows_.blocks()) {
                RowIndices rows;
                require_invariant(block.list(rows).size() == block.count &&
                                      (block.count > 0 || !set->resolved_),
                                  "a set counts right, and is used with no empty block");
                if (block.count == 0) {
                    continue;
                }
                require_invariant(index(block.first.table) < tables.size() &&
                                      block.first.row + rows[block.count - 1] <
                                          tables[block.first.table].end(),
                                  "a set's rows exist");
                require_invariant(by_block_.contains({block.first, set}) == set->is_indexed_,
                                  "the index has each block of an indexed set");
                entries += set->is_indexed_ ? 1U : 0U;
            }
        }
    }
    require_invariant(entries == by_block_.size(), "the index has no other block");
}

} // namespace weft::detail
