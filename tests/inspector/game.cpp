#include "inspector/game.hpp"

#include <weft/dynamic.hpp>
#include <weft/relation.hpp>

#include <cmath>

namespace game {

Game::Game(std::size_t units)
    : world(weft::Builder()
                .with<Pos>("pos")
                .with<Health>("health")
                .with<Unit>()
                .with<Name>("name")
                .with<Poisoned>("poisoned")
                .with<Secret>("secret", weft::plain)
                .with<Sprite>("sprite", weft::transient)
                .with_dynamic(markup, {{"<b>", weft::Kind::f32}})
                .resource<Weather>("weather")
                .relation<Follows>("follows")
                .build()) {
    weft::spawn_n(world, units, [](std::size_t i) {
        const float turn = 2.4F * static_cast<float>(i);
        const float reach = std::sqrt(static_cast<float>(i));
        return std::tuple{Pos{reach * std::cos(turn), reach * std::sin(turn)},
                          Health{static_cast<std::int16_t>(i % 10 + 1), 10},
                          Unit{i % 2 == 0 ? Side::red : Side::blue, {}, ~std::uint64_t{0} - i, {}}};
    });
    const auto unit = [](std::uint64_t i) {
        return weft::Entity::from_bits(std::uint64_t{1} << 32 | i);
    };
    world.attach(unit(0), Name{markup, {{"bread", 1}, {"wine", 2}}}, Poisoned{}, Secret{},
                 Sprite{});
    attach(world, unit(0), weft::dynamic::Value({world, markup}));
    world.get<Unit>(unit(0)).target = unit(3);
    weft::Hierarchy(world).set_parent(unit(1), unit(0));
    weft::Relation<Follows>(world).link(unit(0), unit(2), {2.5F});

    frame.system("move", [](Pos& pos, weft::Res<const Weather> weather) {
        pos.x += static_cast<float>(weather->wind);
    });
    const auto changed_by = [](int amount) {
        return [amount](Health& health, const Poisoned& /*tag*/) {
            health.now = static_cast<std::int16_t>(health.now + amount);
        };
    };
    frame.system("poison", changed_by(-2));
    frame.system("heal", changed_by(1));
    frame.job(markup, [](weft::Res<const Weather> /*weather*/) {});
}

} // namespace game
