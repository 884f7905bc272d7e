#include "episode.hpp"

#include <weft/bulk.hpp>
#include <weft/hierarchy.hpp>
#include <weft/lookup.hpp>
#include <weft/prefab.hpp>

namespace stress {

namespace {

using weft::Entity;
using weft::IdSet;
using weft::View;

void stage_badges(const Episode& episode, Actor& actor) {
    const Choice chosen{actor.random.next(), 1 + actor.random.below(20)};
    episode.world.iterate([=](Entity e, const Token& token, const Badge* badge, weft::Stage stage) {
        if (chosen(token)) {
            if (badge != nullptr) {
                stage.detach<Badge>(e);
            } else {
                stage.attach(e, Badge{token.number});
            }
        }
    });
}

void retag(const Episode& episode, Actor& actor) {
    const IdSet set = episode.world.iterate(Choice{actor.random.next(), 1 + actor.random.below(9)});
    switch (actor.random.below(3)) {
    case 0: return episode.world.attach(set, Red{});
    case 1: return episode.world.detach<Red>(set);
    default: return episode.world.detach<Badge>(set);
    }
}

void load_batch(const Episode& episode, Actor& actor) {
    const std::uint32_t count = 1 + actor.random.below(100);
    const std::optional<std::uint32_t> first = episode.ledger.issue(count);
    auto batch = episode.world.batch(actor.random.below(4));
    Entity previous;
    for (std::uint32_t i = 0; first && i < count; ++i) {
        const Entity e = batch.insert(Token(*first + i), Left{}, Right{});
        batch.attach(e, Fate{}); // If the batch were split, it would never be condemned.
        batch.attach(e, Link{e});
        batch.set_parent(e, actor.random.one_in(4) ? Entity{} : previous);
        previous = e;
        episode.ledger.lines[*first + i].promised.store(true, relaxed);
    }
}

void spawn_many(const Episode& episode, Actor& actor) {
    const std::uint32_t count = actor.random.below(2000);
    if (const std::optional<std::uint32_t> first = episode.ledger.issue(count)) {
        weft::spawn_n(episode.world, count, [&](std::size_t i) {
            const auto number = static_cast<std::uint32_t>(*first + i);
            episode.ledger.lines[number].promised.store(true, relaxed);
            return std::tuple{Token(number), Fate{}, Left{}, Right{}, Badge{number}};
        });
    }
}

/// Outside any pass or batch, while other threads commit.
void instantiate(const Episode& episode, Actor& /*actor*/) {
    const weft::Prefab base = weft::Prefab(episode.world).set(Fate{}).set(Left{}).set(Right{});
    for (int i = 0; i < 20; ++i) {
        if (const std::optional<std::uint32_t> first = episode.ledger.issue(2)) {
            const weft::Prefab child = weft::Prefab(base).set(Token(*first + 1));
            episode.ledger.lines[*first].promised.store(true, relaxed);
            episode.ledger.lines[*first + 1].promised.store(true, relaxed);
            episode.world.stage().instantiate(weft::Prefab(base).add_child(child), Token(*first));
        }
    }
}

void read_through_views(const Episode& episode, Actor& /*actor*/) {
    const IdSet wrong = episode.world.iterate(
        [](Entity e, const Link& link, const Fate* fate, View<const Left, const Right> view) {
            return link.self != e || fate == nullptr ||
                   view.get<Left>(e).value != view.get<Right>(e).value;
        });
    episode.monitor.check(wrong.empty(), "exclusion: a view saw half a write, or half a batch");

    episode.world.access([&](View<const Token, const Badge> view,
                             weft::Res<const BadgeCount> count) {
        std::size_t badges = 0;
        view.each([&](const Token& token, const Badge& badge) {
            badges += token.number == badge.number ? 1U : 0U;
        });
        episode.monitor.check(badges == count->value, "conservation: hooks and badges disagree");
    });
}

void propagate(const Episode& episode, Actor& /*actor*/) {
    weft::Hierarchy(episode.world).propagate([&](const Token& token, weft::Parent<Token> parent) {
        episode.monitor.check(!parent || parent->number + 1 == token.number,
                              "hierarchy: wrong parent");
    });
}

void look_for_changes(const Episode& episode, Actor& actor) {
    const IdSet chosen = episode.world.iterate(Choice{actor.random.next(), 100});
    const IdSet written = episode.world.iterate_ids(chosen, [](Link&) { return true; });
    retag(episode, actor);
    const IdSet seen = actor.link_changes.take();
    episode.monitor.check((written - seen).empty(), "changes: a reader missed a write");
}

void look_up(const Episode& episode, Actor& /*actor*/) {
    const auto known = episode.world.query().collect([](Entity e, const Token& token) {
        return std::pair{e, token};
    });
    std::vector<Entity> handles;
    std::vector<Token> tokens;
    for (const auto& [entity, token] : known) {
        handles.push_back(entity);
        tokens.push_back(token);
    }
    weft::lookup(episode.world, handles, tokens);
    for (std::size_t i = 0; i < known.size(); ++i) {
        episode.monitor.check(tokens[i].words == known[i].second.words, "lookup: a wrong value");
    }
}

constexpr std::array reshapings{
    stage_badges,       retag,     load_batch,       spawn_many, instantiate,
    read_through_views, propagate, look_for_changes, look_up};

} // namespace

void reshape(const Episode& episode, Actor& actor) {
    reshapings[actor.random.below(reshapings.size())](episode, actor);
}

} // namespace stress
