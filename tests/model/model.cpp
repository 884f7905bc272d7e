#include "model/model.hpp"

#include <weft/bulk.hpp>
#include <weft/hierarchy.hpp>
#include <weft/mut.hpp>
#include <weft/prefab.hpp>

#include <algorithm>

namespace test {

namespace {

/// Calls `create` with the record's components.
template <class Record, class Create>
Entity with_components(const Record& record, Create create) {
    const auto add_tag = [&](const auto&... parts) {
        return record.frozen ? create(Frozen{}, parts...) : create(parts...);
    };
    const auto add_name = [&](auto... parts) {
        return record.name ? add_tag(parts..., *record.name) : add_tag(parts...);
    };
    const Number number{record.number};
    const Aim aim{record.aim};
    return record.health ? add_name(Health{*record.health}, number, aim) : add_name(aim, number);
}

} // namespace

Model::Model(unsigned seed, Toggled toggled) : random_(seed), world_(build_world(seed, toggled)) {}

weft::Builder Model::types(Toggled toggled) {
    weft::Builder b = weft::Builder().threads(thread_count());
    b.with<Number>("number").with<Health>("health", weft::plain).track<Health>();
    b.with<std::string>("name").with<Frozen>().with<Aim>("aim");
    b.with<Label>("label", weft::local);
    add_relations(b);
    const std::array words{&weft::Builder::toggled<Health>, &weft::Builder::toggled<std::string>,
                           &weft::Builder::toggled<Frozen>, &weft::Builder::toggled<Aim>};
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (toggled[i]) {
            (b.*words[i])();
        }
    }
    return b;
}

World Model::build_world(unsigned seed, Toggled toggled) {
    weft::Builder b = types(toggled);
    const auto note = [this](std::uint64_t salt) {
        return [this, salt](const Number& n, const Health& h, const std::string* name) {
            const std::uint64_t word = salt + std::uint64_t(n.value) * 1009 + std::uint64_t(h.now);
            hooks_seen_ += word * word * (name != nullptr ? name->size() + 2 : 1);
        };
    };
    b.on_add<Frozen>(note(1)).on_remove<Frozen>(note(2));
    b.on_add<std::string>([this](Entity e) { expect(named_.insert(e).second, "on_add"); });
    b.on_remove<std::string>([this](Entity e) { expect(named_.erase(e) == 1, "on_remove"); });
    watch_links(b);
    watch_labels(b);
    return seed % 3 == 0 ? b.shake(seed).build() : b.build();
}

const char* Model::step() {
    static constexpr std::array operations{
        std::pair{"insert", &Model::insert},
        std::pair{"insert_from_pass", &Model::insert_from_pass},
        std::pair{"commit", &Model::commit},
        std::pair{"spawn", &Model::spawn},
        std::pair{"remove_one", &Model::remove_one},
        std::pair{"remove_set", &Model::remove_set},
        std::pair{"capture", &Model::capture},
        std::pair{"select", &Model::select},
        std::pair{"combine", &Model::combine},
        std::pair{"write", &Model::write},
        std::pair{"trim", &Model::trim},
        std::pair{"use_provisional", &Model::use_provisional},
        std::pair{"insert", &Model::insert},
        std::pair{"commit", &Model::commit},
        std::pair{"edit_entities", &Model::edit_entities},
        std::pair{"edit_set", &Model::edit_set},
        std::pair{"stage_edits", &Model::stage_edits},
        std::pair{"stage_edits", &Model::stage_edits},
        std::pair{"remove_subtree", &Model::remove_subtree},
        std::pair{"clone", &Model::clone},
        std::pair{"look_for_changes", &Model::look_for_changes},
        std::pair{"take_snapshot", &Model::take_snapshot},
        std::pair{"restore", &Model::restore},
        std::pair{"merge", &Model::merge},
        std::pair{"aim", &Model::aim},
        std::pair{"edit_several", &Model::edit_several},
        std::pair{"change_capacity", &Model::change_capacity},
        std::pair{"spawn_many", &Model::spawn_many},
        std::pair{"load_elsewhere", &Model::load_elsewhere},
        std::pair{"ask", &Model::ask},
        std::pair{"run_frame", &Model::run_frame},
        std::pair{"reorder", &Model::reorder},
        std::pair{"propagate", &Model::propagate},
        std::pair{"propagate", &Model::propagate},
        std::pair{"instantiate", &Model::instantiate},
        std::pair{"link_to_hub", &Model::link_to_hub},
        std::pair{"link_to_hub", &Model::link_to_hub},
        std::pair{"follow_links", &Model::follow_links},
        std::pair{"visit_links", &Model::visit_links},
        std::pair{"label", &Model::label},
    };
    const auto [name, operation] = operations[below(operations.size())];
    // No call on this world may tell that it is in `edit`.
    if (below(3) == 0 && operation != &Model::load_elsewhere) {
        world_.edit([&, chosen = operation](World&) { (this->*chosen)(); });
    } else {
        (this->*operation)();
    }
    return name;
}

std::string Model::disagreement() {
    validate(world_);
    expect(world_.size() == history_.records.size(), "size");
    expect(named_.size() == world_.query().with<std::string>().count(), "hooks");
    const weft::Hierarchy tree(world_);
    for (const auto& [entity, record] : history_.records) {
        expect(world_.try_get<Number>(entity) != nullptr && read(world_, entity) == record,
               "values");
        expect(named_.contains(entity) == record.name.has_value(), "hooks");
        expect(tree.parent(entity) == parent_of(entity), "parents");
    }
    check_links(world_);
    check_labels();
    const Entity probe = any_entity();
    expect(world_.alive(probe) == history_.records.contains(probe), "alive");
    if (const auto found = history_.records.find(probe); found != history_.records.end()) {
        const Record& record = found->second;
        expect(world_.key_of(probe) - world_.get_key_for<Label>() ==
                   key_for(record.key_bits()) + world_.get_key_for<Number, Aim>(),
               "key_of");
        expect(world_.has<Frozen>(probe) == record.frozen, "has");
    }

    // One set only: looking at a set changes its form, and the others should grow stale.
    const Set& set = any_set();
    const std::set<Entity> members = living(set.members);
    expect(set.real.contains(probe) == members.contains(probe), "contains");
    if (below(2) == 0) {
        expect(set.real.size() == members.size(), "a set's size");
        expect(std::set(set.real.begin(), set.real.end()) == members, "a set's members");
    }
    return fault_;
}

std::vector<std::uint64_t> Model::summary() const {
    std::vector<std::uint64_t> words{hooks_seen_, world_.size()};
    for (const Entity entity : history_.issued) {
        if (world_.try_get<Number>(entity) != nullptr) {
            const Record record = read(world_, entity);
            words.insert(words.end(), {std::uint64_t(record.number), record.key_bits(),
                                       std::uint64_t(record.health.value_or(0)),
                                       record.name.value_or("").size(), age_of(record.aim)});
        }
    }
    return words;
}

/// 0 for a handle that is null or provisional.
std::size_t Model::age_of(Entity entity) const {
    const auto found = history_.ages.find(entity);
    return found != history_.ages.end() ? found->second + 1 : 0;
}

std::vector<Entity> Model::by_age(std::vector<Entity> entities) const {
    std::ranges::sort(entities, {}, [&](Entity entity) { return age_of(entity); });
    return entities;
}

void Model::insert() {
    for (std::size_t count = below(below(12) == 0 ? 2500 : 40); count > 0; --count) {
        const Record record = make_record(next_number_++);
        history_.staged.push_back(
            {with_components(record, [&](auto... parts) { return world_.insert(parts...); }),
             record});
    }
}

/// One prefab, which changes, serves for all.
void Model::instantiate() {
    weft::Prefab prefab(world_);
    prefab.set(Aim{}).set(Number{-1});
    Record preset;
    for (std::size_t count = below(30); count > 0; --count) {
        if (below(4) == 0) {
            preset.name = std::string(below(40), 'p');
            prefab.set(*preset.name);
        } else if (below(4) == 0) {
            preset.name.reset();
            prefab.unset<std::string>();
        }
        Record record = make_record(next_number_++);
        const Entity provisional = with_components(
            record, [&](auto... parts) { return world_.stage().instantiate(prefab, parts...); });
        record.name = record.name ? record.name : preset.name;
        history_.staged.push_back({provisional, record});
    }
}

void Model::insert_from_pass() {
    const Set& parents = any_set();
    std::map<Entity, std::size_t> places;
    std::vector<Staged> children;
    for (const Entity parent : by_age(handles(parents.real))) {
        if (history_.records.at(parent).number % 4 == 0) {
            places[parent] = children.size();
            children.push_back({{}, make_record(next_number_++)});
        }
    }
    const std::size_t fatal = below(4 * children.size() + 1);
    try {
        world_.iterate_ids(parents.real, [&](Entity parent) {
            if (const auto place = places.find(parent); place != places.end()) {
                Staged& child = children[place->second];
                child.provisional = with_components(
                    child.record, [&](auto... parts) { return world_.insert(parts...); });
                if (place->second == fatal) {
                    throw std::domain_error("planted");
                }
            }
        });
        history_.staged.insert(history_.staged.end(), children.begin(), children.end());
        expect(fatal >= children.size(), "a pass must rethrow");
    } catch (const std::domain_error&) {
    }
}

void Model::commit() {
    Set born;
    const bool has_thrown = !error_from([&] { born.real = world_.insert_all(); }).empty();
    for (const auto& [provisional, record] : std::exchange(history_.staged, {})) {
        add(world_.resolve(provisional), record);
        born.members.insert(world_.resolve(provisional));
    }
    expect(commit_edits() == has_thrown, "a commit throws if and only if it refuses a command");
    settle_aims();
    any_set() = has_thrown ? Set{} : born;
}

/// The handle from `insert` serves as the real one does.
void Model::use_provisional() {
    const Record record = make_record(next_number_++);
    const Entity provisional =
        with_components(record, [&](auto... parts) { return world_.insert(parts...); });
    history_.staged.push_back({provisional, record});
    expect(!error_from([&] { world_.remove(provisional); }).empty(), "a call before the commit");
    commit();

    Edit edit = random_edit({});
    edit.target = provisional;
    const bool refused = !error_from([&] { issue(edit, world_, provisional); }).empty();
    edit.target = world_.resolve(provisional);
    expect(refused != apply(edit), "an edit by a provisional handle");
    expect(world_.alive(provisional) == history_.records.contains(edit.target),
           "alive, by a provisional handle");
}

void Model::spawn() {
    const Record record = make_record(next_number_++);
    add(with_components(record, [&](const auto&... parts) { return world_.spawn(parts...); }),
        record);
}

void Model::spawn_many() {
    const int first = next_number_;
    const auto generate = [first](std::size_t i) {
        const int number = first + int(i);
        return std::tuple{Number{number}, Frozen{}, Aim{}, Health{number}};
    };
    const auto with_name = [&](std::size_t i) {
        return std::tuple_cat(generate(i), std::tuple{std::string(30, 'g')});
    };
    const bool is_named = below(2) == 0;
    const std::size_t count = below(below(8) == 0 ? 1500 : 20);
    for (const Entity entity : is_named ? weft::spawn_n(world_, count, with_name)
                                        : weft::spawn_n(world_, count, generate)) {
        const int number = next_number_++;
        add(entity, {number,
                     number,
                     is_named ? std::optional(std::string(30, 'g')) : std::nullopt,
                     true,
                     {}});
    }
}

void Model::remove_one() {
    const Entity entity = any_entity();
    const std::size_t count = world_.remove(entity);
    expect(count == erase({entity}), "the count from remove");
}

void Model::remove_set() {
    const Set& set = any_set();
    const std::size_t count = world_.remove(set.real);
    expect(count == erase({set.members.begin(), set.members.end()}), "the count from remove");
}

void Model::capture() {
    const auto chosen = [period = int(1 + below(9)), run = int(1 + below(3) * 300)](int n) {
        return n / run % period == 0;
    };
    const weft::Query filtered =
        world_.query().filter([&](const Number& n) { return chosen(n.value); });
    Set set{below(2) == 0 ? where(world_, chosen) : filtered.ids(), {}};
    for (const auto& [entity, record] : history_.records) {
        if (chosen(record.number)) {
            set.members.insert(entity);
        }
    }
    any_set() = set;
}

void Model::select() {
    std::vector<Entity> picked(below(30));
    std::generate(picked.begin(), picked.end(), [&] { return any_entity(); });
    any_set() = {world_.select(picked), {picked.begin(), picked.end()}};
}

void Model::combine() {
    const Set& a = any_set();
    const Set& b = any_set();
    Set result;
    const auto out = std::inserter(result.members, result.members.end());
    switch (below(3)) {
    case 0:
        result.real = a.real | b.real;
        std::ranges::set_union(a.members, b.members, out);
        break;
    case 1:
        result.real = a.real & b.real;
        std::ranges::set_intersection(a.members, b.members, out);
        break;
    default: result.real = a.real - b.real; std::ranges::set_difference(a.members, b.members, out);
    }
    expect((a.real == b.real) == (living(a.members) == living(b.members)), "==");
    any_set() = result;
}

void Model::write() {
    const Set& set = any_set();
    world_.iterate_ids(world_.get_key_for<Health>(), world_.get_key_for<Frozen>(), set.real,
                       [](weft::Mut<Health> health, std::string* name) {
                           ++health.write().now;
                           if (name != nullptr) {
                               name->push_back('!');
                           }
                       });
    for (const Entity entity : living(set.members)) {
        if (Record& record = history_.records.at(entity); record.health && !record.frozen) {
            ++*record.health;
            history_.unseen_writes.insert(entity);
            if (record.name) {
                record.name->push_back('!');
            }
        }
    }
}

void Model::trim() {
    const std::vector<int> order = numbers(world_);
    world_.trim();
    expect(numbers(world_) == order, "trim keeps the order");
}

/// Most are of one kind, so that one table spans several blocks.
Model::Record Model::make_record(int number) {
    Record record{number, number, std::nullopt, number % 13 == 0, {}};
    if (number % 11 == 0) {
        record.health.reset();
    }
    if (number % 5 == 0) {
        record.name = std::string(std::size_t(number % 40), 'n');
    }
    return record;
}

/// Alive or dead.
Entity Model::any_entity() {
    const std::size_t recent = std::min(history_.issued.size(), 2 * history_.records.size() + 1);
    return history_.issued.empty() ? Entity{}
                                   : history_.issued[history_.issued.size() - 1 - below(recent)];
}

std::set<Entity> Model::living(const std::set<Entity>& entities) const {
    std::set<Entity> alive = entities;
    std::erase_if(alive, [&](Entity entity) { return !history_.records.contains(entity); });
    return alive;
}

Model::Record Model::read(const World& world, Entity entity) {
    const auto* const health = world.try_get<Health>(entity);
    const auto* const name = world.try_get<std::string>(entity);
    return {world.read<Number>(entity).value,
            health != nullptr ? std::optional(health->now) : std::nullopt,
            name != nullptr ? std::optional(*name) : std::nullopt,
            world.try_get<Frozen>(entity) != nullptr, world.get<Aim>(entity).target};
}

void Model::add(Entity entity, const Record& record) {
    expect(entity && history_.ages.emplace(entity, history_.issued.size()).second,
           "a handle must be new");
    history_.issued.push_back(entity);
    history_.unseen_writes.insert(entity);
    history_.records[entity] = record;
}

void Model::expect(bool holds, const char* what) {
    if (!holds && fault_.empty()) {
        fault_ = what;
    }
}

} // namespace test
