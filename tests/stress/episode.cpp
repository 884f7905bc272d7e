#include "episode.hpp"

#include "toggling.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <thread>

namespace stress {

namespace {

weft::World build_world(int threads, Random& random) {
    weft::Builder builder;
    builder.with<Token>().with<Fate>().with<Left>().with<Right>().with<Owner>().with<Red>();
    builder.with<Pillar>().with<Badge>().with<Link>().track<Link>();
    builder.resource<BadgeCount>().resource<News>().with<Relic>().relation<Bond>(
        {.symmetric = true});
    builder.relation<Owner>({.remove_with_target = true});
    toggle_some<Fate, Right, Owner, Red, Badge, Link>(builder, random.next());
    builder.on_add<Badge>([](weft::Res<BadgeCount> count) { ++count->value; });
    builder.on_remove<Badge>([](weft::Res<BadgeCount> count) { --count->value; });
    if (random.one_in(2)) {
        builder.threads(1 + static_cast<int>(random.below(static_cast<std::uint32_t>(threads))));
    }
    if (random.one_in(4)) {
        builder.shake(random.next());
    }
    weft::World world = builder.build();
    for (std::size_t i = 0; i < pillar_count; ++i) {
        world.spawn(Pillar{});
    }
    return world;
}

void play(const Episode& episode, std::uint64_t seed, int actions) {
    Actor actor{Random(seed), {}, weft::Changes<Link>(episode.world)};
    for (int i = 0; i < actions; ++i) {
        try {
            act(episode, actor);
        } catch (const std::exception& error) {
            episode.monitor.fail(std::string("unexpected exception: ") + error.what());
        }
        episode.monitor.count_operation();
    }
}

/// Plain threads and TBB tasks, all at once.
void play_all(const Episode& episode, int threads, Random& random) {
    constexpr int actions_in_all = 800;
    std::vector<test::JoiningThread> plain(static_cast<std::size_t>(threads));
    for (test::JoiningThread& thread : plain) {
        thread = test::JoiningThread(play, episode, random.next(), 1 + actions_in_all / threads);
    }
    tbb::task_arena(threads).execute([&, seed = random.next()] {
        tbb::parallel_for(0U, 100U, [&](unsigned task) { play(episode, seed + task, 4); });
    });
}

void audit(const Episode& episode) {
    Monitor& monitor = episode.monitor;
    Ledger& ledger = episode.ledger;
    weft::World& world = episode.world;
    world.insert_all();

    std::atomic<std::uint64_t> raises = ledger.raises_taken.load();
    std::atomic<long> owners = 0;
    world.iterate(
        [&](const Token& token, const Left& left, const Right& right, const Owner* owner) {
            monitor.check(token.whole() && left.value == right.value,
                          "conservation: an entity is torn");
            ++ledger.lines.at(token.number).found;
            raises += left.value;
            owners += owner != nullptr ? 1 : 0;
        });

    std::size_t condemned = 0;
    std::size_t found = 0;
    for (const Ledger::Line& line : ledger.lines) {
        const int seen = line.found + line.condemned;
        monitor.check(seen >= int{line.promised}, "conservation: an entity is lost");
        monitor.check(seen <= int{line.promised}, "conservation: an entity is doubled or unwanted");
        condemned += static_cast<std::size_t>(line.condemned);
        found += static_cast<std::size_t>(line.found);
    }
    monitor.check(condemned == ledger.removed, "conservation: remove miscounted");
    monitor.check(world.size() == found + pillar_count, "conservation: size is wrong");
    monitor.check(episode.census.use_count() == owners + 1, "conservation: a value has leaked");
    monitor.check(raises == ledger.raises, "exclusion: a write is lost");
    const weft::IdSet skipped =
        world.iterate([&](const Pillar& pillar) { return pillar.visits != ledger.pillar_passes; });
    monitor.check(skipped.empty(), "conservation: a pass skipped or repeated an entity");
}

} // namespace

void run_episode(Monitor& monitor, int threads, std::uint64_t seed) {
    Random random(seed);
    Ledger ledger;
    const auto census = std::make_shared<const int>();
    {
        weft::World world = build_world(threads, random);
        const Episode episode{monitor, ledger, census, world};
        play_all(episode, threads, random);
        audit(episode);
        world.insert(Owner{0, census});
    }
    monitor.check(census.use_count() == 1, "conservation: a value outlived its world");
}

} // namespace stress
