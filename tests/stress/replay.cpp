#include "replay.hpp"

#include "random_schedule.hpp"
#include "toggling.hpp"

#include <weft/hierarchy.hpp>
#include <weft/weft.hpp>

#include <bit>
#include <functional>

namespace stress {

namespace {

struct Gene {
    std::uint64_t bits;
};
struct Point {
    float x, y;
};
struct Marked {};

void step(weft::World& world, weft::IdSet& held, Random& random) {
    const std::uint64_t salt = random.next();
    const std::uint64_t fertility = 4 + random.below(20);
    const auto [doomed, chosen] = world.iterate([&](Gene& gene, Point& p) {
        gene.bits = mix(gene.bits + salt);
        p = {0.8F * p.x - 0.6F * p.y, 0.6F * p.x + 0.8F * p.y};
        if (gene.bits % fertility == 0) {
            const Gene child{~gene.bits};
            if (gene.bits % 3 == 0) {
                world.insert(child, p, Marked{});
            } else {
                world.insert(p, child);
            }
        }
        return std::pair{gene.bits % 11 == 0, gene.bits % 5 == 0};
    });
    // Many workers aim commands at the same few entities.
    const std::vector<weft::Entity> targets =
        world.query().in(doomed).collect([](weft::Entity e) { return e; });
    world.iterate_ids(chosen, [&](weft::Entity e, const Gene& gene, weft::Stage stage) {
        const weft::Entity target = targets.empty() ? e : targets[gene.bits / 8 % targets.size()];
        switch (gene.bits / 16 % 5) {
        case 0: return stage.attach(target, Gene{gene.bits + 1});
        case 1: return stage.attach(e, Marked{});
        case 2: return stage.detach<Marked>(e);
        case 3: return target < e ? stage.set_parent(e, target) : void(); // No cycles.
        default: return gene.bits % 7 == 0 ? stage.remove(target) : void();
        }
    });
    weft::Hierarchy(world).propagate(
        [](Gene& gene, weft::Parent<Gene> parent) { gene.bits += parent ? parent->bits : 0; });
    if (random.one_in(2)) {
        world.attach(chosen - held, Marked{});
    } else {
        world.detach<Marked>(chosen);
    }
    const float sum = world.query().reduce(
        0.0F, [](const Point& p) { return p.y; }, std::plus{});
    world.insert(Gene{salt + std::bit_cast<std::uint32_t>(sum)}, Point{1, 2});
    world.iterate_ids(held, [](Point& p) { p.x += 1; });
    world.query().filter([](const Gene& gene) { return gene.bits % 3 == 1; }).each([](Point& p) {
        p.y += 1;
    });
    held = random.one_in(3) ? chosen : held | (chosen & doomed);
    world.remove(doomed - held);
    if (!random.one_in(4)) {
        world.insert_all();
    }
    if (random.one_in(10)) {
        world.trim();
    }
}

/// Of the handles and values, in storage order.
std::uint64_t hash_after(Monitor& monitor, weft::Builder builder, std::uint64_t seed) {
    Random random(seed);
    builder.with<Gene>().with<Point>().with<Marked>();
    weft::World world = toggle_some<Gene, Marked>(builder, seed).build();
    for (std::uint32_t i = random.below(random.one_in(2) ? 50'000 : 500); i > 0; --i) {
        world.insert(Gene{random.next()}, Point{static_cast<float>(i), 0.5F});
    }
    weft::IdSet held = world.insert_all();
    for (int frame = 0; frame < 12; ++frame) {
        step(world, held, random);
        monitor.count_operation();
    }
    std::uint64_t hash = 0;
    for (const weft::Entity e : world.iterate([] { return true; })) {
        for (const std::uint64_t word : {e.bits(), world.get<Gene>(e).bits,
                                         std::bit_cast<std::uint64_t>(world.get<Point>(e))}) {
            hash = mix(hash + word);
        }
    }
    return hash;
}

} // namespace

void compare_replays(Monitor& monitor, int threads, std::uint64_t seed) {
    const std::uint64_t serial = hash_after(monitor, weft::Builder().threads(1), seed);
    monitor.check(hash_after(monitor, weft::Builder().threads(threads), seed) == serial,
                  "determinism: the hash depends on the thread count");
    monitor.check(hash_after(monitor, weft::Builder().threads(threads).shake(seed), seed) == serial,
                  "determinism: the hash depends on where passes are split");

    for (std::uint64_t variant = seed; variant != seed + 8; ++variant) {
        weft::Builder parallel = weft::Builder().threads(threads);
        monitor.check(
            play_random_steps(variant % 4 == 0 ? parallel.shake(variant) : parallel, variant,
                              Manner::scheduled) ==
                play_random_steps(weft::Builder().threads(1), variant, Manner::one_by_one),
            "determinism: a schedule differs from its steps called one by one");
        monitor.count_operation();
    }
}

} // namespace stress
