#include "program_world.hpp"

#include <weft/hierarchy.hpp>
#include <weft/mut.hpp>
#include <weft/prefab.hpp>
#include <weft/published.hpp>
#include <weft/relation.hpp>
#include <weft/since_last_run.hpp>

#include <atomic>
#include <bit>
#include <cstring>

namespace stress::program {

/// Gives padding other bytes at each call, as ordinary copies may.
void set(Aim& aim, Entity target, std::uint16_t shots) {
    static std::atomic<int> litter;
    // Pairs with nothing: any value will do.
    std::memset(static_cast<void*>(&aim), litter.fetch_add(1, std::memory_order_relaxed),
                sizeof aim);
    aim.target = target;
    aim.shots = shots;
}

/// Null for an entity that is still staged.
Entity committed(Entity entity) {
    return weft::detail::is_provisional(entity) ? Entity{} : entity;
}

/// A system that remembers whom it has met.
struct Greeter {
    static void init(Res<Tally> tally) { tally->sum = mix(tally->sum); }
    void on_add(Gene& gene) { gene.bits += met.size(), met.push_back(gene.brood); }
    void on_remove(Entity e, Res<Tally> tally) const {
        tally->sum = mix(tally->sum + e.bits() + met.size());
    }
    void update(const Gene& /*gene*/, const Aim& /*aim*/) const {}

    std::vector<std::uint64_t> met;
};

class Author {
public:
    explicit Author(RandomProgram& program) : program_(&program), random_(program.recipe.seed) {}

    void write() {
        weft::Schedule& schedule = program_->schedule;
        schedule.job("start", [program = program_](weft::World& /*world*/) {
            if (program->at_start) {
                program->at_start();
            }
        });
        if (program_->recipe.is_all_fixed) {
            add_steps(schedule.fixed_step("all", RandomProgram::step_length, 64), 18, true);
        } else {
            add_steps(schedule, 18, false);
        }
    }

private:
    // NOLINTNEXTLINE(misc-no-recursion): groups nest.
    void add_steps(const weft::StepList& list, std::uint32_t most, bool is_in_fixed_step) {
        for (std::uint32_t count = most / 2 + random_.below(most / 2 + 1); count > 0; --count) {
            if (most <= 2 || !random_.one_in(6)) {
                add_step(list);
            } else if (is_in_fixed_step || random_.one_in(3)) {
                add_steps(modified(list.group(name())), most / 3, is_in_fixed_step);
            } else {
                const double length = RandomProgram::step_length * (1 + random_.below(5)) / 2;
                const int most_runs = 1 + static_cast<int>(random_.below(4));
                std::vector<weft::Capture> outer = std::exchange(captures_, {}); // None leads in.
                add_steps(modified(list.fixed_step(name(), length, most_runs)), most / 2, true);
                captures_ = std::move(outer);
            }
        }
        add_point(list);
    }

    void add_step(const weft::StepList& list) {
        if (program_->recipe.has_agents && random_.one_in(4)) {
            return random_.one_in(2) ? add_timers(list) : add_wandering(list);
        }
        switch (random_.below(26)) {
        case 0:
        case 1: return add_mutation(list);
        case 2:
        case 3: return add_breeding(list);
        case 4: return add_mail(list);
        case 5: return add_hunt(list);
        case 6: return add_marking(list);
        case 7: return add_removal(list);
        case 8: return static_cast<void>(modified(list.commit()));
        case 9: return add_change_reader(list);
        case 10: return add_propagation(list);
        case 11: return add_clock_reader(list);
        case 12: return add_direct_calls(list);
        case 13: return add_instantiation(list);
        case 14:
        case 15: return add_linking(list);
        case 16: return add_link_passes(list);
        case 17: return add_drift(list);
        case 18: return add_drawing(list);
        case 19: return add_soil(list);
        case 20: return add_measuring(list);
        case 21: return add_chance(list);
        case 22: return add_memory(list);
        case 23: return add_switch(list);
        default: return add_point(list);
        }
    }

    void add_point(const weft::StepList& list) {
        list.job(name(), [program = program_](weft::World& /*world*/) {
            if (program->at_point) {
                program->at_point();
            }
        });
    }

    void add_timers(const weft::StepList& list) {
        add_system(list, [](Entity e, Gene& gene, Stage stage, Sender<Alarms> alarms) {
            if (gene.brood > 0 && gene.bits % 5 == 0) {
                --gene.brood;
                const Entity child = stage.insert(Gene{mix(gene.bits), 0}, Shadow{}, Lineage{});
                alarms.send(child, gene.bits % 4, Aim{child, 1});
            } else if (gene.bits % 7 == 0) {
                alarms.send(e, gene.bits % 6, Aim{e, 2});
            }
        });
        add_step_between(list);
        add_system(list, [](Entity e, Gene& gene, Res<const Alarms> due) {
            for (const Aim& aim : (*due)[e]) {
                gene.bits = mix(gene.bits + aim.shots + (aim.target == e ? 1U : 0U));
            }
        }).with_mail<Alarms>();
    }

    void add_wandering(const weft::StepList& list) {
        add_system(list, [](Entity e, const Gene& gene, Stage stage) {
            if (gene.bits % 9 == 0) {
                stage.attach(e, Meadow::Place({gene.bits % 20, gene.bits % 13}));
                stage.attach(e, Air::Place({float(gene.bits % 70), 1}));
            }
        });
        add_step_between(list);
        const auto wander = [](Gene& gene, Meadow::Place& cell, Air::Place& point,
                               Res<Meadow> meadow, Res<Air> air, Res<Warmth> warmth,
                               weft::Rng rng) {
            meadow->move(cell, meadow->random_step(*cell, rng));
            air->move(point, {(*point)[0] + 2, float(gene.bits % 50)});
            const auto meet = [&](Entity other, auto...) {
                gene.bits = mix(gene.bits + other.bits());
            };
            meadow->neighbours(cell, 1, meet);
            air->neighbours(point, 4, meet);
            gene.bits += ++(*warmth)[*cell] + warmth->get(*cell + Meadow::Cell{1, 1});
        };
        modified(list.system(name(), wander).shuffled());
        modified(list.job(name(), [](weft::World& world) {
            const weft::IdSet chosen = world.query().sample(
                3, weft::Rng(world.size(), 0, 0), [](const Gene& gene) { return gene.bits % 4; });
            world.iterate_ids(chosen, [](Gene& gene) { ++gene.bits; });
        }));
    }

    void add_mutation(const weft::StepList& list) {
        const auto mutate = [salt = random_.next()](Entity e, Gene& gene, Res<const Time> time) {
            gene.bits = mix(gene.bits + salt + e.bits() + time->tick);
            return gene.bits % 5 == 0;
        };
        captures_.push_back(add_system(list, mutate).capture());
    }

    void add_breeding(const weft::StepList& list) {
        add_system(
            list, [](Entity e, Gene& gene, Aim* aim, Story* story, Stage stage, Sender<Mail> mail) {
                if (gene.brood == 0 || gene.bits % 3 != 0) {
                    return;
                }
                const Gene inherited{mix(gene.bits), --gene.brood};
                const Entity child = stage.insert(inherited, Shadow{}, Lineage{}, Aim{e, 0});
                stage.set_parent(child, e);
                mail.send({child, gene.bits});
                if (aim != nullptr) {
                    set(*aim, child, aim->shots);
                }
                if (story != nullptr) {
                    story->children.push_back(child);
                } else if (gene.bits % 2 == 0) {
                    stage.attach(e, Story{std::string(gene.bits % 40, 's'), {child}});
                }
            });
    }

    void add_instantiation(const weft::StepList& list) {
        weft::Prefab family(program_->world);
        family.set(Gene{random_.next(), 0}).set(Shadow{}).set(Lineage{});
        family.add_child(weft::Prefab(family).set(Story{"a child", {}}));
        add_system(list, [family](Entity e, Gene& gene, Stage stage) {
            if (gene.brood > 0 && gene.bits % 4 == 0) {
                --gene.brood;
                stage.set_parent(stage.instantiate(family, Gene{mix(gene.bits), 0}, Aim{e, 0}), e);
            }
        });
    }

    void add_linking(const weft::StepList& list) {
        add_system(list, [](Entity e, Gene& gene, const Aim& aim, weft::Links<Aim> feuds,
                            Res<const Tally> tally, Stage stage) {
            for (const auto& [other, feud] : feuds.from(e)) {
                gene.bits = mix(gene.bits + other.bits() + feud.shots);
            }
            switch (gene.bits % 16) {
            case 0:
                return aim.target < e ? stage.link<DependsOn>(e, aim.target) : void(); // No cycles.
            case 1: return stage.unlink<Aim>(e, feuds.target(e));
            case 2: return stage.link(tally->youngest, e, Story{"news", {aim.target}});
            case 3: return gene.bits % 5 == 0 ? stage.remove_subtree(e) : void();
            default: stage.link(e, gene.bits % 3 == 0 ? tally->youngest : aim.target, aim);
            }
        });
        add_step_between(list);
    }

    void add_link_passes(const weft::StepList& list) {
        modified(list.job(name(), [](weft::World& world) {
            const weft::Relation<Aim> feuds(world);
            feuds.each([](Entity a, Entity b, Aim& feud, Sender<Mail> mail) {
                set(feud, b, static_cast<std::uint16_t>(feud.shots + 1));
                mail.send({a, feud.shots});
            });
            feuds.unlink_if([](Entity, Entity, const Aim& feud) { return feud.shots % 5 == 0; });
            world.attach(feuds.targets(world.query().with<Story>().ids()), Marked{});
        }));
    }

    void add_drift(const weft::StepList& list) {
        add_system(list, [](weft::Mut<Gene> gene, weft::SinceLastRun since) {
            if (gene->bits % 5 == 0) {
                gene.write().bits = mix(gene->bits + std::bit_cast<std::uint64_t>(since.seconds));
            }
        });
    }

    void add_chance(const weft::StepList& list) {
        add_system(list, [](Gene& gene, weft::Rng rng) { gene.bits += rng(); });
        modified(
            list.system(name(), [](Gene& gene, Res<Tally> tally) { gene.bits += tally->turns++; })
                .shuffled());
        modified(list.job(name(), [](weft::World& world) {
            world.iterate([](Gene& gene, weft::Rng rng) { gene.bits ^= rng(); });
        }));
    }

    void add_memory(const weft::StepList& list) {
        modified(list.job(name(), [](Res<Diary> diary, Res<const Tally> tally) {
            diary->by_day[tally->sum % 23] =
                tally->sum % 3 == 0 ? std::nullopt : std::optional(tally->youngest);
            diary->recent.emplace_front(tally->youngest, tally->sum % 2 == 0);
            if (tally->sum % 2 == 0) {
                set(diary->latest.emplace<Aim>(), tally->youngest, tally->turns);
            } else {
                diary->latest = std::to_string(tally->sum);
            }
        }));
        if (program_->recipe.has_own_state) {
            modified(list.system(name(), Greeter{}));
            modified(list.job(
                name(), [n = std::uint64_t{0}](Res<Tally> tally) mutable { tally->sum += ++n; }));
        }
        if (program_->recipe.has_opaque_state) {
            modified(
                list.job(name(), [seen = std::vector<std::uint64_t>()](Res<Tally> tally) mutable {
                    seen.push_back(tally->sum);
                    tally->sum = mix(seen[seen.size() / 2] + seen.size());
                }));
        }
    }

    void add_switch(const weft::StepList& list) {
        const weft::System switched =
            list.system(name(), [](Gene& gene) { gene.bits = mix(gene.bits); });
        if (program_->recipe.has_own_state && !program_->recipe.is_all_fixed) {
            modified(list.job(name(), [switched](weft::World& world) {
                switched.enable(world.resource<const Tally>().sum % 2 == 0);
            }));
        }
    }

    void add_soil(const weft::StepList& list) {
        add_system(list, [](Gene& gene, Res<const Soil> soil, Sender<Soil> add) {
            const Soil::Cell cell{gene.bits % 50, gene.bits % 7};
            add.send({cell, gene.bits});
            gene.bits = mix(gene.bits + (*soil)[cell]);
        });
        add_step_between(list);
        modified(list.update<Soil>(name(), [](const Soil::Stencil& s, Res<const Census> census) {
            return mix(s(0, 0) + s(1, -1)) + s(-3, 0) + census->bits;
        }));
    }

    void add_measuring(const weft::StepList& list) {
        modified(list.fold<Census>(
            name(), [](Census& c, const Gene& gene) { c.bits = mix(c.bits + gene.bits); },
            [](Census& into, const Census& from) { into.bits = mix(into.bits) + from.bits; }));
        // The grid is in no snapshot, so no point comes between its build and its use.
        static constexpr auto place = [](std::uint64_t bits) {
            return Map::Point{float(bits % 99), float(bits % 97)};
        };
        list.index<Map>(name(), [](const Gene& g) { return std::pair{place(g.bits), g.bits}; });
        add_system(list, [](Entity e, Gene& gene, Res<const Map> map, Res<const Census> census) {
            const auto other = map->nearest(place(gene.bits), e);
            gene.bits = mix(gene.bits + census->bits + (other ? other->value : 0));
        });
        modified(list.job(name(), [](weft::World& world) {
            weft::Rng rng(world.resource<const Census>().bits, 0, 0);
            const weft::IdSet chosen = world.query().sample(rng.poisson(12), rng);
            world.query().in(chosen).shuffled(rng).each([&](Gene& gene) { gene.bits += rng(); });
        }));
    }

    /// What it does differs after a restore, and nothing else may show that.
    void add_drawing(const weft::StepList& list) {
        list.system(name(), [](Entity e, const Gene& gene, const Sketch* sketch, Stage stage) {
            if (sketch == nullptr) {
                stage.attach(e, std::make_shared<int>());
            }
            if (gene.bits % 61 == 0) {
                const Gene own{mix(gene.bits), 0};
                static_cast<void>(sketch == nullptr ? stage.insert(own, Shadow{})
                                                    : stage.insert(own, Shadow{}, Sketch{}));
            }
        });
        modified(list.publish(name(), weft::Published<std::uint64_t>(),
                              [](const Gene& gene, const Sketch&) { return gene.bits; }));
    }

    void add_mail(const weft::StepList& list) {
        add_system(list, [](Entity e, Gene& gene, Res<const Mail> mail) {
            for (const std::uint64_t message : (*mail)[e]) {
                gene.bits = mix(gene.bits + message);
            }
        });
    }

    void add_hunt(const weft::StepList& list) {
        add_system(list, [](Entity e, const Gene& gene, Aim& aim, Sender<Hunt> hunt) {
            hunt.send({aim.target, e, gene.bits % 3});
            set(aim, aim.target, static_cast<std::uint16_t>(aim.shots + 1));
        });
        add_step_between(list);
        add_system(list, [](Entity e, Gene& gene, Res<const Hunt> hunt, View<const Aim> aims) {
            if (const Aim* const aim = aims.try_get<Aim>(committed(hunt->winner(e)))) {
                gene.bits += aim->shots;
            }
        });
    }

    void add_step_between(const weft::StepList& list) {
        if (random_.one_in(2)) {
            add_point(list);
        }
        if (random_.one_in(2)) {
            list.commit();
        }
    }

    void add_marking(const weft::StepList& list) {
        if (!captures_.empty() && random_.one_in(3)) {
            modified(list.attach(any_capture(), Marked{}));
            add_step_between(list);
            modified(list.detach<Marked>(any_capture()));
        }
        add_system(list, [](Entity e, const Gene& gene, Stage stage) {
            if (gene.bits % 7 == 0) {
                stage.attach(e, Marked{});
            } else if (gene.bits % 7 == 1) {
                stage.detach<Marked>(e);
            } else if (gene.bits % 31 == 2) {
                stage.remove(e);
            }
        });
    }

    void add_removal(const weft::StepList& list) {
        const auto is_doomed = [](const Gene& gene) { return gene.bits % 11 == 0; };
        const weft::Capture doomed = add_system(list, is_doomed).capture();
        add_step_between(list);
        modified(random_.one_in(3) ? list.remove_subtrees(doomed) : list.remove_entities(doomed));
    }

    void add_change_reader(const weft::StepList& list) {
        const bool counts = program_->recipe.counts_changes;
        if (std::exchange(has_reader_, true) && !counts) {
            return;
        }
        const auto follow = [counts](const Gene& gene, Shadow& shadow) {
            shadow.bits = mix(gene.bits + (counts ? shadow.bits : 0));
        };
        modified(list.system(name(), follow).changed<Gene>());
    }

    void add_propagation(const weft::StepList& list) {
        modified(list.job(name(), [](weft::World& world) {
            weft::Hierarchy(world).propagate(
                [](Lineage& own, const Gene& gene, weft::Parent<Lineage> parent) {
                    own.bits = mix(gene.bits + (parent ? parent->bits : own.bits));
                });
        }));
    }

    void add_clock_reader(const weft::StepList& list) {
        modified(
            list.job(name(), [](Res<Tally> tally, Res<const Time> time, View<const Gene> genes) {
                const Gene* const youngest = genes.try_get<Gene>(committed(tally->youngest));
                for (const double seconds : {time->dt, time->elapsed, time->fraction}) {
                    tally->sum = mix(tally->sum + std::bit_cast<std::uint64_t>(seconds));
                }
                tally->sum += time->tick + (youngest != nullptr ? youngest->bits : 0);
                ++tally->turns;
            }));
    }

    void add_direct_calls(const weft::StepList& list) {
        if (captures_.empty()) {
            return;
        }
        modified(list.job(name(), any_capture(), [](const weft::IdSet& ids, weft::World& world) {
            auto& tally = world.resource<Tally>();
            tally.sum = mix(tally.sum + ids.size());
            tally.youngest = world.insert(Gene{tally.sum, 1}, Shadow{}, Lineage{});
            const Entity first = ids.empty() ? Entity{} : *ids.begin();
            world.spawn(Gene{~tally.sum, 0}, Shadow{}, Aim{tally.youngest, 1});
            world.detach<Marked>(first);
            world.edit([&](weft::World& w) {
                w.reserve<Gene, Marked>(tally.sum % 100);
                if (const Entity e =
                        w.query().find([](const Gene& gene) { return gene.bits % 9 == 0; })) {
                    w.attach(e, Gene{mix(tally.sum), 0}, Marked{});
                    w.trim();
                }
            });
        }));
    }

    template <class Fn>
    weft::System add_system(const weft::StepList& list, Fn fn) {
        const weft::System system = list.system(name(), std::move(fn));
        if (!captures_.empty() && random_.one_in(2)) {
            system.in(any_capture());
        }
        if (random_.one_in(6)) {
            system.without<Marked>();
        }
        return modified(system);
    }

    weft::Capture any_capture() {
        const auto any = [&] { return captures_[random_.next() % captures_.size()]; };
        const weft::Capture first = any();
        return random_.one_in(3) ? first | any() : first;
    }

    template <class Step>
    Step modified(Step step) {
        if (random_.one_in(5)) {
            step.every(2 + random_.below(2));
        }
        if (random_.one_in(6)) {
            step.when([salt = random_.next()](Res<const Tally> tally, Res<const Time> time) {
                return mix(tally->sum + time->tick + salt) % 4 != 0;
            });
        }
        return step;
    }

    std::string name() { return "step " + std::to_string(names_++); }

    RandomProgram* program_;
    Random random_;
    std::vector<weft::Capture> captures_;
    bool has_reader_ = false;
    int names_ = 0;
};

void write_steps(RandomProgram& program) {
    Author(program).write();
}

} // namespace stress::program
