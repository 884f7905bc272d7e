#include "world/sets.hpp"

#include "support/utility.hpp"
#include "world/core.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// `run(count, job)` must call `job` for 0 to `count` - 1.
template <class Run>
SetState::Handles copy_handles(const Core& core, const RowSet& rows, Run run) {
    auto handles = core.sets->make_handles(Buffer<Entity>(rows.size()));
    std::vector<Entity*> starts;
    starts.reserve(rows.blocks().size());
    for (Entity* at = handles->data(); const RowBlock& block : rows.blocks()) {
        starts.push_back(std::exchange(at, at + block.count));
    }
    run(starts.size(),
        [&](std::size_t i) { core.storage.copy_handles(rows.blocks()[i], starts[i]); });
    return handles;
}

} // namespace

SetState::SetState(std::shared_ptr<SetRegistry> owner, RowSet rows)
    : owner_(std::move(owner)), rows_(std::move(rows)) {
    if (!rows_.empty()) {
        owner_->watch(*this);
    }
}

SetState::~SetState() {
    owner_->release(*this);
}

IdSet SetState::make(const Core& core, RowSet rows) {
    IdSet set;
    set.state_ =
        rows.empty() ? core.no_entities : core.sets->make_state(core.sets, std::move(rows));
    if (core.sets->in_interlude()) {
        set.state_->write_down_handles(core);
    }
    return set;
}

IdSet SetState::make(const Core& core, Buffer<Entity> handles) {
    IdSet set;
    set.state_ = core.sets->make_state(core.sets, RowSet{});
    set.state_->handles_ = core.sets->make_handles(std::move(handles));
    core.sets->watch_unlocated(*set.state_);
    return set;
}

IdSet SetState::make_refillable(const Core& core) {
    IdSet set;
    set.state_ = core.sets->make_state(core.sets, RowSet{});
    return set;
}

void SetState::refill(RowSet rows) noexcept {
    rows_ = std::move(rows);
    if (!rows_.empty()) {
        owner_->watch(*this);
    }
}

std::vector<RowBlock> SetState::drain() noexcept {
    if (!rows_.empty() || !located_) {
        owner_->release(*this);
    }
    if (fate_ != Fate::usable) {
        fate_ = Fate::usable;
    }
    std::vector<RowBlock> blocks = rows_.release();
    forget_members();
    return blocks;
}

const Core* SetState::world() const {
    if (const Fate fate = fate_; fate != Fate::usable) {
        throw Error(fate == Fate::orphaned
                        ? "weft: this IdSet has members, but their world has been destroyed"
                        : "weft: this IdSet is from before a restore or load; capture it again");
    }
    return owner_->world();
}

const RowSet& SetState::locate() {
    const std::lock_guard lock(mutex_);
    if (!located_) {
        const Core& core = *world();
        rows_ = core.storage.rows_of(*handles_);
        owner_->watch(*this);
        located_ = true;
    }
    return rows_;
}

SetState::Handles SetState::handles() {
    const RowSet& members = rows();
    const std::lock_guard lock(mutex_);
    if (!handles_in_order_) {
        // Not in parallel: this thread may be a worker, and others may be waiting for the lock.
        handles_ = copy_handles(*world(), members, [](std::size_t count, auto job) {
            for (std::size_t i = 0; i < count; ++i) {
                job(i);
            }
        });
        handles_in_order_ = true;
    }
    return handles_;
}

bool SetState::contains(Entity entity) {
    const Location* const location = world()->storage.entities.find(entity);
    if (location == nullptr) {
        return false;
    }
    if (located_) {
        return rows_.contains(*location);
    }
    // Finding the rows would make a loop of `contains` and `remove` quadratic. A hash table of the
    // handles outlasts any number of moves.
    if (!hashed_) {
        const std::lock_guard lock(mutex_);
        if (!hashed_) {
            hash_ = HandleTable(*handles_);
            hashed_ = true;
        }
    }
    return hash_.contains(entity);
}

/// For a structural call.
void SetState::write_down_handles(const Core& core) {
    if (handles_ == nullptr || handles_->size() > 2 * rows_.size()) {
        handles_ = copy_handles(core, rows_, [&](std::size_t count, auto job) {
            core.workers.parallel_for_nothrow(count, count * block_rows * sizeof(Entity), job);
        });
        hash_ = {};
        hashed_ = false;
    }
}

/// For a structural call.
void SetState::forget_rows() noexcept {
    handles_in_order_ = false;
    rows_ = {};
    located_ = false;
}

/// For a structural call.
void SetState::forget_members() noexcept {
    rows_ = {};
    handles_ = nullptr;
    handles_in_order_ = false;
    hash_ = {};
    hashed_ = false;
    located_ = true;
}

SetArgument::SetArgument(const Core& core, const IdSet& set, const char* call)
    : state_(SetState::of(set)) {
    const Core* const world = state_ != nullptr ? state_->world() : nullptr;
    if (world == nullptr) {
        state_ = core.no_entities;
    } else if (world != &core) {
        throw Error(std::string("weft: ") + call + " was given an IdSet of another world");
    }
}

const RowSet& SetArgument::rows() const {
    return state_->rows();
}

void SetRegistry::link(SetState& set, SetState*& list) noexcept {
    set.next_ = std::exchange(list, &set);
    set.link_ = &list;
    if (set.next_ != nullptr) {
        set.next_->link_ = &set.next_;
    }
}

void SetRegistry::unlink(SetState& set) noexcept {
    if (set.link_ != nullptr) {
        *set.link_ = set.next_;
        if (set.next_ != nullptr) {
            set.next_->link_ = set.link_;
        }
        set.link_ = nullptr;
    }
}

void SetRegistry::watch(SetState& set) noexcept {
    const std::lock_guard lock(mutex_);
    unlink(set);
    if (!set.rows_.empty()) {
        link(set, located_);
        set.patience_ = set.rows_.size();
    }
}

void SetRegistry::release(SetState& set) noexcept {
    const std::lock_guard lock(mutex_);
    unlink(set);
}

void SetRegistry::prepare_for_moves(FunctionRef<bool(const RowSet&)> affected,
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

void SetRegistry::unlocate(SetState& set) noexcept {
    set.forget_rows();
    unlink(set);
    link(set, unlocated_);
}

void SetRegistry::end_interlude(const SetState* spared) noexcept {
    const std::lock_guard lock(mutex_);
    in_interlude_ = false;
    for (SetState* next = located_; next != nullptr;) {
        SetState& set = *std::exchange(next, next->next_);
        if (&set != spared && set.handles_ != nullptr) {
            unlocate(set);
        }
    }
}

void SetRegistry::watch_unlocated(SetState& set) noexcept {
    const std::lock_guard lock(mutex_);
    unlocate(set);
}

void SetRegistry::relocate(SetState& set, RowSet rows) noexcept {
    if (rows.empty()) {
        set.forget_members();
    } else {
        set.rows_ = std::move(rows);
        set.handles_in_order_ = false;
    }
    watch(set);
}

void SetRegistry::release_emptied() noexcept {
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

void SetRegistry::expire_all() noexcept {
    const std::lock_guard lock(mutex_);
    while (SetState* const set = located_ != nullptr ? located_ : unlocated_) {
        unlink(*set);
        set->forget_members();
        set->forget_rows(); // So that a call which is already waiting for its claim throws too.
        set->fate_ = SetState::Fate::expired;
    }
}

void SetRegistry::abandon() noexcept {
    release_emptied();
    const std::lock_guard lock(mutex_);
    while (SetState* const set = located_ != nullptr ? located_ : unlocated_) {
        set->fate_ = SetState::Fate::orphaned;
        unlink(*set);
        set->forget_members();
    }
    world_ = nullptr;
}

void SetRegistry::validate() {
    const std::lock_guard lock(mutex_);
    const Storage& storage = world_->storage;
    for (const SetState* set = located_; set != nullptr; set = set->next_) {
        require_invariant(set->located_ && !set->rows_.empty(), "a watched set has rows");
        for (const RowBlock& block : set->rows_.blocks()) {
            RowIndices picks;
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
