#include "random_program.hpp"

#include "program_world.hpp"

#include <weft/hierarchy.hpp>
#include <weft/relation.hpp>

namespace stress {

RandomProgram::RandomProgram(weft::Builder builder, Recipe how)
    : recipe(how), world(program::build(builder, how)),
      schedule(mix(how.seed) % 3 == 0 ? weft::Schedule(world, "program") : weft::Schedule(world)),
      drawing(world, weft::local) {
    using namespace program;
    write_steps(*this);
    drawing.system("sketch",
                   [](Entity e, const Gene&, Stage stage, weft::Rng rng, Res<const Mail> mail) {
                       if (rng.chance(0.1) || !(*mail)[e].empty()) {
                           stage.attach(e, std::make_shared<int>());
                       }
                   });
}

void RandomProgram::run_frame(double dt, std::size_t draws) {
    schedule.run(dt);
    for (; draws > 0; --draws) {
        drawing.run(dt);
    }
}

void RandomProgram::stage_from_outside() {
    using namespace program;
    Tally& tally = world.resource<Tally>();
    tally.youngest = world.insert(Gene{tally.sum, 1}, Shadow{}, Lineage{});
    world.stage().attach(tally.youngest, Story{"from outside", {tally.youngest}});
    world.resource<Mail>().send({tally.youngest, tally.sum});
}

void RandomProgram::populate() {
    using namespace program;
    Random random(~recipe.seed);
    Entity previous;
    for (std::uint32_t count = 20 + random.below(random.one_in(6) ? 2500 : 80); count > 0;
         --count) {
        const Gene gene{random.next(), random.below(3)};
        previous = random.one_in(4) ? world.insert(gene, Shadow{}, Lineage{})
                                    : world.insert(gene, Shadow{}, Lineage{}, Aim{previous, 0});
    }
    world.insert_all();
}

void RandomProgram::settle() {
    // Hooks make a chain of at most two commits: a Story brings a mark, and a lost mark an entity.
    for (int commits = 0; commits < 3; ++commits) {
        world.insert_all();
    }
}

std::uint64_t RandomProgram::digest() {
    using namespace program;
    std::uint64_t digest = 0;
    const auto add = [&](auto... words) { ((digest = mix(digest + words)), ...); };
    const weft::Hierarchy tree(world);
    world.query().serial().each([&](Entity e, const Gene& gene, const Shadow& shadow,
                                    const Lineage* lineage, const Aim* aim, const Story* story,
                                    const Marked* marked) {
        add(e.bits(), gene.bits, gene.brood, shadow.bits, tree.parent(e).bits(),
            lineage != nullptr ? lineage->bits : 0, marked != nullptr ? 1U : 0U);
        if (aim != nullptr) {
            add(aim->target.bits(), aim->shots);
        }
        if (story != nullptr) {
            add(story->text.size());
            std::ranges::for_each(story->children, [&](Entity child) { add(child.bits()); });
        }
    });
    world.query().serial().each([&](Entity e, weft::Links<Aim> feuds, weft::Links<Story> rumours,
                                    weft::Links<DependsOn> depends) {
        add(depends.target(e).bits());
        for (const auto& [other, feud] : feuds.from(e)) {
            add(other.bits(), feud.target.bits(), feud.shots);
        }
        for (const auto& [other, rumour] : rumours.to(e)) {
            add(other.bits(), rumour.children[0].bits());
        }
    });
    std::ranges::for_each(world.resource<const Soil>().values(), add);
    add(world.resource<const Census>().bits);
    for (const auto& [entity, is_even] : world.resource<const Diary>().recent) {
        add(entity.bits(), is_even ? 1U : 0U);
    }
    const Tally& tally = world.resource<const Tally>();
    add(tally.turns, tally.sum, tally.youngest.bits());
    if (recipe.is_all_fixed) { // What a channel shows between frames depends on their length.
        return digest;
    }
    for (const auto& [target, message] : world.resource<const Mail>()) {
        add(target.bits(), message);
    }
    for (const auto& [target, bidder, priority] : world.resource<const Hunt>()) {
        add(target.bits(), bidder.bits(), priority);
    }
    return digest;
}

} // namespace stress
