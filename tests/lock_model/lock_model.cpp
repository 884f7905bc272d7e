// Model-checks the sources of WorldLock, Bias, Visit and UserCount under the C++ memory model. The
// world is three plain variables, so the checker reports a data race wherever the lock fails to
// exclude or to order two calls. It also reports each deadlock and livelock.

#include "checked_std.hpp"

#include "exec/bias.cpp"
#include "exec/world_lock.cpp"

namespace lock_model {

namespace {

using namespace weft::detail;
namespace std = ::std;

enum class Call {
    change,
    inline_change,
    pass,
    other_pass,
    frame,
    brief_glance,
    glance,
    glance_with_workers,
    end_thread
};
constexpr unsigned call_count = 9;

enum class Start { unbiased, owned_by_first, for_readers };

// What the next search runs. Relacy builds each test itself, with no arguments.
Start start = Start::unbiased;
std::array<Call, 2> calls;

/// Relacy switches threads only at an atomic operation, and a barrier may fall before any access.
void allow_preemption() {
    rl::ctx().sched();
}

/// Each bias is offered at the first chance.
template <class Test, int Threads>
struct World : rl::test_suite<Test, Threads> {
    void before() {
        structure(RL_INFO) = values[0](RL_INFO) = values[1](RL_INFO) = 0;
        for (std::size_t i = 0; i < accesses.size(); ++i) {
            accesses[i].rows.writes.add(static_cast<ComponentId>(i));
        }
        for (Seat*& own : seat) {
            own = seats.take(); // A third thread gets none.
        }
        if (start == Start::owned_by_first) {
            make(Call::change, 0);
            RL_ASSERT(lock.bias().can_hold(seat[0]));
        } else if (start == Start::for_readers) {
            make(Call::brief_glance, 0);
            RL_ASSERT(lock.bias().is_for_readers());
        }
    }

    void after() {
        make(Call::change, 0);
        RL_ASSERT(lock.waiting_claims() + lock.waiting_readers() == 0);
        RL_ASSERT(lock.is_free_for(seat[0]));
    }

    template <class Body>
    void with_claim(WorldLock::Request request, unsigned thread, Body body) {
        WorldLock::Claim claim(request);
        claim.place = {}; // So that a planted fault shows as a race, and not as a crash.
        lock.acquire(claim, seat[thread]);
        body();
        lock.release(claim, seat[thread]);
    }

    template <class Body>
    bool visit(Visit::Purpose purpose, unsigned thread, Body body) {
        if (seat[thread] != nullptr) {
            if (const Visit visit(lock.bias().word(), *seat[thread], purpose); visit) {
                body();
                return true;
            }
        }
        return false;
    }

    void make(Call call, unsigned thread) {
        const auto look = [&] { static_cast<void>(structure(RL_INFO).load()); };
        const auto change = [&] {
            structure(RL_INFO) = values[0](RL_INFO) = values[1](RL_INFO) = 1;
        };
        Seat*& own = seat[thread];
        switch (call) {
        case Call::inline_change:
            if (visit(Visit::Purpose::change, thread, change)) {
                return;
            }
            [[fallthrough]];
        case Call::change: return with_claim({.locks_structure = true}, thread, change);
        case Call::pass:
        case Call::other_pass: {
            const std::size_t which = call == Call::pass ? 0 : 1;
            return with_claim({&accesses[which]}, thread,
                              [&] { values[which](RL_INFO) = structure(RL_INFO).load(); });
        }
        case Call::frame:
            return with_claim({}, thread, [&] {
                values[0](RL_INFO) = 2;
                lock.lock_structure(own);
                change();
                lock.unlock_structure(own);
                values[1](RL_INFO) = 2;
            });
        case Call::end_thread:
            if (own != nullptr) {
                Seats::give_back(*own);
            }
            own = seats.take();
            return;
        default: break;
        }
        if (call == Call::brief_glance && visit(Visit::Purpose::read, thread, look)) {
            return;
        }
        lock.lock_shared(own);
        if (WorldLock::Claim claim({.only_borrows_workers = true});
            call == Call::glance_with_workers && lock.try_acquire(claim, own)) {
            lock.release(claim, own);
        } else if (call == Call::brief_glance) {
            lock.count_short_glance();
        }
        look();
        lock.unlock_shared();
    }

    std::array<Seat, 2> all_seats;
    Seats seats{all_seats};
    std::array<Seat*, Threads> seat{};
    WorldLock lock{seats, 1};
    std::array<Access, 2> accesses;
    rl::var<int> structure;
    std::array<rl::var<int>, 2> values;
};

struct TwoCalls : World<TwoCalls, 2> {
    void thread(unsigned number) { make(calls.at(number), number); }
};

struct RandomCalls : World<RandomCalls, 3> {
    void thread(unsigned number) {
        for (int i = 0; i < 4; ++i) {
            make(static_cast<Call>(rl::rand(call_count)), number);
        }
    }
};

/// The owner blocks in its pass until another thread has made calls that do not conflict.
struct OwnerBlocks : World<OwnerBlocks, 2> {
    void thread(unsigned number) {
        if (number == 0) {
            with_claim({&accesses[0]}, 0, [&] {
                while (!is_done) {
                    nap();
                }
            });
        } else {
            make(calls[1], 1);
            is_done = true;
        }
    }

    weft::detail::std::atomic<bool> is_done = false;
};

/// The first thread goes on calling until the other has been served.
struct OwnerNeverRests : World<OwnerNeverRests, 2> {
    void thread(unsigned number) {
        if (number == 1) {
            make(calls[1], 1);
            is_done = true;
        }
        while (!is_done) {
            make(calls[0], 0);
        }
    }

    weft::detail::std::atomic<bool> is_done = false;
};

/// A seat serves every world. The first thread owns two worlds, and goes from one to the other and
/// glances at one from a pass over the other, while two threads end both biases.
struct TwoWorlds : World<TwoWorlds, 3> {
    void before() {
        World::before();
        other_value(RL_INFO) = 0;
        change_other(0);
    }

    void change_other(unsigned thread) {
        WorldLock::Claim claim({.locks_structure = true});
        claim.place = {};
        other.acquire(claim, seat[thread]);
        other_value(RL_INFO) = 1;
        other.release(claim, seat[thread]);
    }

    void thread(unsigned number) {
        for (int i = 0; i < 3; ++i) {
            if (number == 1 || (number == 0 && rl::rand(2) == 0)) {
                change_other(number);
                continue;
            }
            with_claim({&accesses[0]}, number, [&] {
                values[0](RL_INFO) = 1;
                other.lock_shared(seat[number]);
                static_cast<void>(other_value(RL_INFO).load());
                other.unlock_shared();
            });
        }
    }

    WorldLock other{seats, 1};
    rl::var<int> other_value;
};

/// As PlanCache does: one thread hides an object, and frees it unless it may be in use.
struct HideAndFree : rl::test_suite<HideAndFree, 3> {
    void before() { object(RL_INFO) = 1; }

    void thread(unsigned number) {
        if (number == 0) {
            is_shown = false;
            if (users.is_zero()) {
                object(RL_INFO) = 0;
            }
            return;
        }
        const UserCount::User user(users, seats.take());
        if (is_shown) {
            allow_preemption();
            RL_ASSERT(object(RL_INFO) == 1);
        }
    }

    std::array<Seat, 1> all_seats;
    Seats seats{all_seats};
    UserCount users{seats};
    weft::detail::std::atomic<bool> is_shown = true;
    rl::var<int> object;
};

std::uint64_t executions = 0;

/// With 0 `random_runs`, it tries every execution with up to two preemptions.
template <class Test>
bool holds(unsigned random_runs = 0) {
    rl::ostringstream report;
    rl::ostringstream progress;
    rl::test_params search;
    search.search_type = random_runs > 0 ? rl::sched_random : rl::sched_bound;
    search.iteration_count = random_runs;
    search.context_bound = 2;
    search.execution_depth_limit = 20'000;
    search.output_stream = &report;
    search.progress_stream = &progress;
    const bool is_sound = rl::simulate<Test>(search);
    executions += search.stop_iteration;
    if (!is_sound && planted == Fault::none) {
        std::printf("From start %d, with calls %d and %d: %s\n", static_cast<int>(start),
                    static_cast<int>(calls[0]), static_cast<int>(calls[1]), report.str().c_str());
    }
    return is_sound;
}

bool all_hold_from(Start state) {
    start = state;
    for (unsigned pair = 0; pair < call_count * call_count; ++pair) {
        calls = {static_cast<Call>(pair / call_count), static_cast<Call>(pair % call_count)};
        const bool overlaps = calls[1] == Call::other_pass || calls[1] >= Call::brief_glance;
        if (!holds<TwoCalls>() || !holds<OwnerNeverRests>(200) ||
            (calls[0] == Call::pass && overlaps && !holds<OwnerBlocks>())) {
            return false;
        }
    }
    return holds<RandomCalls>(30'000) && holds<TwoWorlds>(20'000);
}

/// Whether each search passes as it is, and fails with each planted fault.
bool check() {
    bool is_sound = all_hold_from(Start::unbiased) && all_hold_from(Start::owned_by_first) &&
                    all_hold_from(Start::for_readers) && holds<HideAndFree>() &&
                    holds<HideAndFree>(10'000);
    std::printf("executions=%llu\n", static_cast<unsigned long long>(executions));
    for (const Fault fault : {Fault::no_barrier, Fault::no_release}) {
        planted = fault;
        if (all_hold_from(Start::owned_by_first) || all_hold_from(Start::for_readers) ||
            holds<HideAndFree>(10'000)) {
            std::printf("A search misses planted fault %d.\n", static_cast<int>(fault));
            is_sound = false;
        }
    }
    return is_sound;
}

} // namespace

} // namespace lock_model

int main() {
    return lock_model::check() ? 0 : 1;
}
