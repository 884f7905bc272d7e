#include "content/sample_world.hpp"

#include "stress/random.hpp"
#include "world/validate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace content {

namespace {

class Filler {
public:
    Filler(weft::World& world, std::uint64_t seed) : world_(&world), random_(seed) {}

    void fill(int count) {
        for (int i = 0; i < count; ++i) {
            all_.push_back(world_->spawn(Label{i}));
        }
        for (const Entity entity : all_) {
            add_components(entity);
        }
        for (int i = 0; i < count; ++i) {
            add_links();
        }
        for (int i = 0; i < count / 8; ++i) {
            world_->remove(entity());
        }
    }

private:
    template <class T>
    T any() {
        return static_cast<T>(random_.one_in(4) ? 0 - random_.below(2) : random_.next());
    }
    template <class Real, class Bits>
    Real real() {
        const auto value = std::bit_cast<Real>(static_cast<Bits>(random_.next()));
        return std::isnan(value) ? -std::numeric_limits<Real>::infinity() : value;
    }
    float single() { return real<float, std::uint32_t>(); }
    Entity entity() { return all_[random_.below(static_cast<std::uint32_t>(all_.size()))]; }
    Entity entity_or_null() { return random_.one_in(4) ? Entity{} : entity(); }

    std::string text() {
        static constexpr std::array<std::string_view, 9> pieces{
            "a", "b", "\"", "\\", "\n", "\xc3\xa9", "</script>", {"\0", 1}, "\xff"};
        std::string made;
        for (auto left = random_.below(4); left > 0; --left) {
            made += pieces[random_.below(pieces.size())];
        }
        return made;
    }

    Numbers numbers() {
        Numbers made{any<std::int8_t>(),
                     any<std::uint16_t>(),
                     any<std::int64_t>(),
                     any<std::uint64_t>(),
                     single(),
                     real<double, std::uint64_t>(),
                     random_.one_in(2),
                     any<char>(),
                     static_cast<Temper>(random_.below(5))};
        made.code[random_.below(6)] = random_.one_in(2) ? '\0' : any<char>();
        made.grid[1][0] = any<std::int16_t>();
        return made;
    }

    Baggage baggage() {
        Baggage made{.text = text(),
                     .path = {},
                     .bits = {},
                     .queue = {},
                     .seen = {},
                     .stock = {},
                     .notes = {},
                     .signs = {},
                     .spare = {},
                     .doubt = {},
                     .choice = any<int>(),
                     .pair = {any<int>(), single()},
                     .tree = {}};
        for (auto left = random_.below(4); left > 0; --left) {
            made.path.push_back({single(), single()});
            made.bits.push_back(random_.one_in(2));
            made.queue.push_back(text());
            made.seen.insert(any<int>());
            made.stock[text()] = any<int>();
            made.notes.emplace(text(), any<int>());
            made.signs[any<int>()] = text();
            made.tree = {any<int>(), {made.tree, {}}};
        }
        switch (random_.below(3)) {
        case 0: made.doubt.emplace(), made.choice = text(); break;
        case 1: made.doubt.emplace(made.spare = any<int>()), made.choice = Pos{single(), 1}; break;
        default: break;
        }
        return made;
    }

    Ties ties() {
        Ties made{entity_or_null(), {}, {}, {}, {}};
        for (auto left = random_.below(3); left > 0; --left) {
            made.many.push_back(entity_or_null());
            made.maybe = entity_or_null();
            made.scores[entity()] = any<int>();
            made.roles[text()] = entity_or_null();
        }
        return made;
    }

    void add_components(Entity to) {
        const auto maybe = [&](auto component) {
            if (random_.one_in(2)) {
                world_->attach(to, std::move(component));
            }
        };
        maybe(numbers());
        maybe(baggage());
        maybe(ties());
        maybe(Frozen{});
        if (random_.one_in(2)) {
            weft::dynamic::Value mana(weft::dynamic::Type(*world_, "mana"));
            weft::dynamic::attach(*world_, to, mana.set("now", single()).set("source", entity()));
        }
    }

    void add_links() {
        const Entity a = entity();
        const Entity b = entity();
        weft::Relation<Knows>(*world_).link(a, b, {single()});
        weft::Relation<Near>(*world_).link(entity(), b, {text(), entity_or_null()});
        if (a < b) {
            weft::Relation<OwnedBy>(*world_).link(a, b);
        }
        if (const Entity parent = entity(); parent < b) {
            weft::Hierarchy(*world_).set_parent(b, parent);
        }
    }

    weft::World* world_;
    stress::Random random_;
    std::vector<Entity> all_;
};

/// What leads from an entity to others, by their labels.
std::string ties_of(weft::World& world, Entity entity) {
    const auto label = [&](Entity e) { return world.alive(e) ? world.get<Label>(e).number : -1; };
    std::ostringstream out;
    out << std::hexfloat << weft::type_names(world, world.key_of(entity));
    if (const Ties* const ties = world.try_get<const Ties>(entity)) {
        out << "; one " << label(ties->one) << "; maybe "
            << (ties->maybe ? label(*ties->maybe) : -2);
        for (const Entity other : ties->many) {
            out << "; many " << label(other);
        }
        std::map<int, int> scores;
        for (const auto& [other, score] : ties->scores) {
            scores[label(other)] = score;
        }
        scores.erase(-1);
        for (const auto& [other, score] : scores) {
            out << "; score " << other << ' ' << score;
        }
        for (const auto& [role, other] : ties->roles) {
            out << "; role " << role << ' ' << label(other);
        }
    }
    if (const weft::dynamic::Type mana(world, "mana"); has(world, entity, mana)) {
        const weft::dynamic::Value value = get(world, entity, mana);
        out << "; mana " << value.get<float>("now") << ' ' << label(value.get<Entity>("source"));
    }
    for (const Entity child : weft::Hierarchy(world).children(entity)) {
        out << "; child " << label(child);
    }
    world.access([&](weft::Links<Knows> knows, weft::Links<OwnedBy> owned, weft::Links<Near> near,
                     weft::View<const Label> labels) {
        const auto number = [&](Entity e) {
            return labels.alive(e) ? labels.get<Label>(e).number : -1;
        };
        for (const auto& [other, link] : knows.from(entity)) {
            out << "; knows " << number(other) << ' ' << link.weight;
        }
        std::map<int, std::string> roads;
        for (const auto& [other, link] : near.from(entity)) {
            roads[number(other)] = link.road + std::to_string(number(link.via));
        }
        for (const auto& [other, road] : roads) {
            out << "; near " << other << ' ' << road;
        }
        out << "; owner " << number(owned.target(entity));
    });
    return out.str();
}

template <class T>
bool agree(const weft::World& a, Entity in_a, const weft::World& b, Entity in_b) {
    return !a.has<T>(in_a) || a.get<T>(in_a) == b.get<T>(in_b);
}

std::map<int, Entity> by_label(weft::World& world) {
    std::map<int, Entity> all;
    world.query().serial().each(
        [&](Entity entity, const Label& label) { all[label.number] = entity; });
    return all;
}

} // namespace

weft::Builder builder() {
    weft::Builder made;
    made.with<Label>("label").with<Pos>("pos").with<Health>("health").with<Mood>("mood");
    made.with<Aim>("aim").with<Frozen>("frozen").with<Numbers>("numbers").with<Baggage>("baggage");
    made.with<Ties>("ties").toggled<Frozen>().toggled<Baggage>();
    made.with_dynamic("mana", {{"now", weft::Kind::f32}, {"source", weft::Kind::entity}});
    made.relation<Knows>("knows").relation<Near>("near", {.symmetric = true});
    return made.relation<OwnedBy>("owned_by", {.exclusive = true, .acyclic = true});
}

void fill(weft::World& world, std::uint64_t seed, int count) {
    Filler(world, seed).fill(count);
}

std::string difference(weft::World& a, weft::World& b) {
    const std::map<int, Entity> others = by_label(b);
    if (a.size() != b.size() || others.size() != b.size()) {
        return "their sizes differ";
    }
    for (const auto& [label, own] : by_label(a)) {
        const Entity other = others.at(label);
        if (ties_of(a, own) != ties_of(b, other)) {
            return ties_of(a, own) + "\nand\n" + ties_of(b, other);
        }
        if (!agree<Numbers>(a, own, b, other) || !agree<Baggage>(a, own, b, other)) {
            return weft::json::get(a, own) + "\nand\n" + weft::json::get(b, other);
        }
    }
    return "";
}

bool read_any(std::string_view text) {
    static const weft::Builder types = builder().threads(1);
    weft::World world = types.build();
    try {
        const weft::json::Scene scene(world, text);
        scene.spawn();
        for (const std::string& name : scene.prefab_names()) {
            weft::instantiate(world, scene.prefab(name));
            world.stage().instantiate(scene.prefab(name));
        }
        world.insert_all();
    } catch (const weft::Error&) {
        weft::detail::validate(world);
        return false;
    }
    weft::detail::validate(world);
    weft::World again = types.build();
    if (weft::json::Scene(again, weft::json::scene_of(world, world.query().ids())).spawn().size() !=
        world.size()) {
        throw std::logic_error("a scene has not come back whole");
    }
    return true;
}

} // namespace content
