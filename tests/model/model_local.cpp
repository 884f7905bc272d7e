// The model's local component. Hooks alone keep an index of its values.

#include "model/model.hpp"

namespace test {

void Model::watch_labels(weft::Builder& builder) {
    builder.on_add<Label>([this](Entity e, const Label& label) {
        expect(labels_by_hooks_.emplace(e, label.value).second, "on_add of a local component");
    });
    builder.on_replace<Label>([this](Entity e, const Label& old, const Label& now) {
        expect(labels_by_hooks_[e] == old.value, "on_replace sees the old value");
        labels_by_hooks_[e] = now.value;
    });
    builder.on_remove<Label>([this](Entity e, const Label& label) {
        expect(labels_by_hooks_[e] == label.value, "on_remove of a local component");
        labels_by_hooks_.erase(e);
    });
}

void Model::label() {
    const Label label{int(below(1000))};
    const Set& set = any_set();
    const std::set<Entity> members = living(set.members);
    switch (below(4)) {
    case 0: world_.attach(set.real, label); break;
    case 1:
        for (const Entity e : members) {
            world_.attach(e, label);
        }
        break;
    case 2:
        commit();
        for (const Entity e : members) {
            world_.stage().attach(e, Label{-1});
            world_.stage().attach(e, label);
        }
        world_.insert_all();
        break;
    default:
        world_.detach<Label>(set.real);
        std::erase_if(labels_, [&](const auto& entry) { return members.contains(entry.first); });
        return;
    }
    for (const Entity e : members) {
        labels_[e] = label.value;
    }
}

/// No restore brings a label back, and none takes one from an entity that stays.
void Model::check_labels() {
    std::erase_if(labels_,
                  [&](const auto& entry) { return !history_.records.contains(entry.first); });
    const auto found = world_.query().collect([](Entity e, const Label& l) {
        return std::pair{e, l.value};
    });
    expect(std::map(found.begin(), found.end()) == labels_, "local values");
    expect(labels_by_hooks_ == labels_, "an index that hooks keep");

    for (const Entity e : local_removals_.take()) {
        mirror_.erase(e);
    }
    for (const Entity e : local_changes_.take()) {
        mirror_[e] = world_.get<const Health>(e).now;
    }
    const auto healths = world_.query().collect([](Entity e, const Health& h) {
        return std::pair{e, h.now};
    });
    expect(std::map(healths.begin(), healths.end()) == mirror_, "a mirror of local readers");
}

} // namespace test
