// The model's operations that change an entity's shape or its links, at once or staged.

#include "model/model.hpp"

#include <weft/bulk.hpp>
#include <weft/hierarchy.hpp>

#include <algorithm>

namespace test {

std::vector<Entity> Model::find_oldest() const {
    std::vector<Entity> oldest;
    for (auto at = history_.issued.begin(); at != history_.issued.end() && oldest.size() < 8;
         ++at) {
        if (history_.records.contains(*at)) {
            oldest.push_back(*at);
        }
    }
    return oldest;
}

Model::Edit Model::random_edit(std::span<const Entity> oldest) {
    // A few targets get most of the edits, so that commands pile up on one entity.
    const auto pick = [&] {
        if (!history_.staged.empty() && below(3) == 0) {
            return history_.staged[below(std::min<std::size_t>(history_.staged.size(), 5))]
                .provisional;
        }
        return below(2) == 0 && oldest.size() == 8 ? oldest[below(8)] : any_entity();
    };
    static constexpr std::array often{Edit::link, Edit::link, Edit::unlink, Edit::set_parent};
    const Edit::Kind kind = below(2) == 0 ? static_cast<Edit::Kind>(below(Edit::set_parent))
                                          : often[below(often.size())];
    return {kind, pick(), pick(), int(below(1000)), below(history_.relations.size())};
}

/// `to` is a World or a Stage, and `target` an Entity or an IdSet.
template <class To, class Target>
void Model::issue(const Edit& edit, To& to, const Target& target) {
    switch (edit.kind) {
    case Edit::attach_health: return to.attach(target, Health{edit.value});
    case Edit::attach_name:
        return to.attach(target, std::string(std::size_t(edit.value % 50), 'e'));
    case Edit::attach_frozen: return to.attach(target, Frozen{});
    case Edit::detach_health: return to.template detach<Health>(target);
    case Edit::detach_name: return to.template detach<std::string>(target);
    case Edit::detach_frozen: return to.template detach<Frozen>(target);
    case Edit::remove: return void(to.remove(target));
    case Edit::link:
    case Edit::unlink: return issue_link(edit, to);
    case Edit::remove_subtree:
        if constexpr (std::is_same_v<To, World>) {
            return void(weft::Hierarchy(to).remove_subtrees(to.select({edit.target})));
        } else {
            return to.remove_subtree(edit.target);
        }
    default:
        if constexpr (std::is_same_v<To, World>) {
            weft::Hierarchy(to).set_parent(edit.target, edit.parent);
        } else {
            to.set_parent(edit.target, edit.parent);
        }
    }
}

/// Returns false if the world would refuse it, or skip it.
bool Model::apply(const Edit& edit) {
    if (edit.kind == Edit::link || edit.kind == Edit::unlink) {
        return apply_link(edit);
    }
    const auto found = history_.records.find(edit.target);
    if (found == history_.records.end()) {
        return edit.kind >= Edit::detach_health && edit.kind <= Edit::remove_subtree;
    }
    Record& record = found->second;
    switch (edit.kind) {
    case Edit::attach_health:
        record.health = edit.value, history_.unseen_writes.insert(edit.target);
        break;
    case Edit::attach_name: record.name = std::string(std::size_t(edit.value % 50), 'e'); break;
    case Edit::attach_frozen: record.frozen = true; break;
    case Edit::detach_health: record.health.reset(); break;
    case Edit::detach_name: record.name.reset(); break;
    case Edit::detach_frozen: record.frozen = false; break;
    case Edit::remove: erase({edit.target}); break;
    case Edit::remove_subtree: erase({edit.target}, true); break;
    default:
        for (Entity above = edit.parent; above; above = parent_of(above)) {
            if (above == edit.target || !history_.records.contains(above)) {
                return false;
            }
        }
        history_.parents[edit.target] = edit.parent;
    }
    return true;
}

Entity Model::parent_of(Entity child) const {
    const auto link = history_.parents.find(child);
    return link != history_.parents.end() && history_.records.contains(link->second) ? link->second
                                                                                     : Entity{};
}

void Model::make_edit(const Edit& edit) {
    const bool refused = !error_from([&] { issue(edit, world_, edit.target); }).empty();
    using weft::detail::is_provisional;
    const bool is_early =
        is_provisional(edit.target) || (edit.kind >= Edit::link && is_provisional(edit.parent));
    expect(refused == (is_early || !apply(edit)), "an edit is refused if and only if it is wrong");
}

void Model::stage_edit(const Edit& edit, const weft::Stage& stage,
                       std::optional<std::uint64_t> batch) {
    issue(edit, stage, edit.target);
    history_.staged_edits[batch].push_back(edit);
}

void Model::edit_entities() {
    const std::vector<Entity> oldest = find_oldest();
    for (std::size_t count = below(20); count > 0; --count) {
        make_edit(random_edit(oldest));
    }
}

void Model::edit_several() {
    const std::size_t period = 1 + below(40);
    const weft::Query members = world_.query().in(any_set().real);
    for (std::size_t i = 0; const Entity e : by_age({members.begin(), members.end()})) {
        const int value = int(below(1000));
        if (i++ % period != 0) {
            continue;
        }
        if (value % 2 == 0) {
            world_.attach(e, std::string(std::size_t(value % 50), 'e'), Health{value});
            apply({Edit::attach_name, e, {}, value});
            apply({Edit::attach_health, e, {}, value});
        } else {
            world_.detach<Frozen, std::string>(e);
            apply({Edit::detach_frozen, e, {}, value});
            apply({Edit::detach_name, e, {}, value});
        }
    }
}

void Model::change_capacity() {
    const std::uint64_t before = weft::hash(world_);
    switch (below(3)) {
    case 0: world_.reserve<Number, Aim, Health>(below(3000)); break;
    case 1: world_.reserve<Number, Aim, std::string, Frozen>(below(50)); break;
    default: world_.trim();
    }
    expect(weft::hash(world_) == before, "capacity is no part of the hash");
}

void Model::edit_set() {
    const Set& set = any_set();
    Edit edit{static_cast<Edit::Kind>(below(Edit::remove)), {}, {}, int(below(1000))};
    issue(edit, world_, set.real);
    for (const Entity member : set.members) {
        edit.target = member;
        apply(edit);
    }
}

void Model::stage_edits() {
    const std::optional<std::uint64_t> number =
        below(3) == 0 ? std::optional(below(4)) : std::nullopt;
    std::optional<weft::Batch> batch;
    const weft::Stage stage = number ? batch.emplace(world_.batch(*number)) : world_.stage();
    const std::vector<Entity> oldest = find_oldest();
    for (std::size_t count = below(below(8) == 0 ? 1500 : 30); count > 0; --count) {
        stage_edit(random_edit(oldest), stage, number);
    }
}

/// One by one, which is what a commit must be equal to.
bool Model::commit_edits() {
    bool is_any_refused = false;
    for (auto& [batch, edits] : std::exchange(history_.staged_edits, {})) {
        for (Edit& edit : edits) {
            edit.target = world_.resolve(edit.target);
            edit.parent = world_.resolve(edit.parent);
            // Only what is aimed at the dead is skipped in silence.
            is_any_refused |= !apply(edit) && history_.records.contains(edit.target) &&
                              history_.records.contains(edit.parent);
        }
    }
    return is_any_refused;
}

void Model::remove_subtree() {
    const std::vector<Entity> oldest = find_oldest();
    const Entity root =
        below(2) == 0 && !oldest.empty() ? oldest[below(oldest.size())] : any_entity();
    const std::size_t count = weft::Hierarchy(world_).remove_subtrees(world_.select({root}));
    expect(count == erase({root}, true), "subtree");
}

void Model::clone() {
    if (const Entity original = any_entity(); history_.records.contains(original)) {
        for (const Entity copy : weft::clone<std::string>(world_, original, below(50))) {
            add(copy, history_.records.at(original));
        }
    }
}

void Model::look_for_changes() {
    const IdSet changed = changes_.take();
    for (const Entity entity : living(std::exchange(history_.unseen_writes, {}))) {
        expect(changed.contains(entity) == history_.records.at(entity).health.has_value(),
               "a change is seen");
    }
    expect(changes_.take().empty(), "a change is seen once");

    const std::vector<Entity> removals = removals_.take();
    const std::set<Entity> reported(removals.begin(), removals.end());
    const std::vector<Entity> holders = handles(world_.query().with<Health>().ids());
    for (const Entity entity : std::exchange(history_.had_health, holders)) {
        expect(world_.has<Health>(entity) || reported.contains(entity), "a removal is seen");
    }
}

} // namespace test
