#include "self_checks.hpp"

#include "weft_store.hpp"
#include "world/core.hpp"

#include <weft/prefab.hpp>

namespace bench {
namespace {

using Step = std::function<void(WeftStore&)>;

Trial few_trial(const Case& c) {
    const auto store = std::make_shared<WeftStore>(c, std::nullopt);
    store->fill(c.entities, [](std::size_t i) { return health_of(i); });
    weft::World& world = store->world();
    const auto chosen = std::make_shared<std::vector<weft::Entity>>(10);
    const auto pool = std::make_shared<std::vector<weft::Entity>>(shuffled(store->handles()));

    Trial trial;
    trial.prepare = [=, &world, next = std::size_t{0}]() mutable {
        for (weft::Entity& entity : *chosen) {
            weft::Entity& place = (*pool)[next++ % pool->size()];
            entity = std::exchange(place, world.spawn(Pos{}, Vel{}, flat_health));
            nudge(world.get<Pos>(entity)); // So that the cache is warm.
            ++world.get<Vel>(entity).x;
            ++world.get<Health>(entity).now;
        }
    };
    trial.run = [store, chosen, &world] {
        const std::span all(*chosen);
        const weft::IdSet ten = world.select(all.first(5)) | world.select(all.last(5));
        world.iterate_ids(ten, [](Pos& p) { nudge(p); });
        if (world.remove(ten) != all.size()) {
            throw std::logic_error("a set of ten did not remove ten");
        }
    };
    return trial;
}

Check serial_share(const char* name, const Case& c, const Step& set_up, const Step& prepare,
                   const Step& run, int rounds) {
    WeftStore parallel(c, std::nullopt);
    WeftStore alone(c, 1);
    std::vector<Trial> trials;
    for (WeftStore* store : {&parallel, &alone}) {
        set_up(*store);
        const auto& workers = weft::detail::Core::of(store->world()).workers;
        const auto outside_loops = [&workers](const std::function<void()>& work) {
            const auto before = workers.time_in_parallel();
            const double all = seconds_for(work);
            return all - std::chrono::duration<double>(workers.time_in_parallel() - before).count();
        };
        trials.push_back({[=] { run(*store); }, {}, [=] { prepare(*store); }, outside_loops});
    }
    const std::vector<Rounds> times = take_turns(c, trials, rounds);
    return {std::string("serial share of ") + name,
            "time outside parallel loops / time on 1 thread", Spread(times[0] / times[1]), 0.05};
}

} // namespace

std::optional<Check> check_growth(const Case& c, int rounds) {
    const bool has_no_arrays = c.work == Work::compile || c.work == Work::staged_random ||
                               c.work == Work::insert_alternating || c.work == Work::churn_string ||
                               c.work == Work::churn_hooks || c.work == Work::propagate ||
                               c.is_everyday() || c.toggles();
    if (has_no_arrays || c.entities > 1'000'000 || c.steps > 0 || c.work == Work::memory) {
        return std::nullopt;
    }
    Case large = c;
    large.entities *= 10;
    large.samples = std::max(large.samples / 4, 1);
    const std::vector<Rounds> times = take_turns(
        large, {weft_trial(c, {}), weft_trial(large, {}), plain_trial(c), plain_trial(large)},
        rounds);
    return Check{"growth of " + c.name, "to ten times the size / that of arrays",
                 Spread((times[1] / times[0]) / (times[3] / times[2])), 1.3};
}

Check check_few(std::size_t entities, int rounds) {
    const Case large{"few", Work::cull, std::max<std::size_t>(entities, 100'000), 200, 1, {}};
    Case small = large;
    small.entities /= 1000;
    const std::vector<Rounds> times =
        take_turns(large, {few_trial(large), few_trial(small)}, rounds);
    return {"few", "select, unite, visit, remove 10: among 10M / 10,000",
            Spread(times[0] / times[1]), 3};
}

std::vector<Check> check_prefabs(std::size_t entities, int rounds) {
    const Case c{"prefab", Work::insert, entities, 10, 1, {}};
    weft::World world = build_world(1);
    const weft::Stage stage = world.stage();
    weft::Prefab prefab(world);
    with_seven_components(0, [&](auto... all) { (prefab.set(all), ...); });

    const auto trial = [&](auto create, bool commits) {
        const auto run = [&, create, commits] {
            for (std::size_t i = 0; i < entities; ++i) {
                create(pos_of(i));
            }
            if (commits) {
                world.insert_all();
            }
        };
        return Trial{run, {}, [&] {
                         world.insert_all();
                         world.remove(world.query().ids());
                     }};
    };
    const auto instantiate = [&](Pos p) { stage.instantiate(prefab, p); };
    const auto insert = [&](Pos p) {
        stage.insert(p, vel_of(0), Acc{}, flat_health, Life{1}, Screen{});
    };
    const std::vector<Rounds> times = take_turns(c,
                                                 {trial(instantiate, true), trial(insert, true),
                                                  trial(instantiate, false), trial(insert, false)},
                                                 rounds);
    return {
        {"prefab", "instantiate / insert, with the commit", Spread(times[0] / times[1]), 2},
        {"prefab, staging alone", "the same, without the commit", Spread(times[2] / times[3]), 0}};
}

std::vector<Check> check_serial_shares(std::size_t entities, int rounds) {
    const Case c{"serial", Work::churn, entities, 5, 1, {}};
    const auto healths = [](std::size_t i) { return health_of(i); };
    const Step nothing = [](WeftStore&) {};
    const Step stage = [&](WeftStore& s) {
        s.clear();
        s.stage(entities, healths);
    };
    const Step commit = [](WeftStore& s) { s.world().insert_all(); };

    weft::IdSet tenth;
    const Step choose = [&](WeftStore& s) {
        stage(s);
        commit(s);
        tenth = s.world().iterate([](const Health& h) { return doomed(h); });
    };
    const Step remove = [&](WeftStore& s) { s.world().remove(tenth); };
    const Step give_lives = [&](WeftStore& s) {
        s.fill(entities, [](std::size_t i) { return life_of(i); });
    };
    return {serial_share("commit", c, nothing, stage, commit, rounds),
            serial_share("removal", c, nothing, choose, remove, rounds),
            serial_share("churn", c, give_lives, nothing, &WeftStore::churn, rounds)};
}

} // namespace bench
