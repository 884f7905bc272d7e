#pragma once

// The calls that work on one entity at a time, as a game makes them: through the library's main
// object, on one thread, with handles in random order.

#include "trial.hpp"

#include <span>

namespace bench {

Trial weft_everyday_trial(const Case& c);
Trial entt_everyday_trial(const Case& c);
Trial flecs_everyday_trial(const Case& c);

/// The cases, in terms of what every contender's `Calls` can do. `batch` runs a series of calls.
template <class Calls>
class EverydayTrial {
public:
    static Trial make(const Case& c) {
        const auto self = std::make_shared<EverydayTrial>(c);
        return {[self] { self->calls_.batch([&] { self->run(); }); },
                [self] { return self->checksum(); }, [self] { self->prepare(); }};
    }

    explicit EverydayTrial(const Case& c) : work_(c.work), calls_(c), handles_(c.entities) {
        spawn_all();
        if (work_ != Work::get_in_order) {
            handles_ = shuffled(handles_);
        }
        for (std::size_t i = 0; work_ == Work::has_singly && i < handles_.size(); i += 10) {
            calls_.attach(handles_[i]);
        }
    }

private:
    using Handle = typename Calls::Handle;

    void prepare() {
        if (work_ == Work::spawn_singly || work_ == Work::small_commit) {
            calls_.clear();
        } else if (work_ == Work::remove_singly) {
            calls_.clear();
            spawn_all();
            handles_ = shuffled(handles_);
        }
    }

    void run() {
        const std::span<const Handle> all = handles_;
        const std::span<const Handle> tenth = all.first(all.size() / 10);
        std::size_t sum = 0;
        switch (work_) {
        case Work::spawn_singly: return spawn_all();
        case Work::remove_singly: return each(all, [&](Handle e) { calls_.remove(e); });
        case Work::reshape_singly:
            each(tenth, [&](Handle e) { calls_.attach(e); });
            return each(tenth, [&](Handle e) { calls_.detach(e); });
        case Work::get_singly:
        case Work::get_in_order:
            each(all, [&](Handle e) { add_number(sum, calls_.get(e)); });
            break;
        case Work::has_singly:
            each(all, [&](Handle e) { sum += calls_.alive(e) && calls_.has(e) ? 1U : 0U; });
            break;
        case Work::view_get:
            calls_.read_each(all, [&](const Pos& p) { add_number(sum, p); });
            break;
        case Work::view_write: return calls_.write_each(all, [](Pos& p) { p.y += 1; });
        case Work::small_commit:
            for (std::size_t i = 0; i + small_commit_size <= all.size(); i += small_commit_size) {
                calls_.create_few(i, small_commit_size);
            }
            return;
        default: return calls_.run_empty_frame();
        }
        tally_ = sum;
    }

    /// Not inlined, so that each loop has the registers to itself.
    template <class Call>
    [[gnu::noinline]] static void each(std::span<const Handle> handles, Call call) {
        for (const Handle handle : handles) {
            call(handle);
        }
    }

    void spawn_all() {
        for (std::size_t i = 0; i < handles_.size(); ++i) {
            handles_[i] = calls_.spawn(i);
        }
    }

    Checksum checksum() {
        Checksum sum = calls_.checksum();
        sum.add(tally_);
        return sum;
    }

    Work work_;
    Calls calls_;
    std::vector<Handle> handles_;
    std::size_t tally_ = 0;
};

/// Calls `visit(closure)` for each of seven systems that match no entity of these cases.
template <class Visit>
void for_seven_idle_systems(Visit visit) {
    visit([](Acc& a, const Pos& p) { a.x = p.x; });
    visit([](Vel& v, const Acc& a) { v.x += a.x; });
    visit([](Life& life) { life.left += dt; });
    visit([](Health& h, const Life& life) { h.now += life.left; });
    visit([](Screen& s, const Pos& p) { s.x = p.x; });
    visit([](Burn& burn) { burn.left -= dt; });
    visit([](Health& h, const Burn& burn) { h.now -= burn.left; });
}

} // namespace bench
