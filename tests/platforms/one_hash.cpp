// Recorded histories, whose hashes must be the same with every compiler, library and processor.
//
// Usage: one-hash [--save DIRECTORY | --load DIRECTORY...]. It checks the hash at the end of each
// history. With --save, it leaves a file from the middle of each; with --load, it plays the second
// half from those files, which another platform may have saved.

#include "io/sample.hpp"
#include "stress/random_program.hpp"

#include <weft/field.hpp>
#include <weft/sim.hpp>

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <functional>

namespace {

namespace fs = std::filesystem;
using weft::Entity;
using weft::World;

/// Saves, loads or does nothing, in the middle of a history.
using Halfway = std::function<void(World&)>;

struct Pos {
    float x, y;
};
struct Vel {
    float x, y;
};
struct Purse { // It has padding.
    std::uint8_t coins;
    double savings;
    std::int16_t rank;
};
template <class T>
struct Marked {};
template <class T, class U>
struct Both {};
using Unnamed = Marked<Both<Pos, Marked<int>>>; // Each compiler spells it in its own way.

/// Neighbours, fields, sums, sorting with ties, and every distribution.
std::uint64_t play_swarm(int threads, const Halfway& halfway) {
    using Scent = weft::Field<2, float>;
    using Sky = weft::Grid<2, Vel>;
    World world = weft::Builder()
                      .threads(threads)
                      .with<Pos>("pos", weft::plain)
                      .with<Vel>("vel", weft::plain)
                      .with<Purse>("purse", weft::plain)
                      .with<Unnamed>()
                      .resource(Scent({32, 32}, weft::Edges::periodic), "scent", weft::serialized)
                      .build();
    const auto box = weft::Box<2>::periodic({0, 0}, {32, 32});
    Sky sky(box, 1.5F);
    weft::Rng start(7, 0, 0);
    for (int i = 0; i < 3000; ++i) {
        world.insert(Pos{start.uniform(0.0F, 32.0F), start.uniform(0.0F, 32.0F)}, Vel{1, 0},
                     Purse{});
    }
    world.insert_all();

    for (std::uint64_t tick = 0; tick < 12; ++tick) {
        if (tick == 6) {
            halfway(world);
        }
        weft::reorder(world, [&](const Pos& p) { return sky.cell_of({p.x, p.y}); });
        sky.build(world.query(), [](const Pos& p, const Vel& v) {
            return std::pair{Sky::Point{p.x, p.y}, v};
        });
        world.iterate([&](Entity self, const Pos& p, Vel& v) {
            sky.for_each_neighbour(self, {p.x, p.y}, [&](const Sky::Neighbour& other) {
                v.x += 0.01F * other.value.x - 0.02F * other.offset[0];
                v.y += 0.01F * other.value.y + std::sqrt(other.distance_squared) / 50;
            });
            for (const auto& other : sky.k_nearest({p.x, p.y}, 3, self)) {
                v.y = 0.9F * v.y + other.offset[1];
            }
        });
        world.iterate([](Vel& v) { v = {0.8F * v.x - 0.6F * v.y, 0.6F * v.x + 0.8F * v.y}; });
        world.iterate(
            [&](Pos& p, const Vel& v, Purse& purse, weft::Sender<Scent> add, weft::Rng rng) {
                const std::array draws{rng.normal(0, 1),
                                       rng.exponential(2),
                                       rng.gamma(0.7, 2),
                                       rng.lognormal(0, 0.5),
                                       static_cast<double>(rng.poisson(40)),
                                       static_cast<double>(rng.binomial(900, 0.3))};
                for (const double draw : draws) {
                    purse.savings = purse.savings / 3 + draw;
                }
                purse.coins = static_cast<std::uint8_t>(rng.below(5));
                const Sky::Point next = box.wrap({p.x + v.x / 8, p.y + v.y / 8});
                p = {next[0], next[1]};
                add.send({{static_cast<int>(p.x), static_cast<int>(p.y)}, v.x});
            });
        world.resource<Scent>().update([](const Scent::Stencil& s) {
            return 0.6F * s(0, 0) + 0.1F * (s(1, 0) + s(-1, 0) + s(0, 1) + s(0, -1));
        });
        const double total = world.query().reduce(
            0.0, [](const Purse& p) { return p.savings; }, std::plus{});
        weft::Rng rng(7, tick, 1);
        std::int16_t rank = 0;
        world.query()
            .shuffled(rng)
            .sorted_by([](const Purse& p) { return p.coins; })
            .each([&](Purse& p) {
                p = {p.coins, p.savings - total / 3000, rank++};
            });
        world.attach(world.query().sample(100, rng), Unnamed{});
        world.remove(world.query().sample(40, rng));
    }
    return weft::hash(world);
}

/// One of everything that a file can hold.
std::uint64_t play_sample(int threads, const Halfway& halfway) {
    World world = sample::make_linked_sample(threads, 500, 6, sample::Toggles::all_but_point);
    halfway(world);
    weft::Schedule life = sample::make_life(world);
    for (int frame = 0; frame < 6; ++frame) {
        life.run(sample::frame_time);
    }
    return weft::hash(world);
}

/// Types that are stored member by member, and what schedules remember.
std::uint64_t play_campaign(int threads, const Halfway& halfway) {
    const auto campaign = sample::make_campaign(threads);
    halfway(campaign->world);
    for (int frame = 0; frame < 3; ++frame) {
        campaign->states.run(sample::frame_time);
    }
    return weft::hash(campaign->world);
}

/// Made-up schedules that use all features together.
template <std::uint64_t Seed>
std::uint64_t play_program(int threads, const Halfway& halfway) {
    stress::RandomProgram program(weft::Builder().threads(threads), {.seed = Seed});
    program.populate();
    for (int frame = 0; frame < 8; ++frame) {
        if (frame == 4) {
            halfway(program.world);
        }
        program.schedule.run(0.1);
    }
    program.settle();
    return weft::hash(program.world);
}

struct History {
    const char* file;
    std::uint64_t (*play)(int threads, const Halfway&);
    std::uint64_t hash;
};

// Recorded with g++ 12 on x86-64 Linux.
constexpr std::array histories{
    History{"swarm.weft", play_swarm, 0x69fd'd18e'e054'9cc1},
    History{"sample.weft", play_sample, 0x740e'1410'9fcc'7bff},
    History{"campaign.weft", play_campaign, 0x67ae'770f'f9f7'0e83},
    History{"program-1.weft", play_program<1>, 0x12af'341c'ca47'a2cc},
    History{"program-2.weft", play_program<2>, 0x8df4'a057'2ed0'b471},
    History{"program-3.weft", play_program<3>, 0x2e5a'61aa'5a18'02e9},
    History{"program-4.weft", play_program<4>, 0xc4d8'22ca'889d'c2c3},
    History{"program-5.weft", play_program<5>, 0xe922'a891'9d33'23b3},
    History{"program-6.weft", play_program<6>, 0x8b9f'b216'efee'a739},
};

} // namespace

int main(int argc, char** argv) {
    const std::string_view option = argc > 1 ? argv[1] : "";
    const std::vector<fs::path> directories(argv + std::min(argc, 2), argv + argc);
    int played = 0;
    int failures = 0;
    for (const History& history : histories) {
        const auto check = [&](int threads, const std::string& how, const Halfway& halfway) {
            ++played;
            if (const std::uint64_t hash = history.play(threads, halfway); hash != history.hash) {
                ++failures;
                std::printf("%s, %s: 0x%016" PRIx64 "\n", history.file, how.c_str(), hash);
            }
        };
        if (option.empty()) {
            check(1, "one thread", [](World& /*world*/) {});
            check(3, "three threads", [](World& /*world*/) {});
        }
        for (const fs::path& directory : directories) {
            check(2, directory.string(), [&](World& world) {
                if (option == "--save") {
                    weft::save(world, directory / history.file);
                } else {
                    world.remove(world.query().ids()); // So that all must come from the file.
                    weft::load(world, directory / history.file);
                }
            });
        }
    }
    std::printf("histories=%d failures=%d\n", played, failures);
    return played > 0 && failures == 0 ? 0 : 1;
}
