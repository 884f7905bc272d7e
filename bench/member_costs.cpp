// What an Entity member costs, beside a number of the same size.

#include "model.hpp"
#include "self_checks.hpp"

#include <weft/weft.hpp>

namespace bench {
namespace {

/// `Member` is an Entity or a number.
template <class Member>
struct Owned {
    Member owner;
};

template <class Member>
struct OwnedLife {
    Life life;
    Member owner;
};

template <class Member>
Member member_for(weft::Entity entity) {
    return std::bit_cast<Member>(entity);
}

/// The frame of `churn`. The member lies in a component that no pass writes.
template <class Member>
Trial churn_beside(std::size_t entities) {
    const auto world = std::make_shared<weft::World>(
        weft::Builder().with<Pos>().with<Vel>().with<Life>().with<Owned<Member>>().build());
    const auto owner = member_for<Member>(world->spawn(Pos{}));
    for (std::size_t i = 0; i < entities; ++i) {
        world->spawn(pos_of(i), vel_of(i), life_of(i), Owned<Member>{owner});
    }
    const auto frame = [world] {
        world->iterate([](Pos& p, const Vel& v) { move(p, v); });
        const weft::IdSet expired = world->iterate([](Life& life) { return age(life); });
        world->iterate_ids(expired, [&](const Pos& p, const Vel& v, const Owned<Member>& owned) {
            world->insert(p, v, Life{lifetime}, owned);
        });
        world->remove(expired);
        world->insert_all();
    };
    return {frame, {}};
}

template <class Member>
std::shared_ptr<weft::World> world_of_owned_lives(std::size_t entities) {
    auto world = std::make_shared<weft::World>(
        weft::Builder().with<Pos>().with<Vel>().with<OwnedLife<Member>>().build());
    const auto owner = member_for<Member>(world->spawn(Pos{}));
    for (std::size_t i = 0; i < entities; ++i) {
        world->spawn(pos_of(i), vel_of(i), OwnedLife<Member>{life_of(i), owner});
    }
    return world;
}

/// The frame of `churn`. The member lies in a component that a pass writes in every frame.
template <class Member>
Trial churn_within(std::size_t entities) {
    using Own = OwnedLife<Member>;
    const auto frame = [world = world_of_owned_lives<Member>(entities)] {
        world->iterate([](Pos& p, const Vel& v) { move(p, v); });
        const weft::IdSet expired = world->iterate([](Own& own) { return age(own.life); });
        world->iterate_ids(expired, [&](const Pos& p, const Vel& v, const Own& own) {
            world->insert(p, v, Own{{lifetime}, own.owner});
        });
        world->remove(expired);
        world->insert_all();
    };
    return {frame, {}};
}

template <class Member>
Trial writing_gets(std::size_t entities) {
    const auto world = world_of_owned_lives<Member>(entities);
    const auto handles =
        world->query().template with<OwnedLife<Member>>().collect([](weft::Entity e) { return e; });
    const auto write = [world, handles] {
        for (const weft::Entity e : handles) {
            world->template get<OwnedLife<Member>>(e).life.left += 1;
        }
    };
    return {write, {}};
}

template <class Member>
Trial pass_and_empty_commit(std::size_t entities) {
    const auto frame = [world = world_of_owned_lives<Member>(entities)] {
        world->iterate([](OwnedLife<Member>& own) { own.life.left += 1; });
        world->insert_all();
    };
    return {frame, {}};
}

} // namespace

std::vector<Check> check_member_costs(std::size_t entities, int rounds) {
    using Number = std::uint64_t;
    using MakeTrial = Trial (*)(std::size_t);
    const auto check = [&](const char* name, std::size_t size, MakeTrial with, MakeTrial without) {
        const Case c{"members", Work::churn, size, 10, 1, {}};
        const std::vector<Rounds> times = take_turns(c, {with(size), without(size)}, rounds);
        return Check{name, "time with an Entity member / that with a number",
                     Spread(times[0] / times[1]), 1.1};
    };
    return {
        check("churn, member not written", entities, churn_beside<weft::Entity>,
              churn_beside<Number>),
        check("churn, member written", entities, churn_within<weft::Entity>, churn_within<Number>),
        check("writing get", entities / 50, writing_gets<weft::Entity>, writing_gets<Number>),
        check("pass and empty commit", entities, pass_and_empty_commit<weft::Entity>,
              pass_and_empty_commit<Number>)};
}

} // namespace bench
