#include "program_world.hpp"

#include "toggling.hpp"

#include <weft/relation.hpp>

namespace stress::program {

namespace {

void register_with_modes(weft::Builder& builder) {
    builder.with<Gene>("gene", weft::plain).with<Shadow>("shadow", weft::plain);
    builder.with<Lineage>("lineage", weft::plain).with<Aim>("aim", weft::plain);
    builder.with<Story>("story", weft::serialized);
    builder.relation<Aim>("feud", weft::plain, {.symmetric = true});
    builder.relation<Story>("rumour", weft::serialized);
    builder.resource<Tally>("tally", weft::plain).resource<Mail>("mail", weft::serialized);
    builder.resource<Hunt>("hunt", weft::serialized);
    builder.resource(Soil({21, 5}, weft::Edges::periodic), "soil", weft::serialized);
    builder.refs(&Aim::target, &Story::children, &Tally::youngest);
}

} // namespace

weft::World build(weft::Builder& builder, const Recipe& recipe) {
    const std::uint64_t seed = recipe.seed;
    if (recipe.has_agents) {
        builder.resource<Alarms>("alarms").resource(Meadow({9, 7}, weft::Edges::periodic),
                                                    "meadow");
        builder.resource(Air(weft::Box<2>::periodic({0, 0}, {50, 50}), 3), "air");
        builder.resource(Warmth({9, 7}, {weft::Edges::closed, weft::Edges::bounded}, 1, seed),
                         "warmth");
    }
    if (mix(seed + 1) % 2 == 0) {
        register_with_modes(builder);
    } else {
        builder.with<Gene>("gene").with<Shadow>("shadow").with<Lineage>("lineage");
        builder.with<Aim>("aim").with<Story>("story");
        builder.relation<Aim>("feud", {.symmetric = true}).relation<Story>("rumour");
        builder.resource<Tally>("tally").resource<Mail>("mail").resource<Hunt>("hunt");
        builder.resource(Soil({21, 5}, weft::Edges::periodic), "soil");
    }
    builder.with<Marked>("marked").resource<Diary>("diary");
    builder.relation<DependsOn>("depends on",
                                {.exclusive = true, .acyclic = true, .remove_with_target = true});
    builder.resource(Map(weft::Box<2>::periodic({0, 0}, {99, 99}), 1), "map", weft::transient);
    builder.resource<Census>("census").track<Gene>();
    builder.with<Sketch>("sketch", weft::local);
    builder.seed(seed);
    toggle_some<Gene, Lineage, Aim, Story, Marked>(builder, seed);

    builder.on_add<Story>([](Entity e, const Gene& gene, Stage stage, Sender<Mail> mail) {
        stage.attach(e, Marked{});
        mail.send({e, gene.bits});
    });
    builder.on_replace<Gene>([](Entity, const Gene& old, const Gene& now, Res<Tally> tally) {
        tally->sum = mix(tally->sum + old.bits) + now.bits;
    });
    builder.on_remove<Marked>([](const Gene& gene, Res<Tally> tally, Stage stage) {
        tally->sum = mix(tally->sum + gene.bits);
        if (gene.bits % 4 == 0) {
            tally->youngest = stage.insert(Gene{mix(gene.bits), 0}, Shadow{}, Lineage{});
        }
    });
    return builder.build();
}

} // namespace stress::program
