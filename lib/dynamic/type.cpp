// Types by name: making them, finding them, and listing their members.

#include "dynamic/by_name.hpp"
#include "support/nearest_word.hpp"
#include "types/numbers.hpp"
#include "types/run_time_type.hpp"
#include "world/core.hpp"

#include <weft/ghost.hpp>

#include <charconv>

namespace weft {

namespace {

const detail::Registry& registry_for(const detail::Core& core, dynamic::Role role) {
    switch (role) {
    case dynamic::Role::resource: return *core.resources.types();
    case dynamic::Role::relation: return core.registry->relations();
    default: return *core.registry;
    }
}

const char* noun_for(dynamic::Role role) {
    constexpr std::array nouns{"component", "resource", "relation"};
    return nouns[detail::index(role)];
}

const detail::Registration& find_registration(const std::vector<detail::Registration>& all,
                                              std::string_view name, const char* noun) {
    detail::NearestWord nearest(name);
    for (const detail::Registration& registration : all) {
        if (registration.name == name) {
            return registration;
        }
        nearest.offer(registration.name.value_or(""));
    }
    throw Error(std::string("weft: this Builder has no ") + noun + " called " +
                detail::in_quotes(name) + " yet" + nearest.hint());
}

// NOLINTNEXTLINE(misc-no-recursion): it follows the nesting of the type, up to its containers.
dynamic::Member describe_part(const detail::Layout::Part& part) {
    const detail::Layout& element =
        part.layout->kind == Kind::array ? part.layout->element() : *part.layout;
    dynamic::Member member{.name = part.name,
                           .kind = detail::plain_kind(element),
                           .length = part.layout->length,
                           .offset = part.offset,
                           .size = element.size};
    if (element.kind == Kind::array) {
        member.members.push_back(describe_part({"", 0, &element}));
    } else if (element.kind == Kind::record) {
        for (const detail::Layout::Part& inner : element.parts) {
            member.members.push_back(describe_part(inner));
        }
    }
    for (const auto& [name, value] : element.enumerators) {
        member.enumerators.push_back({name, value});
    }
    return member;
}

} // namespace

Builder& Builder::with_dynamic(const std::string& name,
                               const std::vector<dynamic::Member>& members) {
    return add(detail::RunTimeType::registration(name, members));
}

Builder& Builder::dynamic_relation(const std::string& name,
                                   const std::vector<dynamic::Member>& members,
                                   RelationOptions options) {
    detail::Registration registration = detail::RunTimeType::registration(name, members);
    registration.options = options;
    return add_relation(std::move(registration));
}

Builder& Builder::toggled(std::string_view name) {
    const detail::Registration& found =
        find_registration(description_.components, name, "component");
    const bool is_ghost = detail::same_type(*found.type, detail::component_type<Ghost>);
    description_.toggled.push_back({found, !found.is_identity && !is_ghost});
    return *this;
}

Builder& Builder::track(std::string_view name) {
    description_.tracked.push_back(
        find_registration(description_.components, name, "component").type);
    return *this;
}

Builder& Builder::track_links(std::string_view name) {
    description_.tracked_links.push_back(
        find_registration(description_.relations, name, "relation").type);
    return *this;
}

namespace detail {

dynamic::Type ByName::make_type(const Core& core, dynamic::Role role, const Component& type) {
    return {{role == dynamic::Role::resource ? core.resources.types() : core.registry, &type},
            role};
}

const ComponentType& ByName::description(const dynamic::Type& type, dynamic::Role role) {
    if (type.role() != role) {
        throw Error("weft: " + type.name() + " is a " + noun_for(type.role()) +
                    ", and this call takes a " + noun_for(role));
    }
    return *type_of(type).description;
}

std::string nearest_part(const Layout& layout, std::string_view name) {
    NearestWord nearest(name);
    for (const Layout::Part& part : layout.parts) {
        nearest.offer(part.name);
    }
    return nearest.hint();
}

PlacedPart find_member(const Component& type, std::string_view path) {
    const auto refusal = [&](const std::string& hint) {
        return Error("weft: " + type.stored_name + " has no member " + in_quotes(path) + hint);
    };
    if (type.layout == nullptr) {
        throw refusal("");
    }
    PlacedPart at{type.layout.get(), 0};
    for (std::string_view rest = path; !rest.empty();) {
        if (rest[0] == '[' && at.layout->kind == Kind::array) {
            std::size_t number = 0;
            const auto [end, error] =
                std::from_chars(rest.data() + 1, rest.data() + rest.size(), number);
            rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
            if (error != std::errc() || !rest.starts_with(']') || number >= at.layout->length) {
                throw refusal("; that array's length is " + std::to_string(at.layout->length));
            }
            rest.remove_prefix(1);
            at = {&at.layout->element(), at.offset + number * at.layout->element().size};
            continue;
        }
        rest.remove_prefix(rest[0] == '.' && rest.size() < path.size() ? 1 : 0);
        const std::string_view name = rest.substr(0, rest.find_first_of(".["));
        const Layout::Part* const member =
            at.layout->kind == Kind::record ? at.layout->find(name) : nullptr;
        if (member == nullptr) {
            throw refusal(at.layout->kind == Kind::record ? nearest_part(*at.layout, name) : "");
        }
        rest.remove_prefix(name.size());
        at = {member->layout, at.offset + member->offset};
    }
    return at;
}

} // namespace detail

namespace dynamic {

using detail::ByName;
using detail::Component;
using detail::Core;

Type::Type(const World& world, std::string_view name, Role role) : role_(role) {
    std::optional<Type> found = find(world, name, role);
    if (!found) {
        throw Error("weft: " + registry_for(Core::of(world), role).why_unknown(name));
    }
    type_ = std::move(found->type_);
}

std::optional<Type> Type::find(const World& world, std::string_view name, Role role) {
    const Core& core = Core::of(world);
    const Component* const type = registry_for(core, role).find(name);
    return type != nullptr ? std::optional(ByName::make_type(core, role, *type)) : std::nullopt;
}

std::vector<Type> Type::all(const World& world, Role role) {
    const Core& core = Core::of(world);
    std::vector<Type> types;
    for (const Component& type : registry_for(core, role).all()) {
        types.push_back(ByName::make_type(core, role, type));
    }
    return types;
}

const std::string& Type::name() const {
    return type_->stored_name;
}

std::size_t Type::id() const {
    return detail::index(type_->id);
}

std::size_t Type::size() const {
    return type_->size;
}

bool Type::is_toggled() const {
    return type_->is_toggled;
}

bool Type::is_tracked() const {
    return type_->is_tracked;
}

bool Type::is_stored() const {
    return type_->is_stored();
}

bool Type::is_trivial() const {
    return type_->copying == Component::Copying::bytes;
}

bool Type::is_copyable() const {
    return type_->copying != Component::Copying::none;
}

RelationOptions Type::options() const {
    return type_->options;
}

std::vector<Member> Type::members() const {
    if (type_->layout == nullptr) {
        return {};
    }
    std::vector<Member> whole;
    whole.push_back(describe_part({"", 0, type_->layout.get()}));
    return std::move(type_->layout->kind == Kind::record ? whole[0].members : whole);
}

std::size_t Type::offset_of(std::string_view path, Kind kind) const {
    const auto [layout, offset] = detail::find_member(*type_, path);
    if (const Kind own = detail::plain_kind(*layout); own != kind) {
        throw Error("weft: the member " + detail::in_quotes(path) + " of " + name() + " is " +
                    detail::name_of(own) + ", not " + detail::name_of(kind));
    }
    return offset;
}

bool operator==(const Type& a, const Type& b) {
    return a.role_ == b.role_ && (a.type_ == b.type_ || detail::same_type(*a.type_, *b.type_));
}

Key key_for(const World& world, const std::vector<Type>& types) {
    const Core& core = Core::of(world);
    detail::ComponentMask mask;
    for (const Type& type : types) {
        mask.add(core.registry->id_of(ByName::description(type, Role::component)));
    }
    return core.key_for(mask);
}

std::vector<Type> types_in(const World& world, const Key& key) {
    const Core& core = Core::of(world);
    std::vector<Type> types;
    core.own_mask(key, "types_in").for_each([&](detail::ComponentId id) {
        types.push_back(ByName::make_type(core, Role::component, (*core.registry)[id]));
    });
    return types;
}

} // namespace dynamic

} // namespace weft
