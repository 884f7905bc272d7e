// A JSON Schema that accepts what the reader of scenes does, as far as a schema can say it. It
// cannot know which names there are, or that a key of a map is there twice.

#include "types/numbers.hpp"
#include "world/core.hpp"

#include <weft/json.hpp>

#include <nlohmann/json.hpp>

#include <limits>

namespace weft::detail {

namespace {

using Schema = nlohmann::ordered_json;

Schema of_type(const char* type) {
    return {{"type", type}};
}

Schema any_of(std::initializer_list<Schema> choices) {
    return {{"anyOf", Schema(Schema::array_t(choices))}};
}

Schema or_null(const Schema& schema) {
    return any_of({schema, of_type("null")});
}

Schema array_of(const Schema& item) {
    return {{"type", "array"}, {"items", item}};
}

Schema array_of(const Schema& item, std::size_t length) {
    return {{"type", "array"}, {"items", item}, {"minItems", length}, {"maxItems", length}};
}

Schema object_of(const Schema& properties) {
    return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

Schema reference(const std::string& definition) {
    return {{"$ref", "#/definitions/" + definition}};
}

Schema integer_schema(Kind kind) {
    const bool is_signed = kind >= Kind::i8 && kind <= Kind::i64;
    const std::uint64_t most =
        kind == Kind::boolean
            ? 1
            : ~std::uint64_t{0} >> (64 - 8 * bytes_in(kind) + (is_signed ? 1 : 0));
    return {{"type", "integer"},
            {"minimum", is_signed ? -static_cast<std::int64_t>(most) - 1 : 0},
            {"maximum", most}};
}

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a type, and each record comes once.

class SchemaWriter {
public:
    Schema scene(const Registry& registry) {
        const Schema name{{"type", "string"}, {"minLength", 1}};
        Schema components = Schema::object();
        for (const Component& type : registry.all()) {
            components[type.stored_name] = or_null(value(type));
        }
        Schema links = Schema::object();
        for (const Component& relation : registry.relations().all()) {
            Schema link = object_of({{"to", name}, {"value", value(relation)}});
            link["required"] = Schema::array({"to"});
            Schema list = array_of(link);
            if (relation.options.exclusive) {
                list["maxItems"] = 1;
            }
            links[relation.stored_name] = or_null(list);
        }
        definitions_["components"] = object_of(components);
        definitions_["links"] = object_of(links);

        const auto node_with = [&](Schema keys) {
            keys["components"] = reference("components");
            keys["children"] = array_of(reference("child"));
            keys["links"] = reference("links");
            return object_of(keys);
        };
        definitions_["child"] =
            node_with({{"name", name}, {"new", of_type("boolean")}, {"prefab", name}});
        Schema whole = object_of(
            {{"$schema", of_type("string")},
             {"prefabs",
              {{"type", "object"}, {"additionalProperties", node_with({{"extends", name}})}}},
             {"entities",
              array_of(node_with({{"name", name}, {"prefab", name}, {"parent", or_null(name)}}))}});
        whole["$schema"] = "http://json-schema.org/draft-07/schema#";
        whole["definitions"] = definitions_;
        return whole;
    }

private:
    Schema value(const Component& type) {
        Schema nothing = object_of(Schema::object());
        if (type.layout == nullptr || type.copying == Component::Copying::none) {
            return nothing;
        }
        return type.layout->kind == Kind::record ? part(*type.layout)
                                                 : any_of({part(*type.layout), nothing});
    }

    Schema part(const Layout& layout) {
        switch (layout.kind) {
        case Kind::opaque: return false;
        case Kind::boolean: return of_type("boolean");
        case Kind::character:
            return any_of({integer_schema(layout.kind),
                           {{"type", "string"}, {"minLength", 1}, {"maxLength", 1}}});
        case Kind::f32:
        case Kind::f64:
            return any_of({of_type("number"), {{"enum", Schema::array({"nan", "inf", "-inf"})}}});
        case Kind::entity: return or_null(of_type("string"));
        case Kind::foreign_entity: return integer_schema(Kind::u64);
        case Kind::enumeration: return enumeration(layout);
        case Kind::record: return record(layout);
        case Kind::array: {
            const Schema elements = array_of(part(layout.element()), layout.length);
            return layout.element().kind == Kind::character
                       ? any_of({{{"type", "string"}, {"maxLength", layout.length - 1}}, elements})
                       : elements;
        }
        default: return layout.is_container() ? container(layout) : integer_schema(layout.kind);
        }
    }

    static Schema enumeration(const Layout& layout) {
        Schema names = Schema::array();
        for (const Layout::Enumerator& enumerator : layout.enumerators) {
            names.push_back(enumerator.name);
        }
        const Schema number = integer_schema(plain_kind(layout));
        return names.empty() ? number : any_of({{{"enum", names}}, number});
    }

    Schema record(const Layout& layout) {
        const auto [entry, is_new] = records_.try_emplace(&layout, records_.size());
        const std::string definition = "record" + std::to_string(entry->second);
        if (is_new) {
            Schema members = Schema::object();
            for (const Layout::Part& member : layout.parts) {
                members[member.name] = or_null(part(*member.layout));
                members[member.name]["description"] = name_of(member.layout->kind);
            }
            definitions_[definition] = object_of(members);
        }
        return reference(definition);
    }

    Schema container(const Layout& layout) {
        if (layout.kind == Kind::variant) {
            Schema alternatives = Schema::object();
            for (const Layout::Part& alternative : layout.parts) {
                alternatives[alternative.name] = part(*alternative.layout);
            }
            Schema one = object_of(alternatives);
            one["minProperties"] = one["maxProperties"] = 1;
            return one;
        }
        const Kind kind = layout.element().kind;
        const Schema element = part(layout.element());
        if (layout.kind == Kind::optional) {
            return or_null(kind == Kind::optional ? array_of(element, 1)
                           : kind == Kind::entity ? any_of({element, array_of(element, 1)})
                                                  : element);
        }
        if (!layout.is_map()) {
            return layout.kind == Kind::text ? any_of({of_type("string"), array_of(element)})
                                             : array_of(element);
        }
        const Schema mapped = part(*layout.parts[1].layout);
        const Schema pairs = array_of(array_of(Schema::array({element, mapped}), 2));
        return kind == Kind::text
                   ? any_of(
                         {{{"type", "object"}, {"additionalProperties", or_null(mapped)}}, pairs})
                   : pairs;
    }

    Schema definitions_ = Schema::object();
    std::map<const Layout*, std::size_t> records_;
};

// NOLINTEND(misc-no-recursion)

} // namespace

} // namespace weft::detail

std::string weft::json::schema_of(const World& world) {
    const detail::Schema schema = detail::SchemaWriter().scene(*detail::Core::of(world).registry);
    return schema.dump(2, ' ', false, detail::Schema::error_handler_t::replace) + '\n';
}
