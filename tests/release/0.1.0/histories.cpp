// Random histories, and the hashes that release 0.1.0 gives for them. To find where one goes
// astray, run this with --trace against both releases, and compare the output.
//
// C++ leaves the order of function arguments open, so no call here has two that draw.

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/get_or_create.hpp>
#include <weft/hierarchy.hpp>
#include <weft/io.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>

#include "check.hpp"

#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cinttypes>
#include <functional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace {

using weft::Entity;
using weft::IdSet;
using weft::Res;
using weft::Sender;
using Entities = std::vector<Entity>;

struct Pos {
    float x, y;
};
struct Vel {
    float x, y;
};
struct Life {
    std::int32_t left;
};
struct Leash {
    Entity holder;
};
struct Label {
    std::string text;
    Entities friends;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(text, friends);
    }
};
struct Cache {
    std::int32_t value = 0;
};
struct Frozen {};
struct Marked {};

/// Takes in what the world's hash would not show, such as the order of calls.
struct Digest {
    void add(std::uint64_t word) { value = std::rotl((value ^ word) * 0x9e37'79b9'7f4a'7c15, 31); }

    std::uint64_t value = 1;
};
using News = weft::Events<Entity>;
using Hits = weft::Mailbox<std::int32_t>;
using Seats = weft::Contest<std::uint32_t>;

/// Each takes in those before it, so the simplest history that fails points to the cause.
enum class Scope { container, hooks, storage, frames };

struct Plan {
    Scope scope;
    std::uint64_t seed;
    std::size_t population;
    int rounds;
    /// In hundredths of a second. From 7 on, the fixed-step group drops time.
    std::uint64_t longest_frame;
    std::uint64_t hash;
};

constexpr std::array plans{
    Plan{Scope::container, 1, 60, 12, 0, 0x6581'3569'dea9'e03d},
    Plan{Scope::container, 2, 12'000, 3, 0, 0x0d69'6e8d'b671'4054},
    Plan{Scope::hooks, 3, 3'000, 4, 0, 0xa1d7'282c'3d71'3537},
    Plan{Scope::storage, 4, 6'000, 3, 0, 0x460f'408f'50bd'3bcb},
    Plan{Scope::frames, 5, 200, 6, 9, 0x3f39'7bde'0535'14d1},
    Plan{Scope::frames, 6, 9'000, 3, 5, 0xb877'64bd'fc24'cace},
};

constexpr float side = 128;

Pos random_pos(weft::Rng& rng) {
    return {rng.uniform(0.0F, side), rng.uniform(0.0F, side)};
}

Vel random_vel(weft::Rng& rng) {
    return {rng.uniform(-8.0F, 8.0F), rng.uniform(-8.0F, 8.0F)};
}

Life random_life(weft::Rng& rng) {
    return {rng.integer(1, 200)};
}

struct Roster {
    [[nodiscard]] bool filter(const Life& life) const { return life.left % 4 == 0; }
    void on_add(Entity entity, Res<Digest> digest) const { digest->add(entity.bits()); }
    void on_remove(Entity entity, Res<Digest> digest) const { digest->add(~entity.bits()); }
    void update(Cache& cache) const { ++cache.value; }
};

class History {
public:
    History(const Plan& plan, const weft::Builder& options, std::filesystem::path file)
        : plan_(plan), file_(std::move(file)), rng_(plan.seed, 0, 0), world_(build(options)) {
        add_steps();
    }

    /// The last hash, which has taken in the hash after each action.
    std::uint64_t play(bool trace) {
        Digest trail;
        populate();
        for (int round = 0; round < plan_.rounds; ++round) {
            for (const Action& action : shuffled_actions()) {
                const IdSet all = world_.query().ids();
                living_.assign(all.begin(), all.end());
                (this->*action.run)();
                world_.insert_all(); // What hooks have staged.
                const std::uint64_t hash = weft::hash(world_);
                trail.add(hash);
                if (trace) {
                    std::printf("seed %" PRIu64 " %-14s %6zu %016" PRIx64 "\n", plan_.seed,
                                action.name, world_.size(), hash);
                }
            }
        }
        note(trail.value);
        return weft::hash(world_);
    }

private:
    struct Action {
        const char* name;
        Scope scope;
        void (History::*run)();
    };

    std::vector<Action> shuffled_actions() {
        const std::array all{
            Action{"populate", Scope::container, &History::populate},
            Action{"stage", Scope::container, &History::stage_directly},
            Action{"stage in pass", Scope::container, &History::stage_in_pass},
            Action{"batches", Scope::container, &History::stage_in_batches},
            Action{"edit", Scope::container, &History::edit_entities},
            Action{"edit sets", Scope::container, &History::edit_sets},
            Action{"remove", Scope::container, &History::remove_sets},
            Action{"link", Scope::container, &History::link},
            Action{"copy", Scope::container, &History::copy},
            Action{"shrink", Scope::container, &History::shrink},
            Action{"reorder", Scope::container, &History::sort_rows},
            Action{"measure", Scope::container, &History::measure},
            Action{"channels", Scope::container, &History::use_channels},
            Action{"merge", Scope::storage, &History::pack_and_merge},
            Action{"snapshot", Scope::storage, &History::take_snapshot},
            Action{"restore", Scope::storage, &History::detour_and_restore},
            Action{"load", Scope::storage, &History::detour_and_load},
            Action{"frames", Scope::frames, &History::run_frames},
            Action{"frames", Scope::frames, &History::run_frames},
        };
        std::vector<Action> order;
        for (const Action& action : all) {
            if (action.scope <= plan_.scope) {
                order.push_back(action);
                const std::size_t place = rng_.below(order.size());
                std::swap(order[place], order.back());
            }
        }
        return order;
    }

    weft::World build(weft::Builder builder) {
        builder.with<Pos>("pos", weft::plain)
            .with<Vel>("vel", weft::plain)
            .with<Life>("life", weft::plain)
            .with<Leash>("leash", weft::plain)
            .with<Label>("label", weft::serialized)
            .with<Cache>("cache", weft::transient)
            .with<Frozen>("frozen")
            .with<Marked>("marked")
            .refs(&Leash::holder, &Label::friends)
            .track<Vel>()
            .resource<Digest>("digest", weft::plain)
            .resource<News>("news", weft::serialized)
            .resource<Hits>("hits", weft::serialized)
            .resource<Seats>("seats", weft::serialized);
        if (plan_.scope >= Scope::hooks) {
            builder
                .on_add<Life>([](Entity entity, Life& life, Res<Digest> digest) {
                    ++life.left;
                    digest->add(entity.bits());
                })
                .on_add<Marked>([](Entity entity, Sender<News> news) { news.send(entity); })
                .on_remove<Vel>(
                    [](Entity entity, Res<Digest> digest) { digest->add(~entity.bits()); })
                .on_remove<Leash>([this](const Pos& pos, weft::Stage stage) {
                    if (!in_frame_) {
                        stage.insert(pos, Frozen{});
                    }
                });
        }
        return builder.build();
    }

    void add_steps() {
        const std::uint64_t seed = plan_.seed;
        frame_
            .system("jostle",
                    [seed](Entity entity, Vel& vel, Res<const weft::Time> time) {
                        weft::Rng rng(seed, time->tick, entity, 1);
                        vel.x = vel.x / 2 + static_cast<float>(rng.normal(0, 2));
                    })
            .with<Marked>()
            .every(2);

        const weft::Group physics = frame_.fixed_step("physics", 1.0 / 60, 4);
        physics
            .system("move",
                    [](Pos& pos, const Vel& vel, Res<const weft::Time> time) {
                        pos.x += vel.x * static_cast<float>(time->dt);
                        pos.y += vel.y * static_cast<float>(time->dt);
                    })
            .without<Frozen>();
        const weft::Capture outside =
            physics.system("leave", [](const Pos& pos) { return pos.x < 0 || pos.x >= side; })
                .capture();
        physics
            .system("return",
                    [](Pos& pos, weft::Stage stage) {
                        pos.x = side / 2;
                        stage.insert(pos, Life{3});
                    })
            .in(outside);
        physics.system("wear", [](Life& life, const Frozen&) { --life.left; }).every(3);

        frame_
            .system("attack",
                    [](const Leash& leash, Sender<Hits> hits) {
                        hits.send({leash.holder, 2});
                    })
            .every(3);
        const auto [dead, ripe] =
            frame_
                .system("age",
                        [](Entity entity, Life& life, Res<const Hits> hits) {
                            for (const std::int32_t points : (*hits)[entity]) {
                                life.left -= points;
                            }
                            --life.left;
                            return std::pair{life.left <= 0, life.left % 50 == 0};
                        })
                .captures<2>();
        frame_.job("forget", [](Res<Hits> hits) { hits->clear(); });
        frame_
            .system("breed",
                    [](Entity entity, const Pos& pos, weft::Stage stage) {
                        const Entity child = stage.insert(pos, Vel{1, -1}, Life{20}, Leash{entity});
                        stage.attach(entity, Leash{child});
                    })
            .in(ripe - dead);
        frame_.commit();
        frame_
            .system("mourn", [](Entity entity, Res<Digest> digest) { digest->add(entity.bits()); })
            .in(dead | outside)
            .sorted_by([](const Pos& pos) { return pos.y; });
        frame_.remove_entities(dead);
        frame_.system("roster", Roster{});
        frame_
            .system("drift",
                    [](Pos& pos, const Vel& vel, Res<const weft::Time> time) {
                        pos.y += vel.y * static_cast<float>(time->fraction) / 64;
                    })
            .changed<Vel>();
        frame_
            .system("unmark",
                    [](Entity entity, weft::Stage stage) { stage.detach<Marked>(entity); })
            .with<Marked>()
            .filter([](const Life& life) { return life.left % 2 == 0; })
            .when([](Res<const Digest> digest) { return digest->value % 2 == 0; });
    }

    void note(std::uint64_t word) { world_.resource<Digest>().add(word); }

    /// One that was alive when the action began.
    Entity anyone() { return living_.at(rng_.below(living_.size())); }

    IdSet one_in(std::uint64_t count) {
        const std::uint64_t seed = rng_();
        return world_.iterate(
            [=](Entity entity) { return weft::Rng(seed, 0, entity).below(count) == 0; });
    }

    void populate() {
        const std::uint64_t seed = rng_();
        const std::size_t missing = plan_.population - std::min(plan_.population, world_.size());
        weft::spawn_n(world_, 10 + missing * 3 / 4, [seed](std::size_t i) {
            weft::Rng rng(seed, 0, i);
            const Pos pos = random_pos(rng);
            const Vel vel = random_vel(rng);
            return std::tuple{pos, vel, random_life(rng)};
        });
        for (std::size_t i = 0; i < missing / 4; ++i) {
            world_.insert(random_pos(rng_), Label{std::to_string(i), {}});
        }
        world_.insert_all();
    }

    void stage_commands(const weft::Stage& stage, Entities& newborn) {
        const auto target = [&] {
            return !newborn.empty() && rng_.chance(0.4) ? newborn[rng_.below(newborn.size())]
                                                        : anyone();
        };
        for (std::uint64_t left = 10 + rng_.below(plan_.population / 20); left > 0; --left) {
            const Entity first = target();
            const Entity second = target();
            switch (rng_.below(10)) {
            case 0: newborn.push_back(stage.insert(random_pos(rng_), Leash{first})); break;
            case 1:
                newborn.push_back(stage.insert(Label{"new", {first, second}}, random_life(rng_)));
                break;
            case 2: newborn.push_back(stage.insert(Cache{}, random_vel(rng_), Pos{1, 2})); break;
            case 3: stage.attach(first, Leash{second}); break;
            case 4: stage.attach(first, random_vel(rng_)); break;
            case 5: stage.attach(first, Marked{}); break;
            case 6: stage.detach<Vel>(first); break;
            case 7: stage.detach<Leash>(first); break;
            case 8: stage.set_parent(first, second); break;
            default: stage.remove(first);
            }
        }
    }

    void commit_and_resolve(const Entities& newborn) {
        const IdSet added = world_.insert_all();
        note(added.size());
        for (const Entity provisional : newborn) {
            const Entity real = world_.resolve(provisional);
            note(added.contains(real) ? real.bits() : 0);
        }
    }

    void stage_directly() {
        Entities newborn;
        stage_commands(world_.stage(), newborn);
        commit_and_resolve(newborn);
    }

    void stage_in_batches() {
        Entities newborn;
        const std::uint64_t first = rng_.below(3);
        for (std::uint64_t i = 0; i < 3; ++i) {
            const weft::Batch batch = world_.batch((first + 2 * i) % 3);
            stage_commands(batch, newborn);
        }
        stage_commands(world_.stage(), newborn);
        commit_and_resolve(newborn);
    }

    void stage_in_pass() {
        const std::uint64_t seed = rng_();
        world_.iterate([&](Entity entity, const Pos& pos, weft::Stage stage) {
            weft::Rng rng(seed, 0, entity);
            const Entity other = living_[rng.below(living_.size())];
            switch (rng.below(40)) {
            case 0: stage.attach(entity, Leash{stage.insert(pos, random_life(rng))}); break;
            case 1: stage.set_parent(stage.insert(pos, Label{"child", {entity}}), entity); break;
            case 2: stage.attach(other, pos); break;
            case 3: stage.detach<Frozen>(other); break;
            case 4: stage.remove(other); break;
            default: break;
            }
        });
        world_.insert_all();
    }

    void edit_entities() {
        for (int i = 0; i < 30; ++i) {
            const Entity entity = anyone();
            switch (world_.alive(entity) ? rng_.below(7) : 0) {
            case 0: world_.spawn(random_pos(rng_), Leash{entity}); break;
            case 1: world_.attach(entity, random_life(rng_)); break;
            case 2: world_.attach(entity, Label{"edited", {anyone()}}); break;
            case 3: world_.detach<Life>(entity); break;
            case 4: note(world_.extract<Label>(entity).value_or(Label{}).text.size()); break;
            case 5: weft::get_or_create(world_, entity, Vel{1, 1}).x += 1; break;
            default: world_.remove(entity);
            }
        }
    }

    void edit_sets() {
        const IdSet a = one_in(6);
        const IdSet b = one_in(5);
        world_.attach(a - b, Marked{});
        world_.attach(a & b, Frozen{});
        world_.attach(b - a, Cache{});
        world_.detach<Marked>(held_);
        world_.detach<Vel>(held_ & b);
        world_.detach<Cache>(one_in(2));
        held_ = a | b;
    }

    void remove_sets() {
        note(world_.remove(one_in(2 + rng_.below(10))));
        note(world_.remove(held_ & one_in(4)));
        note(held_.size());
    }

    void link() {
        const weft::Hierarchy tree(world_);
        for (std::size_t i = 0; i < 5 + plan_.population / 20; ++i) {
            const Entity child = anyone();
            const Entity parent = rng_.chance(0.9) ? anyone() : Entity{};
            note(release::throws([&] { tree.set_parent(child, parent); }) ? 1 : 0);
        }
        tree.propagate([](Pos& pos, weft::Parent<Pos> parent) {
            if (parent) {
                pos.x = (3 * pos.x + parent->x) / 4;
            }
        });
        note(tree.remove_subtrees(one_in(40)));
    }

    void copy() {
        const Entity original = anyone();
        weft::clone<Label>(world_, original, 1 + rng_.below(plan_.population / 20));
        const auto places =
            world_.query().in(one_in(20)).collect([](const Pos& pos) { return pos; });
        weft::spawn_from(world_, places, std::vector(places.size(), Life{40}));
    }

    void shrink() { world_.shrink(); }

    void sort_rows() {
        if (rng_.chance(0.5)) {
            weft::reorder(world_, [](const Pos& pos) { return pos.x; });
        } else {
            weft::reorder(world_, [](const Life& life) { return life.left % 7; });
        }
    }

    void measure() {
        const weft::Query all = world_.query();
        note(std::bit_cast<std::uint32_t>(all.reduce(
            0.0F, [](const Pos& pos) { return pos.x; }, std::plus{})));
        note(changes_.take().size());
        for (const Entity entity : removals_.take()) {
            note(entity.bits());
        }

        using Plane = weft::Grid<2, float>;
        Plane plane(weft::Box<2>::bounded({0, 0}, {side, side}), 2);
        plane.build(all, [](const Pos& pos) {
            return std::pair{Plane::Point{pos.x, pos.y}, pos.y};
        });
        all.with<Marked>().each([&](Entity entity, const Pos& pos, Vel& vel) {
            plane.for_each_neighbour(entity, {pos.x, pos.y}, [&](const Plane::Neighbour& other) {
                vel.y = vel.y / 2 + other.offset[0] + other.value / side;
            });
        });

        weft::GroupBy<std::int32_t> ages;
        ages.build(all, [](Entity entity, const Life& life) {
            return std::pair{life.left / 20, entity};
        });
        for (const Entity entity : ages[rng_.integer(0, 9)]) {
            note(entity.bits());
        }
    }

    void use_channels() {
        world_.resource<News>().clear();
        world_.resource<Hits>().clear();
        world_.resource<Seats>().clear();
        const std::uint64_t seed = rng_();
        world_.query().in(one_in(3)).each(
            [&](Entity entity, Sender<News> news, Sender<Hits> hits, Sender<Seats> seats) {
                weft::Rng rng(seed, 0, entity);
                news.send(entity);
                hits.send({living_[rng.below(living_.size())], rng.integer(1, 5)});
                seats.send({rng.integer(0U, 9U), entity, static_cast<double>(rng.below(4))});
            });
        world_.iterate([](Entity entity, Life& life, Res<const Hits> hits) {
            for (const std::int32_t points : (*hits)[entity]) {
                life.left = life.left * 7 / 8 + points;
            }
        });
        for (std::uint32_t seat = 0; seat < 10; ++seat) {
            note(world_.resource<Seats>().winner(seat).bits());
        }
    }

    void pack_and_merge() {
        const IdSet chosen = weft::Hierarchy(world_).subtrees(one_in(5));
        const std::vector<std::byte> packed = weft::pack(world_, chosen);
        if (rng_.chance(0.7)) {
            world_.remove(chosen);
        }
        std::vector<weft::Renaming> renamings;
        weft::merge(world_, packed, renamings);
        for (const auto& [before, after] : renamings) {
            note(before.bits());
            note(after.bits());
        }
    }

    void take_snapshot() { ring_.record(world_); }

    void detour() {
        stage_directly();
        remove_sets();
        world_.insert_all();
        if (plan_.scope >= Scope::frames) {
            run_frames();
        }
        held_ = {};
    }

    void detour_and_restore() {
        const weft::Snapshot start = weft::snapshot(world_);
        detour();
        const std::uint64_t reached = weft::hash(world_);
        if (ring_.size() > 0 && rng_.chance(0.5)) {
            ring_.rewind(world_, rng_.below(ring_.size()));
        } else {
            weft::restore(world_, start);
        }
        note(reached);
    }

    void detour_and_load() {
        weft::save(world_, file_);
        detour();
        const std::uint64_t reached = weft::hash(world_);
        weft::load(world_, file_);
        note(reached);
    }

    void run_frames() {
        in_frame_ = true;
        for (std::uint64_t left = 1 + rng_.below(3); left > 0; --left) {
            frame_.run(static_cast<double>(rng_.below(plan_.longest_frame + 1)) / 100);
        }
        in_frame_ = false;
    }

    Plan plan_;
    std::filesystem::path file_;
    weft::Rng rng_;
    bool in_frame_ = false; ///< Release 0.1.0 is late with what a hook stages in a frame.
    weft::World world_;
    weft::Schedule frame_{world_};
    weft::Changes<Vel> changes_{world_};
    weft::Removals<Life> removals_{world_};
    weft::RollbackRing ring_{2};
    Entities living_;
    IdSet held_; ///< Kept from one action to the next, while its members move and die.
};

} // namespace

int main(int argc, char** argv) {
    const bool trace = argc > 1 && std::string_view(argv[1]) == "--trace";
    const tbb::global_control workers(tbb::global_control::max_allowed_parallelism, 4);
    const release::TemporaryDirectory directory;
    for (const Plan& plan : plans) {
        const auto play = [&](const char* way, const weft::Builder& options, bool traced) {
            const std::uint64_t hash =
                History(plan, options, directory / "world.weft").play(traced);
            if (hash != plan.hash) {
                std::fprintf(stderr, "seed %" PRIu64 ", %s: 0x%016" PRIx64 "\n", plan.seed, way,
                             hash);
            }
            CHECK(hash == plan.hash);
        };
        play("one thread", weft::Builder().threads(1), trace);
        play("four threads", weft::Builder().threads(4), false);
        play("shaken", weft::Builder().threads(2).shake(plan.seed), false);
    }
    return release::exit_status();
}
