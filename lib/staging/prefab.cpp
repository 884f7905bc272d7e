// The calls of a Prefab, and the plan that it makes when it is first instantiated.

#include "staging/prefab.hpp"

#include "types/handles.hpp"
#include "world/core.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// A prefab's shape stands for its values too, so it must differ from that of any earlier one at
/// its address. Each copy of Weft in a process counts from a place of its own.
std::uint64_t new_fingerprint() {
    static std::atomic<std::uint64_t> count = 0;
    return (reinterpret_cast<std::uintptr_t>(&count) << 24) + ++count;
}

constexpr auto refuse_name = [](Entity /*name*/, PrefabParts::Failure failure) -> Entity {
    throw Error(
        std::string("weft: a handle or a link in this Prefab is from Prefab::handle, and ") +
        (failure == PrefabParts::Failure::unknown
             ? "none of its entities has that name; give the name to the Prefab's "
               "constructor, or to set_child"
             : "several of its entities have that name; tell them apart with set_child"));
};

SharedValue share(const Component& type, PrefabValue value) {
    return {type, std::move(value.object), value.copy, value.is_bitwise};
}

} // namespace

void Overrides::require_no_names(const Registry& registry) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Component& type = registry[registry.id_of(*shape.types[i])];
        if (type.layout != nullptr &&
            would_rename(
                *type.layout, values[i].source, 1,
                HandleMap([](Entity e) { return is_named(e) ? Entity{} : e; }, provisional_bit))) {
            throw Error("weft: the " + type.name + " given to instantiate holds a handle from " +
                        "Prefab::handle; set it on a copy of the Prefab");
        }
    }
}

bool Overrides::has(const Registry& registry, const Component& type) const {
    return std::ranges::any_of(
        shape.types, [&](const ComponentType* own) { return registry.id_of(*own) == type.id; });
}

void Overrides::list_with(const Registry& registry, const PrefabNode& node,
                          RunTimeShape& all) const {
    for (const SharedValue& value : node.values) {
        all.set(*value.type, value.value());
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        all.set(registry[registry.id_of(*shape.types[i])], values[i]);
    }
}

PrefabPlan::Row::Row(const PrefabNode& own) : node(&own), shape{{}, new_fingerprint()} {
    for (const SharedValue& value : own.values) {
        is_bitwise &= value.is_bitwise;
        if (!value.type->is_tag()) {
            bytes.push_back({value.value().source, value.type->size, types.size()});
        }
        types.push_back(value.type->description);
    }
    shape.types = types;
}

PrefabPlan::PrefabPlan(const PrefabNode& root)
    : parts(root, refuse_name),
      is_lone(root.children.empty() && root.links.empty() &&
              std::ranges::all_of(root.values,
                                  [](const SharedValue& value) { return value.names.empty(); })) {
    if (const Component* const relation = parts.find_cycle()) {
        throw Error("weft: the links of " + relation->name + " in this Prefab close a cycle");
    }
    for (const PrefabParts::Part& part : parts.all()) {
        rows.emplace_back(*part.node);
    }
}

const PrefabPlan& PrefabTree::State::make_plan() const {
    auto own = std::make_unique<const PrefabPlan>(root_);
    const PrefabPlan* first = nullptr;
    return plan_.compare_exchange_strong(first, own.get()) ? *own.release() : *first;
}

PrefabTree::State& PrefabTree::State::of(const PrefabTree& prefab) {
    if (prefab.state_ == nullptr) {
        throw Error("weft: this Prefab has been moved from");
    }
    return *prefab.state_;
}

const PrefabTree::State& PrefabTree::State::of(const PrefabTree& prefab, const Registry& registry) {
    if (of(prefab).registry.get() != &registry) {
        throw Error("weft: this Prefab is of another world; make one for each world");
    }
    return *prefab.state_;
}

PrefabTree::PrefabTree(const World& world, std::string_view name)
    : state_(std::make_unique<State>(Core::of(world).registry, PrefabNode())) {
    if (!name.empty()) {
        state_->edit().own_names.push_back(named_stand_in(name));
    }
}

PrefabTree::PrefabTree(const PrefabTree& other)
    : state_(other.state_ != nullptr
                 ? std::make_unique<State>(other.state_->registry, other.state_->root())
                 : nullptr) {}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies first.
PrefabTree& PrefabTree::operator=(const PrefabTree& other) {
    return *this = PrefabTree(other);
}

PrefabTree::PrefabTree(PrefabTree&& other) noexcept = default;
PrefabTree& PrefabTree::operator=(PrefabTree&& other) noexcept = default;
PrefabTree::~PrefabTree() = default;

void PrefabTree::set_value(PrefabValue value) {
    State& state = State::of(*this);
    const Component& type = (*state.registry)[state.registry->id_of(*value.type)];
    state.edit().set(share(type, std::move(value)));
}

void PrefabTree::erase_value(const ComponentType& type) {
    State& state = State::of(*this);
    state.edit().unset((*state.registry)[state.registry->id_of(type)]);
}

const void* PrefabTree::find_value(const ComponentType& type) const {
    const State& state = State::of(*this);
    const SharedValue* const value =
        state.root().find((*state.registry)[state.registry->id_of(type)]);
    return value != nullptr ? value->object.get() : nullptr;
}

void PrefabTree::set_link(Entity target, PrefabValue value) {
    State& state = State::of(*this);
    const Registry& relations = state.registry->relations();
    const Component& relation = relations[relations.id_of(*value.type)];
    if (!target) {
        throw Error("weft: a Prefab cannot link to the null entity by " + relation.name);
    }
    PrefabNode::Link link{share(relation, std::move(value)), target};
    std::vector<PrefabNode::Link>& links = state.edit().links;
    const auto old = std::ranges::find_if(links, [&](const PrefabNode::Link& own) {
        return own.value.type == &relation && (own.target == target || relation.options.exclusive);
    });
    if (old != links.end()) {
        *old = std::move(link);
    } else {
        links.push_back(std::move(link));
    }
}

void PrefabTree::erase_link(Entity target, const ComponentType& type) {
    State& state = State::of(*this);
    const ComponentId id = state.registry->relations().id_of(type);
    std::erase_if(state.edit().links, [&](const PrefabNode::Link& link) {
        return link.value.type->id == id && link.target == target;
    });
}

void PrefabTree::set_tree(std::string_view name, const PrefabTree& child) {
    State& state = State::of(*this);
    PrefabNode::Child added{
        name.empty() ? Entity{} : named_stand_in(name),
        std::make_shared<const PrefabNode>(State::of(child, *state.registry).root())};
    std::vector<PrefabNode::Child>& children = state.edit().children;
    const auto old = name.empty()
                         ? children.end()
                         : std::ranges::find(children, added.name, &PrefabNode::Child::name);
    if (old != children.end()) {
        *old = std::move(added);
    } else {
        children.push_back(std::move(added));
    }
}

} // namespace weft::detail

weft::Entity weft::Prefab::handle(std::string_view name) {
    return detail::named_stand_in(name);
}
