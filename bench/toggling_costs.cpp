// What a toggled component costs, beside an ordinary one.

#include "report.hpp"
#include "self_checks.hpp"
#include "toggling.hpp"
#include "weft_store.hpp"

namespace bench {
namespace {

/// A share of the entities have the first effect.
struct Afflicted {
    Afflicted(std::size_t entities, float share, bool is_toggled) : world(build(is_toggled)) {
        for (std::size_t i = 0; i < entities; ++i) {
            const weft::Entity e = world.spawn(health_of(i), pos_of(i), vel_of(i));
            if (uniform(i, 3) < share) {
                world.attach(e, Effect<0>{0.001F});
                members.push_back(e);
            }
        }
        members = shuffled(members);
    }

    static weft::World build(bool is_toggled) {
        weft::Builder builder =
            weft::Builder().with<Health>().with<Pos>().with<Vel>().with<Effect<0>>();
        return is_toggled ? builder.toggled<Effect<0>>().build() : builder.build();
    }

    Trial pass() {
        return {[this] {
                    world.iterate([](const Effect<0>& effect, Health& h) { suffer(effect, h); });
                },
                {}};
    }

    /// Each member loses the effect, and gets it again.
    Trial renewal() {
        const auto renew = [this] {
            for (const weft::Entity e : members) {
                world.detach<Effect<0>>(e);
                world.attach(e, Effect<0>{0.001F});
            }
        };
        return {renew, {}};
    }

    weft::World world;
    std::vector<weft::Entity> members;
};

/// How many passes lose as much time to toggling as one attach and detach gain by it.
Spread break_even(const Case& c, float share, int rounds) {
    Afflicted toggled(c.entities, share, true);
    Afflicted ordinary(c.entities, share, false);
    const std::vector<Rounds> times = take_turns(
        c, {ordinary.renewal(), toggled.renewal(), toggled.pass(), ordinary.pass()}, rounds);
    Rounds passes;
    for (std::size_t i = 0; i < times[0].size(); ++i) {
        passes.push_back((times[0][i] - times[1][i]) / std::max(times[2][i] - times[3][i], 1e-9));
    }
    return Spread(passes);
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
        Afflicted toggled(entities, share, true);
        Afflicted ordinary(entities, share, false);
        checks.push_back({format("toggled pass over %d%%", percent),
                          "time / that with an ordinary component",
                          ratio(toggled.pass(), ordinary.pass()), 0});
    }
    for (const int percent : {1, 10, 50}) {
        const Case small{"toggling", Work::churn, 16'000, 20, 1, {}};
        checks.push_back({format("break-even at %d%%", percent),
                          "time that a change gains / that a pass loses",
                          break_even(small, static_cast<float>(percent) / 100, rounds), 0});
    }
    for (const int percent : {0, 1, 10}) {
        checks.push_back(
            {format("churn, ten toggled on %d%%", percent), "time / that with none",
             ratio(churn_trial(c, static_cast<float>(percent) / 100), churn_trial(c, {})), 0});
    }
    return checks;
}

} // namespace bench
