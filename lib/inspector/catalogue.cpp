#include "inspector/catalogue.hpp"

#include <regex>

namespace weft::inspection {

namespace {

constexpr std::size_t longest_split_array = 16;
constexpr std::size_t most_split_fields = 256;

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a type.

void list_fields(const dynamic::Member& member, Field at, bool is_in_array,
                 std::vector<Field>& all);

void list_element(const dynamic::Member& member, Field at, bool is_in_array,
                  std::vector<Field>& all) {
    if (member.kind == Kind::record || member.kind == Kind::array) {
        for (const dynamic::Member& inner : member.members) {
            list_fields(inner, at, is_in_array, all);
        }
        return;
    }
    at.kind = member.kind;
    at.enumerators = member.enumerators;
    all.push_back(std::move(at));
}

void list_fields(const dynamic::Member& member, Field at, bool is_in_array,
                 std::vector<Field>& all) {
    if (!member.name.empty()) {
        at.path += '.' + member.name;
        at.pointer += (Json::json_pointer() / member.name).to_string();
        if (!is_in_array) {
            at.keys.push_back(member.name);
        }
    }
    if (member.length == 0) {
        return list_element(member, std::move(at), is_in_array, all);
    }
    if (member.length > longest_split_array || member.kind == Kind::character ||
        all.size() >= most_split_fields) {
        at.kind = member.kind;
        at.is_array = true;
        return all.push_back(std::move(at));
    }
    for (std::size_t i = 0; i < member.length; ++i) {
        Field element = at;
        element.path += '[' + std::to_string(i) + ']';
        element.pointer += '/' + std::to_string(i);
        list_element(member, std::move(element), true, all);
    }
}

// NOLINTEND(misc-no-recursion)

std::string without_namespaces(const std::string& name) {
    static const std::regex scope(R"((\(anonymous namespace\)|\w+)::)");
    return name.size() < 1000 ? std::regex_replace(name, scope, "") : name;
}

/// Whether a text starts with a name, and no more of a word follows.
bool starts_with_name(std::string_view text, std::string_view name, std::string_view followers) {
    return text.starts_with(name) &&
           (text.size() == name.size() || followers.find(text[name.size()]) != std::string::npos);
}

template <class Items, class Name>
std::string choice_of(const Items& items, Name name) {
    std::string list;
    for (const auto& item : items) {
        if (list.size() > 200) {
            return list + " and more";
        }
        list += (list.empty() ? "; there is " : ", ") + name(item);
    }
    return list;
}

const char* page_kind(const Field& field) {
    if (field.is_array) {
        return field.kind == Kind::character ? "text" : "other";
    }
    switch (field.kind) {
    case Kind::boolean: return "boolean";
    case Kind::entity: return "handle";
    case Kind::text: return "text";
    default: return field.is_comparable() ? "number" : "other";
    }
}

} // namespace

std::string KnownType::obstacle() const {
    if (std::ranges::count(fields, Kind::opaque, &Field::kind) > 0) {
        return type.is_stored() ? "Weft cannot see inside it; list its members with weft::describe"
                                : "it is not stored, and Weft cannot see inside it";
    }
    return type.is_copyable() ? "" : "Weft cannot copy it";
}

Catalogue::Catalogue(const World& world) {
    for (const dynamic::Role role :
         {dynamic::Role::component, dynamic::Role::resource, dynamic::Role::relation}) {
        std::deque<KnownType>& known = types_[static_cast<std::size_t>(role)];
        std::map<std::string, int> uses;
        for (const dynamic::Type& type : dynamic::Type::all(world, role)) {
            known.push_back({type, without_namespaces(type.name()), {}});
            ++uses[known.back().label];
            for (const dynamic::Member& member : type.members()) {
                list_fields(member, {}, false, known.back().fields);
            }
        }
        for (KnownType& type : known) {
            if (uses[type.label] > 1) {
                type.label = type.type.name();
            }
        }
    }
}

Path Catalogue::take_path(std::string_view& text, dynamic::Role role) const {
    constexpr std::string_view after_path = " ,<>=!";
    const std::string word(text.substr(0, text.find_first_of(after_path)));
    Path found;
    std::size_t length = 0;
    for (const KnownType& type : all(role)) {
        for (const std::string* name : {&type.label, &type.type.name()}) {
            if (name->size() > length && starts_with_name(text, *name, " ,<>=!.[")) {
                found.type = &type;
                length = name->size();
            }
        }
    }
    if (found.type == nullptr) {
        throw Error("no type is called '" + word.substr(0, word.find('.')) + "'" +
                    choice_of(all(role), [](const KnownType& type) { return type.label; }));
    }
    text.remove_prefix(length);
    for (const Field& field : found.type->fields) {
        if (starts_with_name(text, field.path, after_path)) {
            found.field = &field;
            text.remove_prefix(field.path.size());
            return found;
        }
    }
    if (!starts_with_name(text, "", after_path)) {
        throw Error("'" + word + "' is no member" +
                    choice_of(found.type->fields,
                              [&](const Field& field) { return found.type->label + field.path; }));
    }
    return found;
}

Path Catalogue::path(std::string_view text, dynamic::Role role) const {
    const Path found = take_path(text, role);
    if (!text.empty()) {
        throw Error("'" + std::string(text) + "' cannot follow " + found.label());
    }
    return found;
}

Json Catalogue::to_json() const {
    Json result;
    for (std::size_t role = 0; const char* key : {"components", "resources", "relations"}) {
        Json& list = result[key] = Json::array();
        for (const KnownType& type : types_[role++]) {
            Json fields = Json::array();
            for (const Field& field : type.fields) {
                Json names = Json::array();
                for (const dynamic::Enumerator& enumerator : field.enumerators) {
                    names.push_back({{"name", enumerator.name}, {"value", enumerator.value}});
                }
                fields.push_back({{"member", type.label + field.path},
                                  {"kind", page_kind(field)},
                                  {"enumerators", std::move(names)}});
            }
            list.push_back({{"name", type.type.name()},
                            {"label", type.label},
                            {"bytes", type.type.size()},
                            {"problem", type.obstacle()},
                            {"fields", std::move(fields)}});
        }
    }
    return result;
}

} // namespace weft::inspection
