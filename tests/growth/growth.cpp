// Makes each call in scenes of two sizes, for check.py, which runs this under callgrind. Each
// measurement is a dump, labelled "dimension|size|call|allowed growth|bytes allocated".

#include "faults/injection.hpp"
#include "growth/scene.hpp"

#include <valgrind/callgrind.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace growth {

namespace {

using enum Dimension;

struct Call {
    const char* name;
    std::vector<Dimension> linear_in; ///< In the others, its cost must stay about the same.
    std::function<void(Scene&)> make; ///< It leaves the scene much as it was.
};

template <class T>
void use(const T& value) {
    [[maybe_unused]] const T* volatile const seen = &value;
}

std::vector<Call> calls(const std::filesystem::path& file) {
    const std::vector<Dimension> contents{entities, tables, types, links, messages};
    const std::vector<Dimension> state{entities, tables, types, links, messages, readers, systems};
    return {
        {"spawn, remove", {}, [](Scene& s) { s.world.remove(s.world.spawn(Pos{})); }},
        {"attach, detach",
         {},
         [](Scene& s) {
             s.world.attach(s.subject, Burn{});
             s.world.detach<Burn>(s.subject);
         }},
        {"attach, detach of a toggled type: singly, for a set, staged",
         {},
         [](Scene& s) {
             s.world.attach(s.subject, Stun{});
             s.world.detach<Stun>(s.few);
             s.world.attach(s.few, Stun{});
             s.world.stage().detach<Stun>(s.subject);
             s.world.insert_all();
         }},
        {"iterate over a toggled type",
         {entities},
         [](Scene& s) { s.world.iterate([](Stun& stun, const Pos&) { ++stun.left; }); }},
        {"edit, key_of, reserve",
         {},
         [](Scene& s) {
             s.world.edit([&](weft::World& w) {
                 w.reserve<Pos, Burn>(1);
                 w.attach(s.subject, Burn{}, Pos{});
                 use(w.key_of(s.subject));
                 w.detach<Burn, Prop>(s.subject);
             });
         }},
        {"first, find",
         {},
         [](Scene& s) {
             use(s.world.query().with<Pos>().first());
             use(s.world.query().find([](const Pos&) { return true; }));
         }},
        {"attach, detach for a set",
         {},
         [](Scene& s) {
             s.world.attach(s.few, Burn{});
             s.world.detach<Burn>(s.few);
         }},
        {"get, has, alive, size",
         {},
         [](Scene& s) {
             s.world.get<Pos>(s.subject).x += 1;
             use(s.world.has<Burn>(s.subject) || s.world.alive(s.subject) == (s.world.size() > 0));
         }},
        {"insert, insert_all, resolve, remove of a set",
         {},
         [](Scene& s) {
             const Entity staged = s.world.insert(Pos{});
             const weft::IdSet born = s.world.insert_all();
             use(s.world.resolve(staged));
             s.world.remove(born);
         }},
        {"staged commands",
         {},
         [](Scene& s) {
             s.world.stage().attach(s.subject, Burn{});
             s.world.stage().remove(s.world.batch(1).insert(Pos{}));
             s.world.insert_all();
             s.world.stage().detach<Burn>(s.subject);
             s.world.insert_all();
         }},
        {"instantiate",
         {},
         [](Scene& s) {
             weft::Prefab prefab(s.world);
             prefab.set(Pos{}).add_child(prefab);
             s.world.stage().instantiate(prefab, Burn{});
             s.world.remove(s.world.insert_all());
         }},
        {"spawn_n, clone",
         {},
         [](Scene& s) {
             s.world.remove(weft::spawn_n(s.world, 3, [](std::size_t) { return Pos{}; }));
             s.world.remove(weft::clone<Home>(s.world, s.subject, 3));
         }},
        {"select, small sets",
         {},
         [](Scene& s) { use(((s.few | s.world.select({s.subject})) - s.few).size()); }},
        {"size and contains of a large set, after a move",
         {},
         [](Scene& s) {
             s.world.attach(s.subject, Burn{});
             use(s.all.size());
             s.world.detach<Burn>(s.subject);
             use(s.all.contains(s.subject));
         }},
        {"large sets", {entities}, [](Scene& s) { use(*((s.all - s.few) & s.all).begin()); }},
        {"iterate",
         {entities},
         [](Scene& s) { use(s.world.iterate([](Pos& p) { return p.x > 0; })); }},
        {"iterate with no match", {}, [](Scene& s) { s.world.iterate([](Burn&) {}); }},
        {"iterate_ids", {}, [](Scene& s) { s.world.iterate_ids(s.few, [](Pos& p) { p.x += 1; }); }},
        {"count", {}, [](Scene& s) { use(s.world.query().with<Pos>().count()); }},
        {"filter, sorted_by, collect",
         {entities},
         [](Scene& s) {
             const auto x = [](const Pos& p) { return p.x; };
             use(s.world.query()
                     .filter([](const Pos& p) { return p.x >= 0; })
                     .sorted_by(x)
                     .collect(x));
         }},
        {"access",
         {},
         [](Scene& s) {
             s.world.access([&](weft::View<Pos> view) { view.get<Pos>(s.subject).x += 1; });
         }},
        {"set_parent, children, subtrees",
         {},
         [](Scene& s) {
             const weft::Hierarchy tree(s.world);
             const Entity child = s.world.spawn(Pos{});
             tree.set_parent(child, s.props.back());
             use(tree.children(tree.parent(child)));
             tree.remove_subtrees(s.world.select({child}));
         }},
        {"link, unlink, a cascade, targets",
         {},
         [](Scene& s) {
             const weft::Relation<Knows> knows(s.world);
             const weft::Relation<OwnedBy> owners(s.world);
             const Entity owner = s.world.spawn(Pos{});
             const Entity item = s.world.spawn(Pos{});
             owners.link(owner, s.props.back());
             owners.link(item, owner);
             knows.link(s.props[0], item);
             knows.unlink(s.props[0], owner);
             use(knows.sources(s.world.select({item})));
             s.world.remove(owner);
         }},
        {"staged links, cascades and subtrees",
         {},
         [](Scene& s) {
             const weft::Stage stage = s.world.stage();
             const Entity owner = stage.insert(Pos{});
             stage.link<OwnedBy>(owner, s.props.back());
             stage.link<OwnedBy>(stage.insert(Pos{}), owner);
             stage.link<Knows>(s.props[0], owner);
             stage.set_parent(owner, s.props.back());
             stage.remove_subtree(owner);
             s.world.insert_all();
         }},
        {"each, unlink_if",
         {links},
         [](Scene& s) {
             const weft::Relation<Knows> knows(s.world);
             knows.each([](Entity, Entity, Knows& link) { ++link.weight; });
             knows.unlink_if([](Entity, Entity, const Knows& link) { return link.weight < 0; });
         }},
        {"propagate",
         {links, tables},
         [](Scene& s) {
             weft::Hierarchy(s.world).propagate([](Prop& own, weft::Parent<Prop> parent) {
                 own.number = parent ? parent->number : 0;
             });
         }},
        {"Changes, Removals",
         {},
         [](Scene& s) {
             s.world.attach(s.subject, Burn{});
             use(s.changes.take());
             use(s.world.extract<Burn>(s.subject));
             use(s.removals.take());
         }},
        {"reading channels",
         {},
         [](Scene& s) {
             use(s.world.resource<const Mail>()[s.subject]);
             use(s.world.resource<const Bids>().winner(1));
         }},
        {"read", {}, [](Scene& s) { use(s.world.read<Pos>(s.subject)); }},
        {"calls with a provisional handle",
         {},
         [](Scene& s) {
             const Entity staged = s.world.insert(Pos{});
             s.world.insert_all();
             s.world.attach(staged, Burn{});
             s.world.stage().remove(staged);
             s.world.insert_all();
         }},
        {"a write to a handle, and a commit with none out",
         {threads},
         [](Scene& s) {
             s.world.insert_all();
             s.world.insert_all();
             s.world.get<Home>(s.subject).door = s.props[0];
             s.world.insert_all();
         }},
        {"a pass that draws",
         {},
         [](Scene& s) {
             s.world.iterate_ids(
                 s.few, [](Pos& p, weft::Rng rng) { p.x += rng.chance(0.5) ? 1.0F : 0.0F; });
         }},
        {"a local schedule",
         {threads},
         [](Scene& s) {
             weft::Schedule drawing(s.world, weft::local);
             drawing.job("draw", [](weft::Rng rng) { use(rng()); });
             drawing.run(1);
         }},
        {"run", {systems, threads}, [](Scene& s) { s.frame.run(0); }},
        {"a new step, run",
         {systems, threads},
         [](Scene& s) {
             s.frame.job("once", [](weft::Stage) {});
             s.frame.run(0);
         }},
        {"pack, merge",
         {types},
         [](Scene& s) {
             s.world.remove(weft::merge(s.world, weft::pack(s.world, s.few), weft::Outside::cut));
         }},
        {"stats", {tables, types, readers, systems}, [](Scene& s) { use(s.world.stats()); }},
        {"reorder",
         {entities},
         [](Scene& s) { weft::reorder(s.world, [](const Pos& p) { return -p.x; }); }},
        {"trim", {entities, tables, types, links}, [](Scene& s) { s.world.trim(); }},
        {"hash", contents, [](Scene& s) { use(weft::hash(s.world)); }},
        {"diff", contents, [](Scene& s) { use(weft::diff(s.world, s.world)); }},
        // These come last, since they end the sets.
        {"snapshot, restore", state,
         [](Scene& s) {
             weft::snapshot(s.world, s.snapshot);
             weft::restore(s.world, s.snapshot);
         }},
        {"save, load", state,
         [file](Scene& s) {
             weft::save(s.world, file);
             weft::load(s.world, file);
         }},
    };
}

void measure(const std::string& label, bool is_linear, const std::function<void()>& work) {
    const std::size_t before = test::total_bytes();
    CALLGRIND_ZERO_STATS;
    work();
    const std::string all = label + (is_linear ? "|linear|" : "|constant|") +
                            std::to_string(test::total_bytes() - before);
    CALLGRIND_DUMP_STATS_AT(all.c_str());
}

void measure_scene(Dimension dimension, const char* name, std::size_t size,
                   const std::filesystem::path& file) {
    const std::string label = name + ('|' + std::to_string(size)) + '|';
    std::optional<Scene> scene;
    measure(label + "building the scene", true, [&] { scene.emplace(dimension, size); });
    for (const Call& call : calls(file)) {
        const auto twice = [&] {
            call.make(*scene);
            call.make(*scene);
        };
        // Tables, capacity and indexes come with the first call. If an index keeps a block of a
        // pool, the second call takes another.
        twice();
        measure(label + call.name, std::ranges::count(call.linear_in, dimension) > 0, twice);
    }
    measure(label + "destroying the scene", true, [&] { scene.reset(); });
}

} // namespace

} // namespace growth

int main(int argc, char** argv) {
    using enum growth::Dimension;
    struct Axis {
        growth::Dimension dimension;
        const char* name;
        std::size_t size;
    };
    for (const auto& [dimension, name, size] :
         {Axis{entities, "entities", 3000}, Axis{tables, "tables", 100}, Axis{types, "types", 10},
          Axis{hooks, "hooks", 10}, Axis{sets, "sets", 200}, Axis{readers, "readers", 200},
          Axis{worlds, "worlds", 5}, Axis{systems, "systems", 200}, Axis{threads, "threads", 10},
          Axis{links, "links", 2000}, Axis{messages, "messages", 2000},
          Axis{hook_calls, "hook calls", 200}}) {
        for (const std::size_t times : {1U, 10U}) {
            growth::measure_scene(dimension, name, times * size,
                                  argc > 1 ? argv[1] : "growth.weft");
        }
    }
}
