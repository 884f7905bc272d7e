#pragma once

#include "cases.hpp"
#include "model.hpp"
#include "weighing.hpp"

#include <functional>
#include <memory>
#include <optional>

namespace bench {

/// One contender's way of doing one case. Its closures own their state. Empty if it has none.
struct Trial {
    std::function<void()> run;
    std::function<Checksum()> checksum;
    std::function<void()> prepare = [] {}; ///< Before each sample, untimed.
    std::function<double(const std::function<void()>&)> gauge = seconds_for;
};

/// Without `threads`, the world uses the current arena.
Trial weft_trial(const Case& c, std::optional<int> threads);
Trial plain_trial(const Case& c);

/// An owning group makes loops fastest, and slows structural work; so both forms run.
enum class EnttForm { views, groups };
Trial entt_trial(const Case& c, EnttForm form);
const char* entt_version();

Trial flecs_trial(const Case& c, int threads);
const char* flecs_version();

/// For the cases that run a schedule, and a class with `run()` and `checksum()`.
template <class Frame, class... Options>
Trial make_frame_trial(const Options&... options) {
    const auto frame = std::make_shared<Frame>(options...);
    return {[frame] { frame->run(); }, [frame] { return frame->checksum(); }};
}

/// Plain arrays have neither handles nor shapes, and stay out of the cases that are about those.
template <class Store>
constexpr bool is_store_of_entities = requires(Store s) { s.handles_where(doomed); };

/// The cases, in terms of what every contender's `Store` can do.
template <class Store, class... Options>
Trial make_trial(const Case& c, Options... options) {
    const auto store = std::make_shared<std::optional<Store>>(std::in_place, c, options...);
    const auto step = [store](const auto& action) { return [store, action] { action(**store); }; };
    const std::size_t n = c.entities;
    const auto fill = [n](Store& s) {
        s.clear();
        s.fill(n, [](std::size_t i) { return health_of(i); });
    };
    const auto insert = [n](Store& s) { s.fill(n, [](std::size_t) { return flat_health; }); };

    Trial trial;
    trial.checksum = [store] { return (*store)->checksum(); };
    switch (c.work) {
    case Work::move:
        fill(**store);
        (*store)->fragment(c.tables);
        trial.run = step([](Store& s) { s.move_all(); });
        break;
    case Work::insert:
    case Work::insert_parallel:
    case Work::bulk:
        trial.prepare = step([](Store& s) { s.clear(); });
        trial.run = step(insert);
        break;
    case Work::insert_cold:
        trial.prepare = [=] { store->emplace(c, options...); };
        trial.run = step(insert);
        break;
    case Work::insert_alternating:
        if constexpr (is_store_of_entities<Store>) {
            trial.prepare = step([](Store& s) { s.clear(); });
            trial.run = step([n](Store& s) { s.fill_alternating(n); });
        }
        break;
    case Work::cull:
        trial.prepare = step(fill);
        trial.run = step([](Store& s) { s.cull(); });
        break;
    case Work::sets:
        fill(**store);
        trial.run = step([](Store& s) { s.sets(); });
        break;
    case Work::churn:
    case Work::churn_hooks:
        if (c.work == Work::churn || is_store_of_entities<Store>) {
            (*store)->fill(n, [](std::size_t i) { return life_of(i); });
            trial.run = step([](Store& s) { s.churn(); });
        }
        break;
    case Work::churn_string:
        if constexpr (is_store_of_entities<Store>) {
            (*store)->fill_named(n);
            trial.run = step([](Store& s) { s.churn_named(); });
        }
        break;
    case Work::retag:
        fill(**store);
        trial.run = step([](Store& s) { s.retag(); });
        break;
    case Work::staged:
        trial.prepare = step(fill);
        trial.run = step([](Store& s) { s.kindle_and_cull(); });
        break;
    case Work::staged_random:
        if constexpr (is_store_of_entities<Store>) {
            const auto targets = std::make_shared<std::array<decltype((*store)->handles()), 2>>();
            trial.prepare = step([=](Store& s) {
                fill(s);
                *targets = {shuffled(s.handles_where(kindled)), shuffled(s.handles_where(doomed))};
            });
            trial.run = step([=](Store& s) { s.kindle_and_cull((*targets)[0], (*targets)[1]); });
        }
        break;
    case Work::lookup:
    case Work::lookup_singly:
        fill(**store);
        trial.run =
            step([handles = shuffled((*store)->handles())](Store& s) { s.look_up(handles); });
        break;
    case Work::heavy:
        if constexpr (requires(Store s) { s.toil_all(c.steps); }) {
            fill(**store);
            trial.run = step([steps = c.steps](Store& s) { s.toil_all(steps); });
        }
        break;
    case Work::memory:
        trial.prepare = [=] { store->emplace(c, options...); };
        trial.run = step([insert](Store& s) {
            insert(s);
            s.shrink();
        });
        trial.gauge = [n](const auto& work) { return bytes_for(work) / static_cast<double>(n); };
        break;
    default: return {}; // These have trials of their own.
    }
    return trial;
}

} // namespace bench
