#include "episode.hpp"

#include <weft/relation.hpp>

namespace stress {

namespace {

using weft::Entity;
using weft::IdSet;
using weft::Links;
using weft::Relation;
using weft::View;

/// Some entities with a Token, and their numbers.
auto choose(const Episode& episode, Actor& actor) {
    return episode.world.query()
        .filter(Choice{actor.random.next(), 20 + actor.random.below(200)})
        .collect([](Entity e, const Token& token) {
            return std::pair{e, token.number};
        });
}

/// The other ends may be dead by the time of the commit.
void stage_bonds(const Episode& episode, Actor& actor) {
    const auto others = choose(episode, actor);
    const Choice chosen{actor.random.next(), 10};
    episode.world.iterate([&](Entity e, const Token& token, Links<Bond> bonds, weft::Stage stage) {
        if (chosen(token) && !others.empty()) {
            const auto [other, number] =
                others[token.number % std::min(others.size(), 1 + chosen.salt % 50)];
            stage.unlink<Bond>(e, bonds.target(e));
            stage.link(e, other, Bond{token.number + number});
        }
    });
}

void bond_singly(const Episode& episode, Actor& actor) {
    const auto ends = choose(episode, actor);
    episode.world.edit([&](weft::World& world) {
        const Relation<Bond> bonds(world);
        for (std::size_t i = 1; i < std::min<std::size_t>(ends.size(), 20); ++i) {
            if (world.alive(ends[0].first) && world.alive(ends[i].first)) {
                bonds.link(ends[0].first, ends[i].first, {ends[0].second + ends[i].second});
            }
        }
    });
}

void write_bonds(const Episode& episode, Actor& /*actor*/) {
    Relation<Bond>(episode.world).each([](Entity, Entity, Bond& bond) {
        ++bond.left;
        ++bond.right;
    });
}

void read_bonds(const Episode& episode, Actor& /*actor*/) {
    const IdSet wrong = episode.world.iterate(
        [](Entity e, const Token& token, Links<Bond> bonds, View<const Token> view) {
            bool is_wrong = false;
            for (const auto& [other, bond] : bonds.from(e)) {
                is_wrong |= bond.left != bond.right || bonds.find(other, e)->left != bond.left ||
                            bond.sum != token.number + view.get<Token>(other).number;
            }
            return is_wrong;
        });
    episode.monitor.check(wrong.empty(), "links: a reader saw half a write, or a wrong end");
}

void cut_bonds(const Episode& episode, Actor& actor) {
    Relation<Bond>(episode.world)
        .unlink_if([salt = actor.random.next()](Entity, Entity, const Bond& bond) {
            return mix(bond.sum + salt) % 4 == 0;
        });
}

void follow_bonds(const Episode& episode, Actor& actor) {
    const Relation<Bond> bonds(episode.world);
    const IdSet start =
        episode.world.iterate(Choice{actor.random.next(), 1 + actor.random.below(999)});
    const IdSet strangers = bonds.targets(start) - episode.world.query().with<Token>().ids();
    episode.world.edit([&](weft::World& /*world*/) {
        const IdSet reached = bonds.targets(start);
        episode.monitor.check(strangers.empty() &&
                                  (reached - bonds.sources(bonds.sources(reached) & start)).empty(),
                              "links: a search is wrong");
    });
}

/// A chain that is staged whole, and goes with its first entity. No other call may see a part of
/// it.
void cascade(const Episode& episode, Actor& actor) {
    {
        auto batch = episode.world.batch(actor.random.below(4));
        const Entity first = batch.insert(Relic{});
        for (Entity previous = first; !actor.random.one_in(20);) {
            const Entity next = batch.insert(Relic{});
            batch.link(next, previous, Owner{0, episode.census});
            previous = next;
        }
        batch.remove(first);
    }
    episode.world.insert_all();
    episode.monitor.check(episode.world.query().with<Relic>().count() == 0,
                          "links: a cascade left some behind");
}

constexpr std::array link_actions{stage_bonds, stage_bonds, bond_singly,  write_bonds,
                                  read_bonds,  cut_bonds,   follow_bonds, cascade};

} // namespace

void use_links(const Episode& episode, Actor& actor) {
    link_actions[actor.random.below(link_actions.size())](episode, actor);
}

} // namespace stress
