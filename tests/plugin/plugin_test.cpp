#include "plugin/interface.hpp"
#include "support/fixtures.hpp"

#include <dlfcn.h>

namespace test {

using namespace game;

namespace {

const Plugin& load_plugin() {
    void* const library = dlopen(WEFT_TEST_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(library != nullptr);
    return *reinterpret_cast<const Plugin* (*)()>(dlsym(library, "plugin"))();
}

World host_world() {
    return builder().with<Armour>().with<Name>().with<Hero>().build();
}

std::vector<int> armour_of(const World& world, const IdSet& set) {
    std::vector<int> values;
    for (const Entity e : set) {
        values.push_back(world.get<Armour>(e).value);
    }
    return values;
}

} // namespace

TEST_CASE("a plug-in that touches the types first has the host's keys and data") {
    const Plugin& plugin = load_plugin();
    World theirs = plugin.build_world();
    World ours = host_world();
    CHECK(plugin.key_for_armour(theirs) != plugin.key_for_armour(ours));

    for (World* world : {&theirs, &ours}) {
        plugin.insert(*world, 1);
        world->insert(Armour{2}, Name{"host"}, Hero{});
        plugin.insert(*world, 3);
        const IdSet born = world->insert_all();
        CHECK(plugin.key_for_armour(*world) == world->get_key_for<Armour>());
        CHECK(plugin.double_armour(*world) == born);
        CHECK(armour_of(*world, born) == std::vector{2, 4, 6});
        CHECK(world->get<Name>(*born.begin()).text == "plug-in");
        CHECK(world->stats().tables == 1);
    }
}

TEST_CASE("a plug-in that is called from the host's closure is inside that pass") {
    const Plugin& plugin = load_plugin();
    World world = host_world();
    populate(world, 200);
    world.iterate([&](const Number& n) { toil(), plugin.insert(world, n.value); });
    CHECK(armour_of(world, world.insert_all()) == sequence(200));
    check_error([&] { world.iterate([&] { plugin.commit(world); }); }, {"inside the closure"});
}

TEST_CASE("a plug-in that registered nothing can be unloaded and replaced") {
    World world = builder().with<Armour>().with<Poison>().with<Hero>().track<Armour>().build();
    for (const char* const path : {WEFT_TEST_ARMOUR_PLUGIN, WEFT_TEST_POISON_PLUGIN}) {
        void* const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        REQUIRE(library != nullptr);
        reinterpret_cast<void (*)(World&)>(dlsym(library, "act"))(world);
        world.insert_all();
        REQUIRE(dlclose(library) == 0);
        REQUIRE(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == nullptr);
    }
    CHECK(world.query().collect([](const Armour& a) { return a.value; }) == std::vector{1, 2});
    CHECK(world.query().collect([](const Poison& p) { return p.value; }) == std::vector{1, 2});
    world.remove(everyone(world));
}

} // namespace test
