#include "staging/prefab_tree.hpp"

#include <algorithm>
#include <map>

namespace weft::detail {

SharedValue::SharedValue(const Component& of, std::shared_ptr<const void> made, Construct how,
                         bool bitwise)
    : type(&of), object(std::move(made)), copy(how), is_bitwise(bitwise) {
    FirstError error;
    replace_provisional(of, value().source, 1, [&](Entity handle) {
        if (is_named(handle)) {
            error.attempt([&] { names.push_back(handle); });
        }
        return handle;
    });
    error.rethrow();
}

const SharedValue* PrefabNode::find(const Component& type) const {
    const auto found = std::ranges::find(values, &type, &SharedValue::type);
    return found != values.end() ? &*found : nullptr;
}

void PrefabNode::set(SharedValue value) {
    if (const auto old = std::ranges::find(values, value.type, &SharedValue::type);
        old != values.end()) {
        *old = std::move(value);
    } else {
        values.push_back(std::move(value));
    }
}

void PrefabNode::unset(const Component& type) {
    std::erase_if(values, [&](const SharedValue& value) { return value.type == &type; });
}

std::optional<std::size_t> find_on_cycle(std::span<const std::size_t> targets) {
    std::vector<std::size_t> reached_from(targets.size(), no_target);
    for (std::size_t start = 0; start < targets.size(); ++start) {
        std::size_t at = start;
        for (; at != no_target && reached_from[at] == no_target; at = targets[at]) {
            reached_from[at] = start;
        }
        if (at != no_target && reached_from[at] == start) {
            return at;
        }
    }
    return std::nullopt;
}

PrefabParts::PrefabParts(const PrefabNode& root, Fallback fallback, std::size_t root_number,
                         std::size_t first_number)
    : root_number_(root_number), first_number_(first_number) {
    list_parts(root);
    for (std::size_t part = 0; part < parts_.size(); ++part) {
        const auto note = [&](Entity name) { ties_.push_back({part, name, {}}); };
        for (const SharedValue& value : parts_[part].node->values) {
            std::ranges::for_each(value.names, note);
        }
        for (const auto& [value, target] : parts_[part].node->links) {
            std::ranges::for_each(value.names, note);
            if (is_named(target)) {
                note(target);
            }
        }
    }
    if (!ties_.empty()) {
        std::ranges::sort(ties_, {}, [](const Tie& tie) { return std::pair(tie.part, tie.name); });
        look_up_names(fallback);
    }
}

void PrefabParts::list_parts(const PrefabNode& root) {
    parts_.push_back({&root, 0, 0, 1, {}});
    std::vector<std::size_t> listed; // For each ancestor of `at`: how many of its children are.
    std::size_t next_child = 0;
    for (std::size_t at = 0;;) {
        if (const auto& children = parts_[at].node->children; next_child < children.size()) {
            const PrefabNode::Child& child = children[next_child];
            listed.push_back(std::exchange(next_child, 0) + 1);
            parts_.push_back({child.node.get(), at, listed.size(), 0, child.name});
            at = parts_.size() - 1;
            continue;
        }
        parts_[at].end = parts_.size();
        if (listed.empty()) {
            return;
        }
        at = parts_[at].parent;
        next_child = listed.back();
        listed.pop_back();
    }
}

void PrefabParts::look_up_names(Fallback fallback) {
    using NamedPart = std::pair<Entity, std::size_t>;
    std::vector<NamedPart> bearers;
    for (std::size_t part = 1; part < parts_.size(); ++part) {
        bearers.emplace_back(parts_[part].name, part);
        for (const Entity name : parts_[part].node->own_names) {
            bearers.emplace_back(name, part);
        }
    }
    std::ranges::sort(bearers);
    bearers.erase(std::ranges::unique(bearers).begin(), bearers.end());

    // Null if the name means nothing within that entity.
    const auto find_within = [&](Entity name, std::size_t scope) {
        if (std::ranges::count(parts_[scope].node->own_names, name) > 0) {
            return numbered_stand_in(number_of(scope));
        }
        const std::span<const NamedPart> found(
            std::ranges::upper_bound(bearers, NamedPart{name, scope}),
            std::ranges::lower_bound(bearers, NamedPart{name, parts_[scope].end}));
        if (found.empty()) {
            return Entity{};
        }
        const auto depth_of = [&](const NamedPart& bearer) { return parts_[bearer.second].depth; };
        const NamedPart& nearest = *std::ranges::min_element(found, {}, depth_of);
        return std::ranges::count(found, depth_of(nearest), depth_of) > 1
                   ? fallback(name, Failure::ambiguous)
                   : numbered_stand_in(number_of(nearest.second));
    };
    std::map<NamedPart, Entity> known; // By name and scope, since siblings ask alike.
    for (auto& [part, name, meaning] : ties_) {
        meaning = find_within(name, part);
        for (std::size_t scope = part; !meaning && scope > 0;) {
            scope = parts_[scope].parent;
            const auto [entry, is_new] = known.try_emplace({name, scope});
            meaning = is_new ? entry->second = find_within(name, scope) : entry->second;
        }
        meaning = meaning ? meaning : fallback(name, Failure::unknown);
    }
}

const Component* PrefabParts::find_cycle() const {
    std::map<ComponentId, std::pair<const Component*, std::vector<std::size_t>>> relations;
    for (std::size_t part = 0; part < parts_.size(); ++part) {
        for (const auto& [value, target] : parts_[part].node->links) {
            if (value.type->options.acyclic && is_named(target)) {
                auto& [relation, targets] = relations[value.type->id];
                relation = value.type;
                targets.resize(parts_.size(), no_target);
                targets[part] = number_in(look_up(part, target));
            }
        }
    }
    for (const auto& [id, links] : relations) {
        if (find_on_cycle(links.second)) {
            return links.first;
        }
    }
    return nullptr;
}

Entity PrefabParts::look_up(std::size_t part, Entity handle) const noexcept {
    const auto key_of = [](const Tie& tie) { return std::pair(tie.part, tie.name); };
    return is_named(handle)
               ? std::ranges::lower_bound(ties_, std::pair(part, handle), {}, key_of)->meaning
               : handle;
}

} // namespace weft::detail
