#include "growth/scene.hpp"

#include <weft/hierarchy.hpp>
#include <weft/relation.hpp>

#include <array>
#include <string>
#include <utility>

namespace growth {

namespace {

template <std::size_t>
struct Extra {};

struct Watched {};

constexpr std::size_t table_bits = 10;

/// What can be done with one type that is chosen at run time.
struct ExtraType {
    void (*add)(weft::Builder&, const std::string&);
    void (*hook)(weft::Builder&);
    void (*attach)(weft::Stage, Entity);
};

void ignore(Entity /*entity*/) {}

template <std::size_t N>
constexpr ExtraType extra_type{
    [](weft::Builder& builder, const std::string& name) { builder.with<Extra<N>>(name); },
    [](weft::Builder& builder) {
        builder.on_add<Extra<N>>(&ignore).template on_remove<Extra<N>>(&ignore);
    },
    [](weft::Stage stage, Entity entity) { stage.attach(entity, Extra<N>{}); }};

constexpr auto extra_types = []<std::size_t... N>(std::index_sequence<N...>) {
    return std::array{extra_type<N>...};
}(std::make_index_sequence<100>{});

weft::World make_world(Dimension dimension, std::size_t size, const weft::IdSet& read_by_hook) {
    weft::Builder builder = operations::builder(1);
    if (dimension == Dimension::hook_calls) {
        builder.with<Watched>("watched").on_remove<Watched>(
            [&](Entity entity) { static_cast<void>(read_by_hook.contains(entity)); });
    }
    const std::size_t types = dimension == Dimension::types   ? size
                              : dimension == Dimension::hooks ? extra_types.size()
                                                              : table_bits;
    for (std::size_t i = 0; i < types; ++i) {
        extra_types.at(i).add(builder, "extra" + std::to_string(i));
        if (dimension == Dimension::hooks && i < size) {
            extra_types.at(i).hook(builder);
        }
    }
    return builder.build();
}

} // namespace

SceneWorld::SceneWorld(Dimension dimension, std::size_t size)
    : own_world(make_world(dimension, size, read_by_hook)) {}

Scene::Scene(Dimension dimension, std::size_t size, const std::filesystem::path& scratch_file)
    : SceneWorld(dimension, size),
      Operand(own_world, scratch_file,
              dimension == Dimension::tables || dimension == Dimension::links ? size : 100,
              dimension == Dimension::entities ? 2 * size
              : dimension == Dimension::blocks ? 1024 * size + 500
                                               : 100) {
    grow(dimension, size);
    choose_subject();
}

/// The chain grows at its leaf and at its root in turn, and the hub keeps losing its oldest link.
/// Within the commit, links to another entity come and go.
void Scene::add_links(std::size_t i) {
    const weft::Relation<OwnedBy> owners(world);
    const weft::Relation<Knows> knows(world);
    if (i > 1) {
        const auto [source, target] =
            i % 2 == 0 ? std::pair(props[i], props[i - 2]) : std::pair(props[i - 2], props[i]);
        owners.link(source, target);
        world.stage().link<OwnedBy>(source, target);
    }
    world.stage().link<Knows>(props[i], props[1]);
    world.stage().unlink<Knows>(props[i], props[1]);
    knows.link(props[0], props[i]);
    const Entity oldest =
        world.access([&](weft::Links<Knows> links) { return links.target(props[0]); });
    knows.unlink(props[0], oldest);
    knows.link(props[0], oldest);
}

void Scene::grow(Dimension dimension, std::size_t size) {
    const std::vector<Entity> members(all.begin(), all.end());
    std::latch staged(dimension == Dimension::threads ? static_cast<std::ptrdiff_t>(size) : 0);
    for (std::size_t i = 0; i < size; ++i) {
        switch (dimension) {
        case Dimension::entities:
            if (all.size() > size) {
                world.remove(members[2 * i]);
            }
            break;
        case Dimension::tables:
            for (std::size_t bit = 0; bit < table_bits; ++bit) {
                if ((i >> bit & 1) != 0) {
                    extra_types.at(bit).attach(world.stage(), props[i]);
                }
            }
            break;
        case Dimension::sets:
            sets.push_back(world.query().with<Prop>().ids());
            world.remove(world.spawn(Pos{}));
            break;
        case Dimension::readers:
            change_readers.emplace_back(world);
            removal_readers.emplace_back(world);
            static_cast<void>(weft::Removals<Pos>(world));
            break;
        case Dimension::worlds:
            worlds.push_back(weft::Builder().with<Pos>().threads(1).build());
            break;
        case Dimension::systems:
            frame.system("system " + std::to_string(i), [](const Burn&) {}).serial();
            break;
        case Dimension::threads:
            threads.emplace_back([&] {
                world.stage().attach(props[0], Prop{});
                staged.count_down();
                done.wait();
            });
            break;
        case Dimension::links:
            weft::Hierarchy(world).set_parent(props[i], i > 0 ? props[i - 1] : Entity{});
            world.stage().set_parent(props[i], i > 0 ? props[i - 1] : Entity{});
            add_links(i);
            break;
        case Dimension::messages:
            if (Bids& bids = world.resource<Bids>(); !bids.winner(static_cast<int>(i))) {
                bids.send({static_cast<int>(i), props[0], 1.0});
            }
            if (Mail& mail = world.resource<Mail>(); mail[props[i % 100]].size() < size) {
                mail.send({props[i % 100], 1});
            }
            break;
        case Dimension::hook_calls:
            read_by_hook = i == 0 ? world.select({props[0], props[1]}) : read_by_hook;
            world.attach(props[0], Watched{});
            world.detach<Watched>(props[0]);
            break;
        case Dimension::blocks:
        case Dimension::types:
        case Dimension::hooks: break;
        }
    }
    staged.wait();
    for (std::size_t i = 0; i < 100 * worlds.size(); ++i) {
        worlds[i % worlds.size()].insert(Pos{});
    }
    sets.push_back(world.insert_all() | world.query().with<Prop>().ids());
    frame.run(0);
}

} // namespace growth
