#include "schedule/schedule_state.hpp"

#include <weft/schedule.hpp>

#include <condition_variable>
#include <list>
#include <map>
#include <thread>
#include <tuple>

namespace weft {

using namespace detail;

/// One thread at a time is busy, with a frame or with changes. The others only leave requests.
class detail::States final : public Recorded, public std::enable_shared_from_this<States> {
public:
    using State = std::shared_ptr<ScheduleState>;

    struct Change {
        bool exits;             ///< Whether the top state goes, if there is one.
        State incoming;         ///< May be null.
        bool has_begun = false; ///< Whether the top state has been told.
        /// For one that a step asked for: its phase, and its place in a serial run of that.
        std::uint64_t phase = 0;
        std::tuple<std::size_t, std::uint64_t, OrderTag> place = {};
    };

    explicit States(bool is_local) : is_local_(is_local) {}

    /// Under the mutex, or before any other thread knows the stack.
    void join_snapshots_of(Core& core) {
        if (std::ranges::count(links_, core.id, &decltype(links_)::value_type::first) == 0) {
            links_.emplace_back(core.id, core.cursors.add(RecordedLink{weak_from_this()}));
        }
    }

    std::shared_ptr<const void> record() override {
        const std::lock_guard lock(mutex_);
        Record all = rewound_ != nullptr ? *rewound_
                                         : Record{{stack_.begin(), stack_.end()},
                                                  {},
                                                  is_called_by_frame() || awaits_frame_,
                                                  {}};
        if (rewound_ == nullptr && in_flight_ != nullptr) {
            all.changes.push_back({in_flight_->exits, in_flight_->incoming,
                                   in_flight_->has_begun || busy_ == std::this_thread::get_id()});
        }
        for (const Change& change : changes_) {
            all.changes.push_back({change.exits, change.incoming, change.has_begun});
        }
        return keep_states(std::move(all));
    }

    void remember(Core& core, Memories& memories) override {
        const auto all = std::static_pointer_cast<const Record>(record());
        StackMemory& memory = memories.stacks.emplace_back();
        memory.is_known = true;
        memory.is_in_frame = all->is_in_frame;
        const auto add = [&](const State& state, std::vector<StackMemory::State>& names) {
            if (const auto name = state != nullptr ? state->name_in(core) : std::nullopt) {
                names.push_back(*name);
            } else if (state != nullptr) {
                memory.is_known = false;
            }
        };
        for (const std::weak_ptr<ScheduleState>& state : all->stack) {
            add(state.lock(), memory.states);
        }
        for (const auto& [exits, incoming, has_begun] : all->changes) {
            memory.changes.push_back({exits, has_begun, {}});
            add(incoming.lock(), memory.changes.back().incoming);
        }
    }

    std::shared_ptr<const void> prepare_load(Core& core, Memories& memories) override {
        if (memories.stacks.empty()) {
            return nullptr;
        }
        const StackMemory memory = std::move(memories.stacks.front());
        memories.stacks.pop_front();
        if (!memory.is_known) {
            return nullptr;
        }
        const auto now = std::static_pointer_cast<const Record>(record());
        std::vector<State> found; // Until the stack keeps them.
        Record loaded{{}, {}, memory.is_in_frame, {}};
        for (const StackMemory::State& name : memory.states) {
            if (found.emplace_back(find_state(core, name, *now)) != nullptr) {
                loaded.stack.push_back(found.back());
            }
        }
        for (const auto& [exits, has_begun, incoming] : memory.changes) {
            found.push_back(incoming.empty() ? nullptr : find_state(core, incoming[0], *now));
            if (exits || found.back() != nullptr) {
                loaded.changes.push_back({exits, found.back(), has_begun});
            }
        }
        const std::lock_guard lock(mutex_);
        return keep_states(std::move(loaded));
    }

    /// A job of the top state may be the caller, so the stack itself changes only in `settle`.
    void rewind(const std::shared_ptr<const void>& state) noexcept override {
        const std::lock_guard lock(mutex_);
        rewound_ = std::static_pointer_cast<const Record>(state);
        undone_.splice(undone_.end(), changes_);
        has_changes_ = !rewound_->changes.empty();
        planned_size_ = rewound_->stack.size();
        awaits_frame_ = rewound_->is_in_frame;
        for (const RecordedChange& change : rewound_->changes) {
            planned_size_ = size_after(change.lock(), planned_size_);
        }
    }

    void request(Change change) {
        std::unique_lock lock(mutex_);
        if (change.incoming != nullptr && !change.incoming->is_local() && !is_local_) {
            join_snapshots_of(change.incoming->core());
        }
        if (change.incoming == nullptr && size_after_changes() == 0) {
            throw Error("weft: StateStack::pop was called with no state left to pop");
        }
        add_in_order(std::move(change));
        has_changes_ = true;
        if (busy_ == std::thread::id() && !threads_.current().is_in_step()) {
            busy_ = std::this_thread::get_id();
            FirstError error;
            settle(lock, error);
            finish(lock, error);
        }
    }

    void run(double dt) {
        std::unique_lock lock(mutex_);
        if (busy_ == std::this_thread::get_id() || threads_.current().is_in_step()) {
            throw Error("weft: StateStack::run was called from a step, a closure or a callback");
        }
        if (busy_ != std::thread::id() && threads_.current().holds_claim()) {
            throw Error("weft: StateStack::run was called inside edit while another thread was "
                        "using the stack, and each could wait for the other");
        }
        idle_.wait(lock, [&] { return busy_ == std::thread::id(); });
        busy_ = std::this_thread::get_id();
        FirstError error;
        settle(lock, error);
        // A frame that was restored half way may ask for a change before that of `dt` has begun.
        for (int tries = 2; tries > 0 && rewound_ == nullptr && !stack_.empty();) {
            bool ran_frame = true;
            lock.unlock();
            error.attempt([&] {
                ran_frame = stack_.back()->run(dt, &has_changes_, [&] { return start_frame(); });
            });
            lock.lock();
            tries -= is_in_frame_ ? 1 : 0;
            is_in_frame_ = false;
            settle(lock, error);
            if (ran_frame) {
                break;
            }
        }
        finish(lock, error);
    }

    [[nodiscard]] std::size_t size() {
        const std::lock_guard lock(mutex_);
        return rewound_ != nullptr ? rewound_->stack.size() : stack_.size();
    }

    [[nodiscard]] bool is_top(const State& state) {
        const std::lock_guard lock(mutex_);
        if (rewound_ != nullptr) {
            return !rewound_->stack.empty() && rewound_->stack.back().lock() == state;
        }
        return !stack_.empty() && stack_.back() == state;
    }

private:
    struct RecordedChange {
        [[nodiscard]] Change lock() const { return {exits, incoming.lock(), has_begun}; }

        bool exits;
        std::weak_ptr<ScheduleState> incoming;
        bool has_begun;
    };
    /// It owns no schedule, since a job of that one may own the snapshot. The stack keeps each
    /// schedule for as long as a record has its token.
    struct Record {
        std::vector<std::weak_ptr<ScheduleState>> stack;
        std::vector<RecordedChange> changes;
        bool is_in_frame; ///< Whether the top state is half way through one.
        std::vector<std::shared_ptr<char>> tokens;
    };

    /// Callbacks that keep asking for changes would otherwise never let the frame end.
    static constexpr std::size_t most_chained_changes = 1000;

    /// Under the mutex: gives the record a token for each of its states.
    std::shared_ptr<const Record> keep_states(Record all) {
        const auto keep = [&](const std::weak_ptr<ScheduleState>& held) {
            if (State state = held.lock()) {
                std::shared_ptr<char>& token = kept_[std::move(state)];
                all.tokens.push_back(token = token != nullptr ? token : std::make_shared<char>());
            }
        };
        all.tokens.clear();
        std::ranges::for_each(all.stack, keep);
        for (const RecordedChange& change : all.changes) {
            keep(change.incoming);
        }
        return std::make_shared<const Record>(std::move(all));
    }

    /// No file holds a local schedule, so such a state stays only if the stack has it `now`.
    static State find_state(Core& core, const StackMemory::State& name, const Record& now) {
        if (name.is_local) {
            for (const std::weak_ptr<ScheduleState>& held : now.stack) {
                State state = held.lock();
                if (const auto own = state->name_in(core);
                    own && own->is_local && own->key == name.key) {
                    return state;
                }
            }
            return nullptr;
        }
        State state = ScheduleState::find(core, name.key);
        if (state == nullptr) {
            throw Error("its StateStack has the schedule '" +
                        name.key.substr(0, name.key.find('\0')) +
                        "', which does not exist now; make that schedule before the load, or "
                        "leave the stack as it is with Conversions::drop(\"weft.states\")");
        }
        return state;
    }

    /// Steps that overlap ask in the order of their timing, which must not show.
    void add_in_order(Change change) {
        ThreadState& thread = threads_.current();
        auto at = changes_.end();
        if (const StepScope* const step =
                thread.callback != nullptr ? thread.callback->step : nullptr) {
            change.phase = step->phase;
            change.place = {step->position, step->part, thread.thread_commands().destination().tag};
            while (at != changes_.begin() && std::prev(at)->phase == change.phase &&
                   std::prev(at)->place > change.place) {
                --at;
            }
        }
        changes_.insert(at, std::move(change));
    }

    /// Lets go of the schedules that no snapshot can bring back. That runs the user's code.
    void release_unrecorded(std::unique_lock<std::mutex>& lock) {
        decltype(kept_) released;
        for (auto at = kept_.begin(); at != kept_.end();) {
            if (const auto entry = at++; entry->second.use_count() <= 1) {
                released.insert(kept_.extract(entry));
            }
        }
        if (std::list<Change> undone = std::exchange(undone_, {});
            !released.empty() || !undone.empty()) {
            lock.unlock();
            undone.clear();
            released.clear();
            lock.lock();
        }
    }

    [[nodiscard]] std::size_t size_after_changes() const {
        std::size_t size = planned_size_;
        for (const Change& change : changes_) {
            size = size_after(change, size);
        }
        return size;
    }

    static std::size_t size_after(const Change& change, std::size_t size) {
        return size - (change.exits && size > 0 ? 1 : 0) + (change.incoming != nullptr ? 1 : 0);
    }

    [[nodiscard]] bool is_called_by_frame() const {
        return is_in_frame_ && busy_ == std::this_thread::get_id();
    }

    /// Returns false if another thread has rewound the stack while this one waited for the world.
    bool start_frame() {
        const std::lock_guard lock(mutex_);
        if (rewound_ == nullptr) {
            is_in_frame_ = true;
            awaits_frame_ = false;
        }
        return is_in_frame_;
    }

    /// If this throws, nothing has changed.
    void take_up_rewind() {
        if (rewound_ == nullptr) {
            return;
        }
        std::vector<State> stack(rewound_->stack.begin(), rewound_->stack.end());
        std::list<Change> earlier;
        for (const RecordedChange& change : rewound_->changes) {
            earlier.push_back(change.lock());
        }
        for (const State& state : stack_) {
            kept_.try_emplace(state); // It must not be destroyed under the mutex.
        }
        stack_ = std::move(stack);
        changes_.splice(changes_.begin(), earlier);
        planned_size_ = stack_.size();
        rewound_ = nullptr;
    }

    /// Makes the changes. It unlocks for the user's code, which destroying a state runs too.
    void settle(std::unique_lock<std::mutex>& lock, FirstError& error) {
        error.attempt([&] { take_up_rewind(); });
        release_unrecorded(lock);
        error.attempt([&] { take_up_rewind(); });
        if (awaits_frame_ && rewound_ == nullptr && !changes_.empty()) {
            // Something else may have finished or dropped that frame since the restore.
            bool is_half_run = false;
            lock.unlock();
            error.attempt([&] { is_half_run = !stack_.empty() && stack_.back()->is_half_run(); });
            lock.lock();
            awaits_frame_ = rewound_ != nullptr ? awaits_frame_ : is_half_run;
            error.attempt([&] { take_up_rewind(); });
        }
        for (std::size_t left = changes_.size() + most_chained_changes;
             rewound_ == nullptr && !awaits_frame_ && !changes_.empty(); --left) {
            if (left == 0) {
                std::list<Change> dropped = std::exchange(changes_, {});
                lock.unlock();
                dropped.clear();
                lock.lock();
                error.attempt([] {
                    throw Error("weft: the callbacks of a StateStack keep asking for changes; " +
                                std::to_string(most_chained_changes) + " were made in a row");
                });
                break;
            }
            Change change = std::move(changes_.front());
            changes_.pop_front();
            planned_size_ = size_after(change, planned_size_);
            in_flight_ = &change;
            lock.unlock();
            make(change, error);
            change = {};
            lock.lock();
            planned_size_ = stack_.size();
            error.attempt([&] { take_up_rewind(); });
        }
        has_changes_ = awaits_frame_ && !changes_.empty();
    }

    void finish(std::unique_lock<std::mutex>& lock, const FirstError& error) {
        busy_ = {};
        idle_.notify_all();
        lock.unlock();
        error.rethrow();
    }

    /// A change with callbacks holds its world, so that no other thread's snapshot or restore falls
    /// between them. If they are of several worlds, each callback holds only its own.
    void make(const Change& change, FirstError& error) {
        std::optional<WorldHold> hold;
        error.attempt([&] {
            const std::size_t size = stack_.size();
            Core* common = nullptr;
            for (const State& state : {change.incoming, size > 0 ? stack_[size - 1] : nullptr,
                                       size > 1 ? stack_[size - 2] : nullptr}) {
                Core* const world = state != nullptr ? state->world_with_callbacks() : nullptr;
                if (world != nullptr && common != nullptr && world != common) {
                    return;
                }
                common = world != nullptr ? world : common;
            }
            if (common != nullptr) {
                hold.emplace(*common, common->threads.current());
            }
        });
        if (const std::lock_guard lock(mutex_); rewound_ != nullptr) { // While it waited.
            in_flight_ = nullptr;
            return;
        }
        error.attempt([&] { make_held(change, error); });
    }

    void make_held(const Change& change, FirstError& error) {
        const auto tell_top = [&](Transition transition) {
            if (!stack_.empty()) {
                error.attempt([&] { stack_.back()->call_back(transition); });
            }
        };
        if (!change.has_begun) {
            tell_top(change.exits ? Transition::exit : Transition::pause);
        }
        const State outgoing = stack_.empty() ? nullptr : stack_.back();
        {
            const std::lock_guard lock(mutex_);
            in_flight_ = nullptr;
            if (change.exits && !stack_.empty()) {
                stack_.pop_back();
            }
            if (change.incoming != nullptr) {
                stack_.push_back(change.incoming);
            }
        }
        tell_top(change.incoming != nullptr ? Transition::enter : Transition::resume);
    }

    std::mutex mutex_;
    std::vector<State> stack_; ///< Only the busy thread changes it, so that one reads it unlocked.
    std::list<Change> changes_;
    std::atomic<bool> has_changes_ = false; ///< For the frame, which does not lock.
    std::size_t planned_size_ = 0;          ///< After the change that is being made.
    std::thread::id busy_;                  ///< Nobody's while it is idle.
    std::condition_variable idle_;
    const Threads threads_;
    const bool is_local_;

    // If a world records it.
    std::vector<std::pair<WorldId, std::shared_ptr<RecordedLink>>> links_;
    std::map<State, std::shared_ptr<char>> kept_; ///< With the tokens of the records.
    std::list<Change> undone_;                    ///< By a restore.
    const Change* in_flight_ = nullptr; ///< No longer in `changes_`, and not yet in `stack_`.
    bool is_in_frame_ = false;
    bool awaits_frame_ = false; ///< Changes wait for the end of a frame that was restored half way.
    std::shared_ptr<const Record> rewound_; ///< Stands for `stack_`, and precedes `changes_`.
};

StateStack::StateStack() : states_(std::make_shared<States>(false)) {}
StateStack::StateStack(LocalMode /*local*/) : states_(std::make_shared<States>(true)) {}
StateStack::StateStack(World& world) : StateStack() {
    states_->join_snapshots_of(Core::of(world));
}
StateStack::StateStack(StateStack&& other) noexcept = default;
StateStack& StateStack::operator=(StateStack&& other) noexcept = default;
StateStack::~StateStack() = default;

States& StateStack::states() const {
    if (states_ == nullptr) {
        throw Error("weft: this StateStack has been moved from");
    }
    return *states_;
}

void StateStack::push(const Schedule& state) {
    states().request({.exits = false, .incoming = state.state()});
}

void StateStack::pop() {
    states().request({.exits = true, .incoming = nullptr});
}

void StateStack::replace(const Schedule& state) {
    states().request({.exits = true, .incoming = state.state()});
}

void StateStack::run(double dt) {
    states().run(dt);
}

std::size_t StateStack::size() const {
    return states().size();
}

bool StateStack::is_top(const Schedule& state) const {
    return states().is_top(state.state_);
}

} // namespace weft
