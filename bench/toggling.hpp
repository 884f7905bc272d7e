#pragma once

// The cases for components that come and go, which each contender keeps so that no row moves.

#include "trial.hpp"

#include <span>

namespace bench {

Trial weft_toggling_trial(const Case& c, std::optional<int> threads);
Trial entt_toggling_trial(const Case& c);

/// Where flecs keeps such a component: in a sparse set, in each entity with a bit that enables it,
/// or in tables of its own.
enum class FlecsForm { dont_fragment, can_toggle, tables };
Trial flecs_toggling_trial(const Case& c, FlecsForm form);

template <std::size_t N>
struct Effect {
    float strength;
};
struct Lit {};

/// With a Health, it makes an entity of 200 bytes.
struct Gear {
    std::array<float, 48> slots;
};

/// Calls `visit(Effect<N>{}, N)` for each of the ten effects.
template <class Visit>
void for_each_effect(Visit visit) {
    for_each_tag([&]<std::size_t N>(Tag<N> /*tag*/, std::size_t number) {
        visit(Effect<N>{0.001F * (N + 1)}, number);
    });
}

template <std::size_t N>
void suffer(const Effect<N>& effect, Health& health) {
    health.now -= effect.strength;
}

/// The cases, in terms of what every contender's `Store` can do. `batch` runs a series of single
/// calls; `stage_attach` and `stage_detach` may take effect as late as `run_frame`.
template <class Store>
class TogglingTrial {
public:
    template <class... Options>
    static Trial make(const Case& c, Options... options) {
        const auto self = std::make_shared<TogglingTrial>(c, options...);
        return {[self] { self->run(); }, [self] { return self->checksum(); }};
    }

    template <class... Options>
    explicit TogglingTrial(const Case& c, Options... options)
        : work_(c.work), store_(c, options...) {
        for (std::size_t i = 0; i < c.entities; ++i) {
            handles_.push_back(work_ == Work::statuses
                                   ? store_.spawn(health_of(i), Gear{})
                                   : store_.spawn(health_of(i), pos_of(i), vel_of(i)));
        }
        for (std::size_t i = 0; c.is_toggled_pass() && i < c.entities; ++i) {
            if (uniform(i, 3) < 0.01F) {
                store_.attach(handles_[i], Effect<0>{0.001F});
            }
        }
        targets_ = shuffled(handles_);
        if (work_ == Work::statuses) { // Too many for a branch predictor to learn.
            targets_.resize(64 * changes_per_frame);
            std::ranges::generate(targets_, [&, random = std::mt19937(1)]() mutable {
                return handles_[random() % c.entities];
            });
            for (int frame = 0; frame < 128; ++frame) { // Until half have each effect.
                run_statuses();
            }
        }
    }

private:
    using Handle = typename Store::Handle;

    static constexpr std::size_t changes_per_frame = 4000;

    void run() {
        switch (work_) {
        case Work::toggle_singly: return store_.batch([&] { toggle_singly(); });
        case Work::statuses: return run_statuses();
        case Work::retag_toggled: tally_ = store_.retag(); return;
        default: return store_.run_first_effect();
        }
    }

    [[gnu::noinline]] void toggle_singly() {
        const std::span<const Handle> tenth = std::span(targets_).first(targets_.size() / 10);
        for (const Handle e : tenth) {
            store_.attach(e, Effect<0>{1});
        }
        for (const Handle e : tenth) {
            store_.detach(e, Effect<0>{});
        }
    }

    void run_statuses() {
        const auto next_targets = [&] {
            constexpr std::size_t count = changes_per_frame / 20;
            next_ = (next_ + count + 7) % (targets_.size() - count);
            return std::span(targets_).subspan(next_, count);
        };
        for_each_effect([&](auto effect, std::size_t /*number*/) {
            for (const Handle e : next_targets()) {
                store_.stage_attach(e, effect);
            }
            for (const Handle e : next_targets()) {
                store_.stage_detach(e, effect);
            }
        });
        store_.run_frame();
    }

    Checksum checksum() {
        Checksum sum;
        sum.add(tally_);
        for (const Handle e : handles_) {
            sum.add(store_.health(e));
        }
        return sum;
    }

    Work work_;
    Store store_;
    std::vector<Handle> handles_;
    std::vector<Handle> targets_;
    std::size_t next_ = 0;
    std::size_t tally_ = 0;
};

} // namespace bench
