#include "io/sample.hpp"

#include <weft/local.hpp>
#include <weft/since_last_run.hpp>

#include <algorithm>
#include <functional>

namespace sample {

using weft::Entity;
using weft::Res;

weft::Builder builder(int threads, bool backwards, Toggles toggles) {
    weft::Builder b;
    std::vector<std::function<void()>> registrations{
        [&] { b.with<Point>("point", weft::plain); },
        [&] { b.with<Name>("name", weft::serialized); },
        [&] { b.with<Target>("target", weft::plain); },
        [&] { b.with<Cache>("cache", weft::transient); },
        [&] { b.with<Flag>(); },
        [&] { b.with<Unit>("unit").with<Body>("body"); },
        [&] { b.with<Sketch>("sketch", weft::local); },
        [&] { b.relation<Name>("letter", weft::serialized); },
        [&] { b.relation<Point>("offset", weft::plain, {.symmetric = true}); },
        [&] { b.relation<Cache>("cached", weft::transient); },
        [&] {
            b.relation<Owner>({.exclusive = true, .acyclic = true, .remove_with_target = true});
        },
        [&] { b.resource(Score{}, "score", weft::plain); },
        [&] { b.resource(Window{}, "window", weft::transient); },
        [&] { b.resource<Mail>("mail", weft::serialized); },
    };
    if (backwards) {
        std::ranges::reverse(registrations);
    }
    std::ranges::for_each(registrations, [](const auto& add) { add(); });
    if (toggles == Toggles::all_but_point) {
        b.toggled<Name>().toggled<Target>().toggled<Cache>().toggled<Flag>();
    }
    return b.refs(&Target::entity, &Name::friends).track<Point>().threads(threads);
}

weft::Schedule make_life(weft::World& world) {
    weft::Schedule life(world);
    const auto read_mail = [](Res<Mail> mail, Res<Score> score) {
        for (const auto& [target, message] : *mail) {
            score->points += std::ssize((*mail)[target]) + std::ssize(message);
        }
        mail->clear();
    };
    life.job("read mail", read_mail);

    const weft::Group steps = life.fixed_step("steps", 0.25);
    const weft::Capture old =
        steps.system("age", [](Point& p) { return (p.x += 1) > 12; }).capture();
    const auto bequeath = [](Entity e, const Point& p, const Target* target, weft::Stage stage,
                             weft::Sender<Mail> mail) {
        const Entity heir = stage.insert(Point{float(e.bits() % 5), p.y + 1}, Target{e}, Cache{});
        if (target != nullptr) {
            stage.set_parent(heir, target->entity);
            stage.attach(heir, Name{"heir of " + std::to_string(e.bits()), {heir, target->entity}});
            mail.send({target->entity, "goodbye"});
        }
    };
    steps.system("bequeath", bequeath).in(old).filter([](Entity e) { return e.bits() % 7 != 0; });
    steps.remove_entities(old);
    return life;
}

weft::World make_sample(int threads, int entities, int frames, Toggles toggles) {
    weft::World world = builder(threads, false, toggles).build();
    const Entity root = world.spawn(Flag{}, Name{"root", {}});
    world.remove(world.spawn(Cache{})); // It leaves an empty table.
    for (int i = 0; i < entities; ++i) {
        const Point p{float(i % 13), float(i)};
        if (i % 2 == 0) {
            world.insert(p, Target{root});
        } else {
            world.insert(p);
        }
    }
    world.insert_all();
    weft::Schedule life = make_life(world);
    for (int i = 0; i < frames; ++i) {
        life.run(frame_time);
    }
    return world;
}

weft::World make_linked_sample(int threads, int entities, int frames, Toggles toggles) {
    weft::World world = make_sample(threads, entities, frames, toggles);
    const std::vector<Entity> all = world.query().collect([](Entity e) { return e; });
    const weft::Stage stage = world.stage();
    for (std::size_t i = all.size(); i-- > 0;) {
        const Entity other = all[i * i % all.size()];
        stage.link(all[i], all[0], Point{float(i), 1});
        if (i % 3 == 1) {
            stage.link(all[i], other, Name{"to " + std::to_string(i), {other}});
            stage.link<Cache>(other, all[i]);
            stage.attach(all[i], std::make_shared<int>());
            stage.link<Owner>(all[i], all[i / 2]);
        }
    }
    weft::Schedule named(world, "named");
    named.fixed_step("steps", 0.25).job("timed", [](weft::SinceLastRun) {});
    named.run(frame_time);
    return world;
}

namespace {

Unit make_unit(int number, Entity boss) {
    Unit unit;
    unit.at = {float(number), 2};
    unit.name = "unit " + std::to_string(number);
    unit.mood = number % 2 == 0 ? Mood::calm : Mood::cross;
    unit.keys = {number, 40, -7};
    unit.load = {3, {Body{true, 2.5, {1, 2, 3}, Mood::cross, boss}}};
    unit.skills = {"walk", {{"run", {{"leap", {}}}}}};
    if (number % 3 != 0) {
        unit.squad = {boss, boss};
        unit.boss = boss;
        unit.grudges[boss] = 0.5F;
        unit.order = Point{1, 1};
    } else if (number > 0) {
        unit.order = "hold";
    }
    return unit;
}

struct Drill {
    void init(Res<Score> score) const { score->points += 1000; }
    void on_add(Entity e, Unit& unit) {
        recruits.push_back(e), unit.at.y += float(recruits.size());
    }
    void update(const Unit& /*unit*/) const {}

    std::vector<Entity> recruits;
};

} // namespace

Campaign::Campaign(weft::World given) : world(std::move(given)) {
    camp.job("rest", [](Res<Score> score) { score->points = -1; });
    march.system("drill", Drill{});
    march.system("weigh", [](const Point&, Body& body) { body.mass += 1; }).changed<Point>();
    const weft::Step tax = march.job("tax", [](Res<Score> score) { score->points -= 7; });
    march.job("count", [n = 0](Res<Score> score) mutable { score->points += ++n; });
    march.job("bury", [this, tax](weft::World& w) {
        w.resource<Score>().points += std::ssize(fallen.take());
        if (w.resource<const weft::Time>().tick == 1) {
            tax.disable();
            w.remove(w.query().with<Unit>().first());
        }
    });
}

std::unique_ptr<Campaign> make_campaign(int threads, Toggles toggles) {
    auto campaign = std::make_unique<Campaign>(make_linked_sample(threads, 12, 3, toggles));
    weft::World& world = campaign->world;
    Entity boss;
    for (int i = 0; i < 7; ++i) {
        boss = world.insert(make_unit(i, boss), Point{},
                            Body{i % 2 == 0, 1, {4, 5, 6}, Mood::cross, boss});
    }
    campaign->states.push(campaign->camp);
    campaign->states.push(campaign->march);
    campaign->states.run(frame_time);
    campaign->states.run(frame_time);
    world.get<Point>(boss).x = 1;
    world.insert(make_unit(7, boss));
    return campaign;
}

void save_in_mid_frame(weft::World& world, const std::filesystem::path& path) {
    weft::Schedule frame(world);
    const weft::Group steps = frame.fixed_step("steps", 0.25);
    const auto stage_all_kinds = [](Entity e, const Point& p, weft::Links<Point> offsets,
                                    weft::Stage stage) {
        if (e.bits() % 4 == 1 && !offsets.from(e).empty()) {
            const Entity item = stage.insert(p);
            stage.link<Owner>(item, e);
            stage.link(e, item, Name{"staged", {item}});
            stage.unlink<Point>(e, offsets.target(e));
            stage.remove_subtree({});
        }
        if (e.bits() % 4 == 0) {
            const Entity child = stage.insert(p, Name{"staged", {e}}, Flag{});
            stage.attach(e, Target{child});
            stage.set_parent(child, e);
            stage.detach<Cache>(e);
            stage.remove({});
        }
        return p.x > 8;
    };
    const weft::Capture far = steps.system("stage", stage_all_kinds).capture();
    steps.job("save", [&](weft::World& w) { weft::save(w, path); });
    steps.remove_entities(far);
    frame.run(frame_time);
}

} // namespace sample
