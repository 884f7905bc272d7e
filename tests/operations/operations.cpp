#include "operations/operations.hpp"

#include "stress/random.hpp"

#include <weft/bulk.hpp>
#include <weft/hierarchy.hpp>
#include <weft/prefab.hpp>
#include <weft/relation.hpp>

namespace operations {

namespace {

using enum Dimension;
using enum Operation::Kind;
using S = Operand;

void commit(S& s) {
    s.born = s.world.insert_all();
}
void remove_born(S& s) {
    s.note(s.world.remove(s.born));
}
void remove_made(S& s) {
    s.note(s.world.remove(s.made));
}
void spawn(S& s) {
    s.made = s.world.spawn(Pos{});
}
void stage_one(S& s) {
    s.made = s.world.insert(Pos{});
}
void ignite(S& s) {
    s.world.attach(s.subject, Burn{});
}
void douse(S& s) {
    s.world.detach<Burn>(s.subject);
}
void run_frame(S& s) {
    s.frame.run(0);
}

std::vector<Operation> single_entities() {
    return {
        {"spawn, remove", {}, {spawn, remove_made}},
        {"attach, detach", {}, {ignite, douse}},
        {"attach, detach of a toggled type: singly, for a set, staged",
         {},
         {[](S& s) { s.world.attach(s.subject, Stun{}); },
          [](S& s) { s.world.detach<Stun>(s.few); }, [](S& s) { s.world.attach(s.few, Stun{}); },
          [](S& s) { s.world.stage().detach<Stun>(s.subject); }, commit}},
        {"edit, key_of, reserve",
         {},
         {[](S& s) {
             s.world.edit([&](weft::World& w) {
                 w.reserve<Pos, Burn>(1);
                 w.attach(s.subject, Burn{}, Pos{});
                 s.note(w.key_of(s.subject).empty() ? 0 : 1);
                 w.detach<Burn, Prop>(s.subject);
             });
         }},
         not_atomic},
        {"get, has, alive, size",
         {},
         {[](S& s) {
             s.world.get<Pos>(s.subject).x += 1;
             s.note(s.world.has<Burn>(s.subject) || s.world.alive(s.subject) ? s.world.size() : 0);
         }},
         unclaimed},
        {"read", {}, {[](S& s) { s.note(s.world.read<Pos>(s.subject).x > 1 ? 1 : 0); }}},
        {"access", {}, {[](S& s) {
             s.world.access([&](weft::View<Pos> view) { view.get<Pos>(s.subject).x += 1; });
         }}},
        {"Changes, Removals",
         {},
         {ignite, [](S& s) { s.born = s.changes.take(); },
          [](S& s) { s.note(s.world.extract<Burn>(s.subject) ? 1 : 0); },
          [](S& s) { static_cast<void>(s.removals.take()); }}},
        {"reading channels",
         {},
         {[](S& s) {
             s.note(s.world.resource<const Mail>()[s.subject].size());
             s.note(s.world.resource<const Bids>().winner(1).bits());
         }},
         unclaimed},
    };
}

std::vector<Operation> commits() {
    return {
        {"insert, insert_all, resolve, remove of a set",
         {},
         {stage_one, commit, [](S& s) { s.note(s.world.resolve(s.made).bits()); }, remove_born}},
        {"short commits: a new entity with a handle, a replaced value",
         {},
         {[](S& s) {
              s.made = s.world.insert(Pos{}, Home{s.subject, {}});
          },
          commit, remove_born, stage_one, [](S& s) { s.world.stage().attach(s.subject, Pos{2}); },
          commit, [](S& s) { s.note(s.born.size()); }, remove_born}},
        {"staged commands",
         {},
         {[](S& s) { s.world.stage().attach(s.subject, Burn{}); },
          [](S& s) { s.made = s.world.batch(1).insert(Pos{}); },
          [](S& s) { s.world.stage().remove(s.made); }, commit,
          [](S& s) { s.world.stage().detach<Burn>(s.subject); }, commit}},
        {"instantiate",
         {},
         {[](S& s) {
              weft::Prefab prefab(s.world);
              prefab.set(Pos{}).add_child(prefab);
              s.world.stage().instantiate(prefab, Burn{});
          },
          commit, remove_born}},
        {"spawn_n, clone",
         {},
         {[](S& s) { s.born = weft::spawn_n(s.world, 3, [](std::size_t) { return Pos{}; }); },
          remove_born, [](S& s) { s.born = weft::clone<Home>(s.world, s.subject, 3); },
          remove_born}},
        {"calls with a provisional handle",
         {},
         {stage_one, commit, [](S& s) { s.world.attach(s.made, Burn{}); },
          [](S& s) { s.world.stage().remove(s.made); }, commit}},
        {"a write to a handle, and a commit with none out",
         {threads},
         {commit, commit, [](S& s) { s.world.get<Home>(s.subject).door = s.props[0]; }, commit},
         unclaimed},
    };
}

std::vector<Operation> sets_and_passes() {
    return {
        {"attach, detach for a set",
         {},
         {[](S& s) { s.world.attach(s.few, Burn{}); }, [](S& s) { s.world.detach<Burn>(s.few); }}},
        {"select, small sets", {}, {[](S& s) {
             s.note(((s.few | s.world.select({s.subject})) - s.few).size());
         }}},
        {"size and contains of a large set, after a move",
         {},
         {ignite, [](S& s) { s.note(s.all.size()); }, douse,
          [](S& s) { s.note(s.all.contains(s.subject) ? 1 : 0); }}},
        {"large sets", {entities}, {[](S& s) {
             s.note(((s.all - s.few) & s.all).begin()->bits());
         }}},
        {"iterate", {entities}, {[](S& s) {
             s.note(s.world.iterate([](Pos& p) { return p.x > 0; }).size());
         }}},
        {"iterate over a toggled type", {entities}, {[](S& s) {
             s.world.iterate([](Stun& stun, const Pos&) { ++stun.left; });
         }}},
        {"iterate with no match", {}, {[](S& s) { s.world.iterate([](Burn&) {}); }}},
        {"iterate_ids", {}, {[](S& s) { s.world.iterate_ids(s.few, [](Pos& p) { p.x += 1; }); }}},
        {"a pass that draws",
         {},
         {[](S& s) {
             s.world.iterate_ids(
                 s.few, [](Pos& p, weft::Rng rng) { p.x += rng.chance(0.5) ? 1.0F : 0.0F; });
         }},
         not_atomic},
        {"a serial pass that stops, has of several", {}, {[](S& s) {
             s.world.query().serial().each([&](Entity e, const Pos&) {
                 s.note(s.world.has<Pos, Stun>(e) ? 1 : 0);
                 return weft::Next::stop;
             });
         }}},
        {"count", {}, {[](S& s) { s.note(s.world.query().with<Pos>().count()); }}},
        {"first, find",
         {},
         {[](S& s) { s.note(s.world.query().with<Pos>().first().bits()); },
          [](S& s) { s.note(s.world.query().find([](const Pos&) { return true; }).bits()); }}},
        {"count, first and find with a toggled key",
         {},
         {[](S& s) { s.note(s.world.query().with<Pos, Stun>().count()); },
          [](S& s) { s.note(s.world.query().with<Pos>().without<Stun>().count()); },
          [](S& s) { s.note(s.world.query().with<Pos, Stun>().first().bits()); },
          [](S& s) {
              s.note(s.world.query().find([](const Pos&, const Stun&) { return true; }).bits());
          }}},
        {"a short pass", {entities}, {[](S& s) { s.world.iterate([](Pos& p) { p.x += 1; }); }}},
        {"range-for", {entities}, {[](S& s) {
             for (const Entity entity : s.world.query().with<Pos>()) {
                 s.note(entity.bits());
             }
         }}},
        {"filter, sorted_by, collect", {entities}, {[](S& s) {
             const auto x = [](const Pos& p) { return p.x; };
             const auto query = s.world.query().filter([](const Pos& p) { return p.x >= 0; });
             s.note(query.sorted_by(x).collect(x).size());
         }}},
    };
}

std::vector<Operation> linking() {
    return {
        {"set_parent, children, subtrees",
         {},
         {spawn, [](S& s) { weft::Hierarchy(s.world).set_parent(s.made, s.props.back()); },
          [](S& s) {
              const weft::Hierarchy tree(s.world);
              s.note(tree.children(tree.parent(s.made)).size());
          },
          [](S& s) {
              s.note(weft::Hierarchy(s.world).remove_subtrees(s.world.select({s.made})));
          }}},
        {"link, unlink, a cascade, targets",
         {},
         {spawn, [](S& s) { s.second = s.world.spawn(Pos{}); },
          [](S& s) { weft::Relation<OwnedBy>(s.world).link(s.made, s.props.back()); },
          [](S& s) { weft::Relation<OwnedBy>(s.world).link(s.second, s.made); },
          [](S& s) { weft::Relation<Knows>(s.world).link(s.props[0], s.second); },
          [](S& s) { weft::Relation<Knows>(s.world).unlink(s.props[0], s.made); },
          [](S& s) {
              s.note(weft::Relation<Knows>(s.world).sources(s.world.select({s.second})).size());
          },
          remove_made}},
        {"staged links, cascades and subtrees",
         {},
         {stage_one, [](S& s) { s.world.stage().link<OwnedBy>(s.made, s.props.back()); },
          [](S& s) { s.second = s.world.insert(Pos{}); },
          [](S& s) { s.world.stage().link<OwnedBy>(s.second, s.made); },
          [](S& s) { s.world.stage().link<Knows>(s.props[0], s.made); },
          [](S& s) { s.world.stage().set_parent(s.made, s.props.back()); },
          [](S& s) { s.world.stage().remove_subtree(s.made); }, commit}},
        {"LinkChanges",
         {},
         {spawn, [](S& s) { weft::Relation<Knows>(s.world).link(s.made, s.subject); },
          [](S& s) { s.note(s.link_changes.take().contains(s.made) ? 1 : 0); }, remove_made}},
        {"each, unlink_if",
         {links},
         {[](S& s) {
              weft::Relation<Knows>(s.world).each(
                  [](Entity, Entity, Knows& link) { ++link.weight; });
          },
          [](S& s) {
              s.note(weft::Relation<Knows>(s.world).unlink_if(
                  [](Entity, Entity, const Knows& link) { return link.weight < 0; }));
          }}},
        {"propagate", {links, tables}, {[](S& s) {
             weft::Hierarchy(s.world).propagate([](Prop& own, weft::Parent<Prop> parent) {
                 own.number = parent ? parent->number : 0;
             });
         }}},
    };
}

constexpr std::string_view small_scene = R"({
    "prefabs": {"house": {"components": {"home": {"door": "door", "street": "A lane with a long name"}},
                          "children": [{"name": "door", "components": {"pos": {}, "stun": {}},
                                        "links": {"owned by": [{"to": "house"}]}}]}},
    "entities": [{"name": "first", "prefab": "house"},
                 {"parent": "first", "components": {"mana": {"source": "first"}},
                  "links": {"knows": [{"to": "first", "value": {"weight": 2}}]}}]})";

std::vector<Operation> by_name() {
    namespace dynamic = weft::dynamic;
    namespace json = weft::json;
    return {
        {"attach, get, each and detach by name",
         {},
         {[](S& s) { attach(s.world, s.subject, dynamic::Value(s.mana).set("now", 3)); },
          [](S& s) {
              dynamic::each(s.world.query().in(s.few), {.writes = {s.mana}},
                            [now = s.mana.member<float>("now")](const dynamic::Run& run) {
                                ++run.write(now)[0];
                            });
          },
          [](S& s) { s.note(get(s.world, s.subject, s.mana).get<unsigned>("now")); },
          [](S& s) { detach(s.world, s.subject, s.mana); }}},
        {"staging by name",
         {},
         {[](S& s) {
              const dynamic::Value home = dynamic::get(s.world, s.subject, {s.world, "home"});
              s.made = dynamic::insert(s.world.stage(), {home, dynamic::Value(s.mana)});
          },
          commit, remove_born}},
        {"json::get, json::set",
         {types},
         {[](S& s) {
              json::set(s.world, s.subject,
                        R"({"home": {"street": "Another long lane"}, "mana": {}})");
          },
          [](S& s) { s.note(json::get(s.world, s.subject).size()); },
          [](S& s) { json::set(s.world, s.subject, R"({"mana": null})"); }}},
        {"a scene, scene_of",
         {types},
         {[](S& s) { s.born = json::Scene(s.world, small_scene).spawn(); },
          [](S& s) { s.note(json::scene_of(s.world, s.born, json::name_of).size()); },
          remove_born}},
        {"a prefab with ties, at once and staged",
         {},
         {[](S& s) {
              s.made = instantiate(s.world, json::Scene(s.world, small_scene).prefab("house"));
          },
          remove_made,
          [](S& s) {
              s.made =
                  s.world.stage().instantiate(json::Scene(s.world, small_scene).prefab("house"));
          },
          commit, remove_born}},
    };
}

/// In a world of its own, since the hooks of a space would keep the others off the short paths.
void play_agents(S& s) {
    using Beach = weft::CellSpace<2>;
    using Eggs = weft::Timers<int>;
    weft::World world = weft::Builder()
                            .resource(Beach({3, 3}))
                            .resource<Eggs>()
                            .seed(s.subject.bits())
                            .threads(1)
                            .build();
    weft::spawn_n(world, 3, [](std::size_t i) { return Beach::Place({i, i}); });
    weft::Schedule day(world);
    day.system("walk",
               [](Entity crab, Beach::Place& place, weft::Res<Beach> beach, weft::Sender<Eggs> eggs,
                  weft::Rng rng) {
                   beach->move(place, beach->random_step(*place, rng));
                   eggs.send(crab, rng.below(2), 1);
               })
        .shuffled();
    day.system(
           "hatch",
           [](Entity crab, const Beach::Place& place, weft::Res<const Eggs>, weft::Stage stage) {
               stage.insert(place);
               stage.remove(crab);
           })
        .with_mail<Eggs>();
    day.run(1);
    day.run(1);
    s.note(weft::hash(world));
}

std::vector<Operation> frames() {
    return {
        {"a live space and timers", {}, {play_agents}},
        {"a local schedule", {threads}, {[](S& s) {
             weft::Schedule drawing(s.world, weft::local);
             drawing.job("draw", [](weft::Rng rng) { static_cast<void>(rng()); });
             drawing.run(1);
         }}},
        {"run", {systems, threads}, {run_frame}, not_atomic},
        {"a new step, run",
         {systems, threads},
         {[](S& s) { s.frame.job("once", [](weft::Stage) {}); }, run_frame},
         not_atomic},
    };
}

std::vector<Operation> whole_worlds() {
    const std::vector contents{entities, tables, types, links, messages};
    const std::vector state{entities, tables, types, links, messages, readers, systems};
    return {
        {"pack, merge",
         {types},
         {[](S& s) {
              s.born = weft::merge(s.world, weft::pack(s.world, s.few), weft::Outside::cut);
          },
          remove_born}},
        {"stats", {tables, types, readers, systems}, {[](S& s) {
             s.note(s.world.stats().entities);
         }}},
        {"reorder", {entities}, {[](S& s) {
             weft::reorder(s.world, [](const Pos& p) { return -p.x; });
         }}},
        {"trim", {entities, tables, types, links}, {[](S& s) { s.world.trim(); }}},
        {"hash", contents, {[](S& s) { s.note(weft::hash(s.world)); }}},
        {"diff", contents, {[](S& s) { s.note(weft::diff(s.world, s.world) ? 1 : 0); }}},
        {"snapshot, restore",
         state,
         {[](S& s) { weft::snapshot(s.world, s.snapshot); },
          [](S& s) { weft::restore(s.world, s.snapshot); }, [](S& s) { s.find_sets_again(); }},
         replacing},
        {"save, load",
         state,
         {[](S& s) { weft::save(s.world, s.file); }, [](S& s) { weft::load(s.world, s.file); },
          [](S& s) { s.find_sets_again(); }},
         replacing},
    };
}

} // namespace

weft::Builder builder(int thread_count) {
    weft::Builder made;
    made.threads(thread_count)
        .with<Pos>("pos")
        .with<Home>("home")
        .with<Burn>("burn")
        .with<Prop>("prop")
        .with<Stun>("stun")
        .toggled<Stun>()
        .relation<OwnedBy>("owned by",
                           {.exclusive = true, .acyclic = true, .remove_with_target = true})
        .relation<Knows>("knows")
        .track<Burn>()
        .track<Prop>()
        .track_links<Knows>()
        .with_dynamic("mana", {{"now", weft::Kind::f32}, {"source", weft::Kind::entity}})
        .resource<Mail>("mail")
        .resource<Bids>("bids", weft::serialized);
    return made;
}

Operand::Operand(weft::World& on, std::filesystem::path scratch_file, std::size_t prop_count,
                 std::size_t pos_count)
    : world(on), file(std::move(scratch_file)) {
    const weft::IdSet others = weft::spawn_n(world, prop_count, [](std::size_t) { return Prop{}; });
    props.assign(others.begin(), others.end());
    all = weft::spawn_n(world, pos_count, [](std::size_t) { return Pos{}; });
    world.attach(world.iterate_ids(all, [](Entity e) { return e.bits() % 3 == 0; }), Stun{});
    world.attach(all, Home{props[0], "Weaver's Lane"});
    frame.system("burn", [](Burn& burn) { --burn.left; });
    choose_subject();
}

void Operand::choose_subject() {
    subject = *all.begin();
    partner = *std::next(all.begin());
    few = world.select({subject, partner});
}

void Operand::find_sets_again() {
    all = world.query().with<Pos>().ids();
    few = world.select({subject, partner});
    born = {};
}

std::span<const Operation> all() {
    static const std::vector<Operation> table = [] {
        std::vector<Operation> joined;
        for (const auto part :
             {single_entities, commits, sets_and_passes, linking, by_name, frames, whole_worlds}) {
            std::ranges::copy(part(), std::back_inserter(joined));
        }
        return joined;
    }();
    return table;
}

void play(Operand& operand, std::uint64_t seed, std::size_t first, std::size_t end) {
    for (std::size_t number = first; number < end; ++number) {
        all()[stress::mix(stress::mix(seed + 1) + number) % all().size()](operand);
    }
}

} // namespace operations
