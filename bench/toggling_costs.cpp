// What a toggled component costs, beside an ordinary one.

#include "report.hpp"
#include "self_checks.hpp"
#include "toggling.hpp"
#include "weft_store.hpp"

namespace bench {
namespace {

/// A share of the entities have the first effect.
Trial effect_pass_trial(const Case& c, float share, bool is_toggled) {
    weft::Builder builder = weft::Builder().with<Health>().with<Effect<0>>();
    const auto world = std::make_shared<weft::World>(
        is_toggled ? builder.toggled<Effect<0>>().build() : builder.build());
    for (std::size_t i = 0; i < c.entities; ++i) {
        if (const weft::Entity e = world->spawn(health_of(i)); uniform(i, 3) < share) {
            world->attach(e, Effect<0>{0.001F});
        }
    }
    return {
        [world] { world->iterate([](const Effect<0>& effect, Health& h) { suffer(effect, h); }); },
        {}};
}

/// With ten toggled effects, each of which a share of the entities have. They are renewed between
/// frames.
Trial churn_trial(const Case& c, std::optional<float> share) {
    const auto store = std::make_shared<WeftStore>(c, std::nullopt);
    weft::World& world = store->world();
    if (share) {
        weft::Builder builder = weft::Builder().with<Pos>().with<Vel>().with<Life>();
        for_each_effect([&]<class E>(E, std::size_t /*number*/) { builder.toggled<E>(); });
        world = builder.build();
    }
    store->fill(c.entities, [](std::size_t i) { return life_of(i); });

    Trial trial{[store] { store->churn(); }, {}};
    trial.prepare = [&world, share] { // Both run the passes, which push the world out of the cache.
        for_each_effect([&, most = share.value_or(0)](auto effect, std::size_t number) {
            const weft::IdSet chosen = world.iterate(
                [=](weft::Entity e) { return uniform(e.bits() * 10 + number, 4) < most; });
            if (share) {
                world.attach(chosen, effect);
            }
        });
    };
    return trial;
}

} // namespace

std::vector<Check> check_toggling_costs(std::size_t entities, int rounds) {
    const Case c{"toggling", Work::churn, entities, 10, 1, {}};
    const auto ratio = [&](const Trial& toggled, const Trial& ordinary) {
        const std::vector<Rounds> times = take_turns(c, {toggled, ordinary}, rounds);
        return Spread(times[0] / times[1]);
    };
    std::vector<Check> checks;
    for (const int percent : {1, 10, 50, 100}) {
        const float share = static_cast<float>(percent) / 100;
        checks.push_back(
            {format("toggled pass over %d%%", percent), "time / that with an ordinary component",
             ratio(effect_pass_trial(c, share, true), effect_pass_trial(c, share, false)), 0});
    }
    for (const int percent : {0, 1, 10}) {
        checks.push_back(
            {format("churn, ten toggled on %d%%", percent), "time / that with none",
             ratio(churn_trial(c, static_cast<float>(percent) / 100), churn_trial(c, {})), 0});
    }
    return checks;
}

} // namespace bench
