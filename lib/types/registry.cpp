#include "types/registry.hpp"

#include "platform/platform.hpp"
#include "support/containers.hpp"
#include "support/nearest_word.hpp"
#include "types/copying.hpp"
#include "types/handles.hpp"
#include "types/run_time_type.hpp"

#include <weft/error.hpp>
#include <weft/hierarchy.hpp>

#include <algorithm>
#include <bit>
#include <set>

namespace weft::detail {

namespace {

void check_names(std::span<const Registration> registrations) {
    std::set<std::string_view> taken;
    for (const auto& [type, name, codec, options, is_identity, run_time] : registrations) {
        if (name && name->empty()) {
            throw Error("weft: the name given to " + type_name(*type) + " is empty");
        }
        if (name && !taken.insert(*name).second) {
            throw Error("weft: the name \"" + *name + "\" given to " + type_name(*type) +
                        " already belongs to another type");
        }
    }
}

void check_options(const std::string& relation, const RelationOptions& options) {
    if (options.symmetric && options != RelationOptions{.symmetric = true}) {
        throw Error("weft: the relation " + relation +
                    " is symmetric, so it has no direction for " +
                    "exclusive, acyclic or remove_with_target; leave those out, or symmetric");
    }
    if (options.acyclic && !options.exclusive) {
        throw Error("weft: the relation " + relation + " is acyclic, which needs exclusive too");
    }
}

std::vector<Registration> registrations_of(const WorldDescription& description,
                                           Registry::Kind kind) {
    if (kind != Registry::Kind::resources) {
        return kind == Registry::Kind::components ? description.components : description.relations;
    }
    std::vector<Registration> resources;
    for (const ResourceSource& source : description.resources) {
        resources.push_back({source.type, source.name, source.codec, {}, false, source.run_time});
    }
    return resources;
}

bool is_hierarchy(const ComponentType* type) {
    return same_type(*type, component_type<Hierarchy>);
}

Component make_hierarchy_type(ComponentId id, const WorldDescription& description) {
    struct ChildOf {};
    Component type{component_type<ChildOf>, id, false, "the hierarchy", "", {}};
    type.codec.mode = StorageMode::tag;
    type.codec.is_trivial = true;
    type.options.exclusive = type.options.acyclic = true;
    type.stored_name = "weft.parent";
    type.is_tracked = std::ranges::any_of(description.tracked_links, is_hierarchy);
    return type;
}

/// How messages speak of a kind of type.
struct KindWords {
    const char* noun;
    const char* builder_call;
    const char* before_type; ///< In a closure's parameter,
    const char* after_type;  ///< and the rest of that.
};

constexpr std::array<KindWords, 3> kind_words{{{"component", "with", "const ", "&"},
                                               {"resource", "resource", "Res<const ", ">"},
                                               {"relation", "relation", "Links<", ">"}}};

} // namespace

Component Component::make(const Registration& registration,
                          std::span<const ReferenceField> declared) {
    const auto& [type, name, given, options, is_identity, run_time] = registration;
    const std::string spelled = type_name(*type);
    Component made{*type,
                   {},
                   false,
                   name && run_time == nullptr ? *name + " (" + spelled + ")" : spelled,
                   name.value_or(""),
                   given};
    made.options = options;
    made.stored_name = name.value_or(spelled);
    made.description = type;
    made.run_time_owner = run_time;
    if (made.is_tag() || (given.outline == nullptr && run_time == nullptr)) {
        return made;
    }
    made.layout = run_time != nullptr ? SharedLayout(run_time, &run_time->layout())
                                      : make_layout(given.outline);
    made.references = reference_fields(*type, made.layout, declared);

    const Layout& layout = *made.layout;
    if (given.mode == StorageMode::plain) { // Only the compiler knows an opaque member's padding.
        made.value_mask = given.value_mask();
        if (made.value_mask.empty() && layout.takes_any_bytes) {
            made.value_mask = layout.mask;
        }
    }
    if ((given.mode == StorageMode::unstated || given.mode == StorageMode::plain) &&
        !made.find_obstacle()) {
        made.codec.mode = layout.is_flat ? StorageMode::plain : StorageMode::memberwise;
        made.value_mask = given.mode == StorageMode::plain ? made.value_mask : layout.mask;
    }
    if (!layout.facts->is_trivial) {
        made.copying = made.find_obstacle() ? Copying::none : Copying::members;
    }
    return made;
}

void Component::build_copy(std::byte* place, const std::byte* from) const {
    if (copying == Copying::bytes) {
        std::memcpy(place, from, size);
        return;
    }
    build_default(place);
    try {
        if (copying == Copying::members) {
            copy_members(*layout, place, from);
        }
    } catch (...) {
        if (const ComponentType::Destroy end = movable().destroy) {
            end(place);
        }
        throw;
    }
}

FoundPart Component::find_obstacle() const {
    const bool is_vouched_for = codec.value_mask != nullptr;
    if (FoundPart opaque = find_opaque(*layout); opaque && !is_vouched_for) {
        return opaque;
    }
    if (FoundPart owner =
            find_part(*layout, [](const Layout& part) { return part.has_own_destructor; })) {
        return owner;
    }
    if (!codec.is_trivial && codec.construct == nullptr) {
        return {layout.get(), ""};
    }
    return find_unfillable(*layout);
}

// NOLINTNEXTLINE(misc-no-recursion): that of components makes that of relations, and no more.
Registry::Registry(const WorldDescription& description, Kind kind) : kind_(kind) {
    for (const Kind other : {Kind::components, Kind::resources, Kind::relations}) {
        for (const Registration& registration : registrations_of(description, other)) {
            if (other != kind) {
                of_other_kinds_.emplace_back(registration.type, other);
            }
        }
    }

    const std::vector<Registration> own = registrations_of(description, kind);
    const std::size_t most =
        own.size() + description.manual_cleanup.size() + description.toggled.size();
    by_address_.resize(std::bit_ceil(8 * (most + 1)));
    index_ = {by_address_.data(), by_address_.size() - 1};
    check_names(own);
    for (const Registration& registration : own) {
        add(registration, description);
    }
    if (kind == Kind::components) {
        apply_options(description);
        relations_.reset(new Registry(description, Kind::relations)); // NOLINT(modernize-make-*)
        hierarchy_ = make_hierarchy_type(static_cast<ComponentId>(relations_->size()), description);
        // Conversions go by name alone.
        std::vector<Registration> both = own;
        both.insert(both.end(), description.relations.begin(), description.relations.end());
        check_names(both);
    }
    for (const ComponentType* type : description.tracked_links) {
        if (kind == Kind::relations && !is_hierarchy(type)) {
            components_[index(id_of(*type))].is_tracked = true;
        }
    }
    for (const Component& component : components_) {
        by_stored_name_.emplace(component.stored_name, component.id);
    }
}

const Component& Registry::followed(ComponentId id) const {
    if (!follows_links(id)) {
        return (*this)[id];
    }
    const std::size_t number = index(id) - max_types;
    return number < relations().size() ? relations().all()[number] : hierarchy();
}

std::vector<ComponentId> Registry::followed_ids() const {
    std::vector<ComponentId> ids;
    tracked_.for_each([&](ComponentId id) { ids.push_back(id); });
    for (const Component& relation : relations().all()) {
        if (relation.is_tracked) {
            ids.push_back(followed_id(relation));
        }
    }
    if (hierarchy().is_tracked) {
        ids.push_back(followed_id(hierarchy()));
    }
    return ids;
}

const Component& Registry::links_of(const ComponentType& type) const {
    return is_hierarchy(&type) ? hierarchy() : relations()[relations().id_of(type)];
}

const char* Registry::noun() const {
    return kind_words[index(kind_)].noun;
}

const char* Registry::builder_call() const {
    return kind_words[index(kind_)].builder_call;
}

Component& Registry::find_or_add(const Registration& registration,
                                 const WorldDescription& description) {
    if (find_by_name(*registration.type) == nullptr) {
        add(registration, description);
    }
    return components_[index(id_of(*registration.type))];
}

void Registry::apply_options(const WorldDescription& description) {
    for (const Registration& registration : description.manual_cleanup) {
        find_or_add(registration, description).destroy = nullptr;
    }
    for (const auto& [registration, is_allowed] : description.toggled) {
        Component& component = find_or_add(registration, description);
        if (!is_allowed) {
            throw Error("weft: " + component.name + " cannot be toggled, since ranks rely on its " +
                        "tables; take that call off the Builder");
        }
        component.is_toggled = has_toggled_ = true;
        toggled_.add(component.id);
        if (component.is_local()) {
            local_.add(component.id);
        }
    }
    records_writes_ = tracked_ = mask_of(description.tracked);
    tracked_.for_each([&](ComponentId id) { components_[index(id)].is_tracked = true; });
    for (const Component& component : components_) {
        if (!component.references.empty()) {
            records_writes_.add(component.id);
        }
    }
    records_writes_.for_each([&](ComponentId id) { components_[index(id)].records_writes = true; });
    if (const Entry* const hidden = find_by_name(*description.hidden)) {
        hidden_ = hidden->id;
    }
    for (Entry& entry : by_address_) {
        if (entry.type != nullptr) {
            entry.write_check = write_check(entry.id);
            entry.is_toggled = toggled_.has(entry.id);
        }
    }
}

void Registry::add(const Registration& registration, const WorldDescription& description) {
    const ComponentType& type = *registration.type;
    Component component = Component::make(registration, description.references);
    const std::string name = component.name;
    if (find_by_name(type) != nullptr) {
        throw Error("weft: " + name + " is registered twice");
    }
    if (size() == max_types) {
        throw Error("weft: cannot register " + name + ": a world holds at most " +
                    std::to_string(max_types) + " types");
    }
    const Entry bucket{&type, static_cast<ComponentId>(size())};
    component.id = bucket.id;
    components_.push_back(std::move(component));
    if (kind_ == Kind::relations && !registration.name) { // A component may be of this type too.
        components_.back().stable_name = components_.back().stored_name = "links of " + name;
    }
    check_options(name, registration.options);
    if (registration.is_identity) {
        identity_ = bucket.id;
    }
    std::size_t at = hash_address(&type) & index_.mask;
    while (by_address_[at].type != nullptr && by_address_[at].type != &type) {
        at = (at + 1) & index_.mask;
    }
    by_address_[at] = bucket;
    by_name_.emplace(type.info->name(), bucket);
}

const Registry::Entry* Registry::find_by_name(const ComponentType& type) const {
    for (auto [at, end] = by_name_.equal_range(type.info->name()); at != end; ++at) {
        if (same_type(*at->second.type, type)) {
            return &at->second;
        }
    }
    return nullptr;
}

std::string Registry::why_unknown(std::string_view name) const {
    NearestWord nearest(name);
    for (const Component& component : components_) {
        nearest.offer(component.stored_name);
    }
    return std::string("this world has no ") + noun() + " called " + in_quotes(name) +
           nearest.hint();
}

std::string Registry::why_unknown(const ComponentType& type) const {
    const std::string name = type_name(type);
    if (type.run_time != nullptr) {
        return std::string("this world has no ") + noun() + ' ' + name + ' ' +
               type.run_time->members;
    }
    if (name == "weft::World") {
        return "a closure that runs for each entity cannot take the World; take a Stage to change "
               "entities, a View to reach others, or a Res; or use a job, which can take it";
    }
    if (name == "weft::dynamic::Value") {
        return "a dynamic::Value is no component itself; give it to a call of weft::dynamic, such "
               "as attach, spawn, or set for a Prefab";
    }
    const std::string problem = name + " is not registered in this world";
    const std::string call = std::string(".") + builder_call() + "<" + name + ">() to its Builder";
    const auto other = std::ranges::find_if(
        of_other_kinds_, [&](const auto& entry) { return same_type(*entry.first, type); });
    if (other == of_other_kinds_.end()) {
        return problem + "; add " + call;
    }
    const KindWords& words = kind_words[index(other->second)];
    return problem + " as a " + noun() + ", but as a " + words.noun + "; take it as " +
           words.before_type + name + words.after_type + ", or add " + call;
}

ComponentId Registry::id_by_name(const ComponentType& type) const {
    const Entry* bucket = find_by_name(type);
    if (bucket == nullptr) {
        throw Error("weft: " + why_unknown(type));
    }
    if (bucket->type->size != type.size || bucket->type->alignment != type.alignment) {
        throw Error("weft: " + type_name(type) + " has another size or alignment here than where " +
                    "it was registered; rebuild both from one definition");
    }
    return bucket->id;
}

ComponentMask Registry::mask_of(ComponentTypes types) const {
    ComponentMask mask;
    for (const ComponentType* type : types) {
        mask.add(id_of(*type));
    }
    return mask;
}

std::size_t Registry::bytes() const {
    std::size_t total =
        sizeof(Registry) + capacity_bytes(components_) + capacity_bytes(by_address_) +
        2 * by_name_.size() * (sizeof(decltype(by_name_)::value_type) + tree_node_bytes);
    for (const Component& component : components_) {
        total += component.name.size() + component.value_mask.size();
    }
    return total;
}

std::string Registry::names(const ComponentMask& mask) const {
    std::string list;
    mask.for_each([&](ComponentId id) { list += (list.empty() ? "" : ", ") + (*this)[id].name; });
    return list.empty() ? "no components" : list;
}

} // namespace weft::detail
