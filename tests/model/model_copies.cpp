// The model's operations that copy the world or a part of it, and those that store handles.

#include "io/state_parts.hpp"
#include "model/model.hpp"
#include "storage/entity_index.hpp"

namespace test {

void Model::take_snapshot() {
    weft::snapshot(world_, saved_.snapshot);
    saved_.hash = weft::hash(world_);
    saved_.history = history_;
}

void Model::restore() {
    if (saved_.snapshot.empty() || below(3) > 0) { // Seldom, or the world would stay small.
        return;
    }
    weft::restore(world_, saved_.snapshot);
    expect(weft::hash(world_) == saved_.hash, "a restore brings back the hash");
    history_ = saved_.history;
    for (Set& set : sets_) {
        set = {};
    }
}

/// Into a world that toggles other components.
void Model::load_elsewhere() {
    using namespace weft::detail;
    World other = types(Toggled(below(16))).build();
    const Bytes file = Encoding::of_world(Core::of(world_), "save", Encoding::For::file).bytes();
    load_from(other, Source(file), "load", {}, Checksums::checked);
    validate(other);
    expect(other.size() == history_.records.size(), "the size after a load");
    for (const auto& [entity, record] : history_.records) {
        expect(other.alive(entity) && read(other, entity) == record, "the values after a load");
    }
    check_links(other);
}

void Model::merge() {
    if (history_.records.size() > 5000) {
        return;
    }
    const Set& set = any_set();
    const std::set<Entity> originals = living(set.members);
    std::vector<std::byte> packed;
    const bool is_refused = !error_from([&] { packed = weft::pack(world_, set.real); }).empty();
    expect(is_refused == std::ranges::any_of(originals,
                                             [&](Entity e) {
                                                 return weft::detail::is_provisional(
                                                     history_.records.at(e).aim);
                                             }),
           "a pack holds no provisional handle");
    if (is_refused) {
        return;
    }
    if (std::ranges::any_of(originals, [&](Entity e) {
            return parent_of(e) && !originals.contains(parent_of(e));
        })) {
        expect(!error_from([&] { weft::merge(world_, packed); }).empty(),
               "merge cuts only if told");
    }
    std::vector<weft::Renaming> renamings;
    const IdSet merged = weft::merge(world_, packed, renamings, weft::Outside::cut);

    std::map<Entity, Entity> copies;
    for (const auto& [before, after] : renamings) {
        copies[before] = after;
    }
    const auto copy_of = [&](Entity e) { return copies.contains(e) ? copies.at(e) : Entity{}; };
    expect(merged.size() == originals.size(), "the count from merge");
    for (const Entity original : by_age({originals.begin(), originals.end()})) {
        Record record = history_.records.at(original);
        record.aim = copy_of(record.aim);
        add(copy_of(original), record);
        history_.parents[copy_of(original)] = copy_of(parent_of(original));
    }
    for (PlainRelation& relation : history_.relations) {
        relation.copy(copies);
    }
}

/// Writes a handle, often a provisional one, into entities that are alive.
void Model::aim() {
    const Entity target = !history_.staged.empty() && below(3) > 0
                              ? history_.staged[below(history_.staged.size())].provisional
                              : any_entity();
    if (const Entity one = any_entity(); below(2) == 0 && history_.records.contains(one)) {
        world_.get<Aim>(one).target = target;
        history_.records.at(one).aim = target;
        return;
    }
    const Set& set = any_set();
    world_.iterate_ids(set.real, [&](Aim& aim) { aim.target = target; });
    for (const Entity member : living(set.members)) {
        history_.records.at(member).aim = target;
    }
}

/// After a commit.
void Model::settle_aims() {
    for (auto& [entity, record] : history_.records) {
        if (weft::detail::is_provisional(record.aim)) {
            record.aim = world_.resolve(record.aim);
        }
    }
}

} // namespace test
