// The model's operations that match entities by their components, in each kind of pass.

#include "model/model.hpp"

#include <weft/hierarchy.hpp>
#include <weft/schedule.hpp>
#include <weft/sim/reorder.hpp>
#include <weft/sim/rng.hpp>

#include <algorithm>
#include <numeric>

namespace test {

Model::Keys Model::random_keys() {
    const auto some = [&] { return unsigned(below(8) & below(8)); };
    return {some(), some()};
}

weft::Key Model::key_for(unsigned bits) const {
    const auto part = [&](unsigned bit, const weft::Key& key) {
        return (bits & bit) != 0 ? key : weft::Key{};
    };
    return part(1, world_.get_key_for<Health>()) + part(2, world_.get_key_for<std::string>()) +
           part(4, world_.get_key_for<Frozen>());
}

void Model::ask() {
    const Keys keys = random_keys();
    const Set* const within = below(2) == 0 ? &any_set() : nullptr;
    weft::Query query = world_.query().with(key_for(keys.with)).without(key_for(keys.without));
    query = within != nullptr ? query.in(within->real) : query;

    std::map<Entity, Record> expected;
    long total = 0;
    for (const auto& [entity, record] : history_.records) {
        if (keys.match(record) && (within == nullptr || within->members.contains(entity))) {
            expected[entity] = record;
            total += record.health.value_or(0);
        }
    }
    const auto describe = [](Entity e, const Number& n, const Health* health,
                             const std::string* name, const Frozen* frozen, const Aim& aim) {
        return std::pair{e, Record{n.value,
                                   health != nullptr ? std::optional(health->now) : std::nullopt,
                                   name != nullptr ? std::optional(*name) : std::nullopt,
                                   frozen != nullptr, aim.target}};
    };
    const auto found =
        below(4) > 0
            ? query.collect(describe)
            : query.sorted_by([](const Frozen* f) { return f != nullptr; }).collect(describe);
    expect(found.size() == expected.size() && std::map(found.begin(), found.end()) == expected,
           "collect");
    expect(query.count() == expected.size(), "count");
    expect(query.reduce(
               0L, [](const Health* h) { return h != nullptr ? h->now : 0; }, std::plus{}) == total,
           "reduce");
    expect(query.fold(
               0L, [](long& sum, const Health* h) { sum += h != nullptr ? h->now : 0; },
               [](long& into, const long& from) { into += from; }) == total,
           "fold");
    weft::Rng rng(expected.size(), 0, 0);
    const auto drawn = query.in(query.sample(5, rng)).shuffled().collect(describe);
    expect(std::map(drawn.begin(), drawn.end()).size() ==
                   std::min<std::size_t>(5, expected.size()) &&
               std::ranges::all_of(
                   drawn, [&](const auto& one) { return expected.at(one.first) == one.second; }),
           "sample");

    std::atomic<long> in_spans = 0;
    query.spans([&](std::span<const Entity> entities, std::span<const Health> healths) {
        for (std::size_t i = 0; i < entities.size(); ++i) {
            in_spans += expected.at(entities[i]).health == healths[i].now ? healths[i].now : -1;
        }
    });
    expect(in_spans == total, "spans");
}

/// Its systems fuse.
void Model::run_frame() {
    commit();
    const std::array keys{random_keys(), random_keys(), random_keys()};
    const auto keyed = [&](const weft::System& system, std::size_t n) {
        return system.with(key_for(keys[n].with)).without(key_for(keys[n].without));
    };
    weft::Schedule frame(world_);
    keyed(frame.system("heal", [](Health& h, const Frozen* f) { h.now += f != nullptr ? 2 : 1; }),
          0);
    const weft::Capture weak =
        keyed(frame.system("weak", [](const Health& h) { return h.now % 5 == 0; }), 1).capture();
    const weft::Capture odd =
        keyed(frame.system("odd", [](const Number& n) { return n.value % 3 == 1; }), 2).capture();
    frame.attach(weak, Frozen{});
    frame.detach<std::string>(odd - weak);
    frame.run(1);

    for (auto& [entity, record] : history_.records) {
        if (record.health && keys[0].match(record)) {
            *record.health += record.frozen ? 2 : 1;
            history_.unseen_writes.insert(entity);
        }
        if (record.health && keys[1].match(record) && *record.health % 5 == 0) {
            record.frozen = true;
        } else if (keys[2].match(record) && record.number % 3 == 1) {
            record.name.reset();
        }
    }
    settle_aims();
}

void Model::propagate() {
    weft::Hierarchy(world_).propagate(
        [](Health& h, const Frozen* frozen, weft::Parent<Health> parent) {
            h.now = parent ? (parent->now + (frozen != nullptr ? 2 : 1)) % 1000 : h.now;
        });
    std::multimap<std::size_t, Entity> by_depth;
    for (const auto& [entity, record] : history_.records) {
        std::size_t depth = 0;
        for (Entity above = parent_of(entity); above; above = parent_of(above)) {
            ++depth;
        }
        if (depth > 0 && record.health) {
            by_depth.emplace(depth, entity);
        }
    }
    for (const auto& [depth, entity] : by_depth) {
        if (const std::optional<int> above = history_.records.at(parent_of(entity)).health) {
            Record& record = history_.records.at(entity);
            record.health = (*above + (record.frozen ? 2 : 1)) % 1000;
        }
    }
}

void Model::reorder() {
    weft::reorder(world_,
                  [period = int(2 + below(50))](const Health& h) { return h.now % period; });
}

} // namespace test
