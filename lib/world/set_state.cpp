#include "world/set_state.hpp"

#include "world/core.hpp"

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

SetState::SetState(std::shared_ptr<HeldSets> owner, RowSet rows)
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
            core.workers.complete(count, count * block_rows * sizeof(Entity), job);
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

} // namespace weft::detail
