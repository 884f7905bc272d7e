#include "types/run_time_type.hpp"

#include "support/nearest_word.hpp"
#include "types/numbers.hpp"

#include <weft/error.hpp>

#include <set>

namespace weft::detail {

namespace {

[[noreturn]] void refuse_member(const std::string& path, const std::string& why) {
    throw Error("weft: cannot make a type with " + in_quotes(path) + ": " + why);
}

// NOLINTNEXTLINE(misc-no-recursion): it follows the nesting of the type.
std::string spelling_of(const Layout& layout) {
    if (layout.kind == Kind::array) {
        return spelling_of(layout.element()) + '[' + std::to_string(layout.length) + ']';
    }
    std::string list;
    for (const auto& [name, value] : layout.enumerators) {
        list += (list.empty() ? "" : ", ") + name + " = " + std::to_string(value);
    }
    if (layout.kind != Kind::record) {
        return name_of(plain_kind(layout)) + (list.empty() ? "" : " {" + list + '}');
    }
    for (const Layout::Part& member : layout.parts) {
        list += (list.empty() ? "" : ", ") + member.name + ": " + spelling_of(*member.layout);
    }
    return '{' + list + '}';
}

} // namespace

RunTimeType::RunTimeType(std::string name, bool is_tag,
                         FunctionRef<const Layout&(RunTimeType&)> lay_out,
                         std::shared_ptr<const void> kept)
    : kept_(std::move(kept)), name_(std::move(name)), whole_(&lay_out(*this)) {
    complete(graph_);
    members_ = spelling_of(*whole_);
    names_ = {name_.c_str(), members_.c_str()};
    type_ = {&typeid(RunTimeType),
             is_tag ? 0 : whole_->size,
             whole_->facts->alignment,
             nullptr,
             nullptr,
             is_tag ? &tag_ : nullptr,
             &names_};
}

Registration RunTimeType::registration(const std::string& name,
                                       const std::vector<dynamic::Member>& members) {
    return registration(std::make_shared<const RunTimeType>(
        name, members.empty(),
        [&](RunTimeType& type) -> const Layout& { return type.add_record(members, name); }));
}

Registration RunTimeType::registration(const std::shared_ptr<const RunTimeType>& type) {
    const Codec codec{type->type_.size == 0 ? StorageMode::tag : StorageMode::unstated, true};
    return {&type->type_, type->name_, codec, {}, false, type};
}

Layout& RunTimeType::add(Kind kind, std::size_t size, std::size_t alignment,
                         const std::string& path) {
    if (size > dynamic::max_value_bytes) {
        refuse_member(path, "a value may take at most " + std::to_string(dynamic::max_value_bytes) +
                                " bytes");
    }
    Layout& layout = graph_.emplace_back();
    layout.kind = kind;
    layout.size = size;
    layout.facts =
        &facts_.emplace_back(Outline::Facts{&typeid(RunTimeType), size, alignment, kind});
    return layout;
}

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of the type.

const Layout& RunTimeType::add_record(const std::vector<dynamic::Member>& members,
                                      const std::string& path) {
    std::vector<Layout::Part> parts;
    std::set<std::string_view> names;
    std::size_t end = 0;
    std::size_t alignment = 1;
    for (const dynamic::Member& member : members) {
        const std::string own_path = path + '.' + member.name;
        if (member.name.empty() || member.name.find_first_of(".[") != std::string::npos ||
            !is_utf8(member.name) || !names.insert(member.name).second) {
            refuse_member(own_path,
                          "that name is empty, holds a dot or a bracket, is not UTF-8, or "
                          "is there twice");
        }
        const Layout& part = add_member(member, own_path);
        parts.push_back({member.name, round_up(end, part.facts->alignment), &part});
        end = parts.back().offset + part.size;
        alignment = std::max(alignment, part.facts->alignment);
    }
    Layout& record =
        add(Kind::record, round_up(std::max<std::size_t>(end, 1), alignment), alignment, path);
    record.parts = std::move(parts);
    return record;
}

const Layout& RunTimeType::add_member(const dynamic::Member& member, const std::string& path) {
    const Layout& element = add_element(member, path);
    if (member.length == 0) {
        return element;
    }
    const std::size_t length = std::min(member.length, dynamic::max_value_bytes + 1);
    Layout& array = add(Kind::array, length * element.size, element.facts->alignment, path);
    array.length = length;
    array.parts = {{"", 0, &element}};
    return array;
}

const Layout& RunTimeType::add_element(const dynamic::Member& member, const std::string& path) {
    if (member.kind == Kind::record) {
        return add_record(member.members, path);
    }
    if (member.kind == Kind::array && member.members.size() == 1) {
        return add_member(member.members[0], path);
    }
    if (member.kind == Kind::entity || member.kind == Kind::foreign_entity) {
        return add(member.kind, sizeof(Entity), alignof(Entity), path);
    }
    if (!holds_number(member.kind)) {
        refuse_member(path, "a member must be a number, a handle or a record; for a fixed array, "
                            "give it a length");
    }
    const Layout& number = add(member.kind, bytes_in(member.kind), bytes_in(member.kind), path);
    if (member.enumerators.empty()) {
        return number;
    }
    Layout& enumeration = add(Kind::enumeration, number.size, number.size, path);
    enumeration.parts = {{"", 0, &number}};
    std::set<std::string_view> names;
    for (const auto& [name, value] : member.enumerators) {
        std::array<std::byte, sizeof(double)> stored{};
        const bool ascends =
            enumeration.enumerators.empty() || enumeration.enumerators.back().value < value;
        if (member.kind >= Kind::f32 || name.empty() || !names.insert(name).second || !ascends ||
            value >= most_enumerators ||
            !store_number(member.kind, stored.data(), std::uint64_t{value})) {
            refuse_member(path, "enumerators need an integer, names of their own, and values that "
                                "ascend, fit it and are below " +
                                    std::to_string(most_enumerators));
        }
        enumeration.enumerators.push_back({name, static_cast<std::uint16_t>(value)});
    }
    return enumeration;
}

// NOLINTEND(misc-no-recursion)

} // namespace weft::detail
