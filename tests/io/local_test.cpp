#include "io/support.hpp"

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/local.hpp>
#include <weft/prefab.hpp>
#include <weft/sim/events.hpp>

#include <map>

namespace test {

namespace {

struct Selected {};
struct Camera {
    int zoom = 0;
};
using Mesh = std::shared_ptr<int>;
using Notices = weft::Events<int>;

weft::Builder local_builder() {
    return weft::Builder()
        .with<Number>("number", weft::plain)
        .with<Health>("health", weft::plain)
        .with<Mesh>("mesh", weft::local)
        .with<Selected>("selected", weft::local)
        .resource(Camera{}, "camera", weft::local)
        .resource<Notices>("notices", weft::transient)
        .track<Health>()
        .threads(thread_count());
}

std::vector<int> meshes_of(World& world) {
    return sorted(world.query().collect(
        [](const Number& n, const Mesh& mesh) { return *mesh == n.value ? n.value : -1; }));
}

} // namespace

TEST_CASE_METHOD(Folder, "local state changes no id, order, hash, file or pack") {
    const auto play = [&](bool has_local, const weft::Builder& builder) {
        World world = builder.build();
        populate(world, 50);
        const weft::Prefab plain = weft::Prefab(world).set(Number{});
        world.iterate([&](const Number& n, weft::Stage stage) {
            if (has_local && n.value % 3 == 0) {
                stage.insert(Selected{}, Number{100 + n.value});
                stage.instantiate(plain, std::make_shared<int>());
            } else {
                stage.insert(Number{100 + n.value});
                stage.instantiate(plain);
            }
        });
        world.insert_all();
        if (has_local) {
            world.attach(where(world, [](int n) { return n < 10; }), Selected{});
            world.resource<Camera>().zoom = 3;
        }
        weft::save(world, file);
        return std::tuple{weft::hash(world), weft::component_hashes(world), contents(),
                          weft::pack(world, everyone(world))};
    };
    CHECK((play(true, local_builder().shake(1)) == play(false, local_builder())));
    check_error([] { static_cast<void>(weft::hash<Mesh>(local_builder().build())); }, {"local"});
}

TEST_CASE_METHOD(Folder,
                 "a restore leaves local values on those that stay, and hooks see the rest") {
    std::vector<int> lost;
    const auto on_loss = [&](Entity e, const Number& n, const Mesh& mesh, weft::Stage stage,
                             weft::Sender<Notices> notices) {
        lost.push_back(*mesh == n.value ? n.value : -1);
        stage.insert(Number{});
        notices.send(int(e.bits()));
    };
    World world = local_builder().on_remove<Mesh>(on_loss).build();
    populate(world, 3000);
    const weft::Snapshot saved = weft::snapshot(world);
    weft::save(world, file);
    const std::uint64_t hash = weft::hash(world);

    world.remove(where(world, [](int n) { return n % 10 == 0; }));
    world.attach(where(world, [](int n) { return n % 2 == 0; }), Health{});
    world.spawn(Number{5000});
    for (const Entity e : where(world, [](int n) { return n % 3 == 2; })) {
        world.attach(e, std::make_shared<int>(world.get<Number>(e).value), Selected{});
    }
    world.resource<Camera>().zoom = 3;
    const std::vector<int> kept = sequence(3000, [](int n) { return n % 3 == 2 && n % 10 != 0; });

    const int way = GENERATE(0, 1, 2);
    if (way == 0) {
        weft::restore(world, saved);
    } else if (way == 1) {
        weft::load(world, file);
    } else {
        World other = local_builder().build();
        weft::restore(other, saved);
        weft::restore(world, weft::snapshot(other));
    }
    validate(world);
    CHECK(meshes_of(world) == (way == 0 ? kept : std::vector<int>{}));
    CHECK(world.query().with<Selected>().count() == meshes_of(world).size());
    CHECK(lost.size() == (way == 0 ? 1 : kept.size() + 1));
    CHECK(sorted(lost).back() == 5000);
    CHECK((world.insert_all().empty() && world.resource<Notices>().empty()));
    CHECK((world.resource<Camera>().zoom == 3 && weft::hash(world) == hash));
}

TEST_CASE("if a local component's hook throws, the restore finishes and rethrows") {
    World world =
        local_builder().on_remove<Selected>([] { throw std::domain_error("planted"); }).build();
    const weft::Snapshot empty = weft::snapshot(world);
    world.spawn(Selected{});
    CHECK_THROWS_AS(weft::restore(world, empty), std::domain_error);
    CHECK(world.size() == 0);
}

TEST_CASE_METHOD(Folder, "a load skips the stored values of a type that is now local") {
    World old = weft::Builder()
                    .with<Number>("number", weft::plain)
                    .with<int>("mesh", weft::plain)
                    .resource(Camera{9}, "camera", weft::plain)
                    .build();
    const Entity e = old.spawn(Number{1}, 7);
    weft::save(old, file);
    World world = local_builder().build();
    weft::load(world, file);
    CHECK((world.has<Number>(e) && !world.has<Mesh>(e) && world.resource<Camera>().zoom == 0));
}

TEST_CASE("a mirror of local readers stays right, though a replay reissues a handle") {
    World world = local_builder().build();
    weft::Changes<Health> changes(world, weft::local);
    weft::Removals<Health> removals(world, weft::local);
    weft::Schedule drawing(world);
    drawing.system("copy", [](const Health& h, Mesh& mesh) { *mesh = h.now; })
        .changed<Health>(weft::local);
    std::map<Entity, int> mirror;
    const auto check_mirror = [&] {
        for (const Entity e : removals.take()) {
            mirror.erase(e);
        }
        for (const Entity e : changes.take()) {
            mirror[e] = world.get<const Health>(e).now;
        }
        const auto all = world.query().collect([](Entity e, const Health& h) {
            return std::pair{e, h.now};
        });
        CHECK(mirror == std::map(all.begin(), all.end()));
        drawing.run(0);
        CHECK(world.iterate([](const Health& h, const Mesh& m) { return *m != h.now; }).empty());
    };

    const Entity stays = world.spawn(Health{1}, std::make_shared<int>());
    const Entity dies = world.spawn(Health{2});
    const Entity gains = world.spawn(Number{});
    check_mirror();
    const weft::Snapshot saved = weft::snapshot(world);
    const Entity born = world.spawn(Health{3});
    world.get<Health>(stays).now = 10;
    world.remove(dies);
    world.attach(gains, Health{4});
    check_mirror();

    weft::restore(world, saved);
    CHECK(world.spawn(Number{}) == born);
    check_mirror();
    CHECK(mirror == std::map<Entity, int>{{stays, 1}, {dies, 2}});
}

} // namespace test
