#include "inspector/views.hpp"

#include <weft/hierarchy.hpp>
#include <weft/json.hpp>

namespace weft::inspection {

namespace {

constexpr std::uint64_t most_listed = 200;
constexpr std::size_t longest_summary = 120;
constexpr std::size_t longest_field = 4000;
/// Beyond this, a value is not taken apart into fields.
constexpr std::size_t longest_value = std::size_t{1} << 20;

/// A value's JSON, or else why that cannot be had.
struct Reading {
    Reading(const Visit& visit, const KnownType& type, const std::function<dynamic::Value()>& get)
        : problem(type.obstacle()) {
        if (visit.is_past && !type.type.is_stored()) {
            problem = "history does not keep it, since it is transient or local";
        }
        try {
            text = problem.empty() ? json::text_of(get()) : "";
        } catch (const Error& error) {
            problem = cause_of(error);
        }
    }

    /// Null if there is a problem.
    [[nodiscard]] Json summary() const {
        return problem.empty() ? Json(shortened(text, longest_summary)) : Json();
    }

    std::string problem;
    std::string text;
};

Reading read_component(const Visit& visit, const KnownType& type, Entity entity) {
    return {visit, type, [&] { return dynamic::get(visit.world, entity, type.type); }};
}

/// Each field comes as text, since a page's numbers cannot hold every integer.
Json in_full(const KnownType& type, const Reading& reading) {
    Json shown{{"label", type.label}, {"problem", reading.problem}, {"fields", Json::array()}};
    if (reading.text.size() > longest_value) {
        shown["problem"] =
            "it is too large to show, at " + std::to_string(reading.text.size()) + " bytes of JSON";
    } else if (reading.problem.empty()) {
        Json value = Json::parse(reading.text);
        for (const Field& field : type.fields) {
            const std::string text = to_text(value.at(Json::json_pointer(field.pointer)));
            shown["fields"].push_back({{"member", type.label + field.path},
                                       {"text", shortened(text, longest_field)},
                                       {"is_cut", text.size() > longest_field}});
        }
        shown["value"] = std::move(value);
    }
    return shown;
}

void add_links(const Visit& visit, const KnownType& relation, Entity entity, bool is_outgoing,
               Json& lists) {
    Json list{{"label", relation.label},
              {"direction", relation.type.options().symmetric ? "with"
                            : is_outgoing                     ? "to"
                                                              : "from"},
              {"problem", ""},
              {"total", 0},
              {"links", Json::array()}};
    try {
        const std::vector<dynamic::Link> links =
            (is_outgoing ? dynamic::links_from : dynamic::links_to)(visit.world, entity,
                                                                    relation.type);
        if (links.empty()) {
            return;
        }
        list["total"] = links.size();
        for (const dynamic::Link& link :
             std::span(links).first(std::min<std::size_t>(links.size(), most_listed))) {
            const Reading value(visit, relation, [&] { return link.value; });
            list["links"].push_back({{"id", json::name_of(link.other)}, {"text", value.summary()}});
        }
    } catch (const Error& error) {
        list["problem"] = cause_of(error);
    }
    lists.push_back(std::move(list));
}

} // namespace

std::string shortened(std::string text, std::size_t longest) {
    if (text.size() > longest) {
        text.resize(longest);
        text += "...";
    }
    return text;
}

std::string to_text(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Entity handle_in(const Request& request) {
    const Entity handle = json::handle_named(request.text("id"));
    if (!handle) {
        throw Error("'id' takes a handle such as 7v1, not '" + request.text("id") + "'");
    }
    return handle;
}

Place::Place(const Catalogue& catalogue, const Request& request)
    : entity(request.text("id").empty() ? Entity{} : handle_in(request)),
      path(catalogue.path(request.text("member"),
                          entity ? dynamic::Role::component : dynamic::Role::resource)) {
    if (const std::string obstacle = path.type->obstacle(); !obstacle.empty()) {
        throw Error(path.type->label + " has no value here: " + obstacle);
    }
}

std::optional<dynamic::Value> Place::read(const World& world) const {
    const dynamic::Type& type = path.type->type;
    if (!entity) {
        return dynamic::resource(world, type);
    }
    if (!dynamic::has(world, entity, type)) {
        return std::nullopt;
    }
    return dynamic::get(world, entity, type);
}

Errand list_entities(const Catalogue& catalogue, const Request& request) {
    const std::uint64_t offset = request.number("offset").value_or(0);
    const std::uint64_t limit = request.number("limit").value_or(50);
    if (limit > most_listed) {
        throw Error("'limit' is at most " + std::to_string(most_listed));
    }
    return [&catalogue, offset, limit,
            filter = Filter(catalogue, request.text("filter"))](const Visit& visit) {
        if (visit.is_past) {
            filter.require_stored({});
        }
        std::size_t total = 0;
        std::vector<Entity> page;
        filter.scan(visit.world, {}, [&](const dynamic::Run& run, auto rows) {
            for (std::size_t i = offset - std::min<std::uint64_t>(offset, total);
                 i < rows.size() && page.size() < limit; ++i) {
                page.push_back(run.entities()[rows[i]]);
            }
            total += rows.size();
        });
        Json entities = Json::array();
        for (const Entity entity : page) {
            Json components = Json::array();
            for (const dynamic::Type& type : dynamic::types_of(visit.world, entity)) {
                const KnownType& known = catalogue[type];
                components.push_back({{"label", known.label},
                                      {"text", read_component(visit, known, entity).summary()}});
            }
            entities.push_back(
                {{"id", json::name_of(entity)}, {"components", std::move(components)}});
        }
        return Json{{"total", total}, {"entities", std::move(entities)}};
    };
}

Errand show_entity(const Catalogue& catalogue, const Request& request) {
    return [&catalogue, entity = handle_in(request)](const Visit& visit) {
        if (!visit.world.alive(entity)) {
            throw Refusal(Status::not_found, json::name_of(entity) + " is not alive");
        }
        Json components = Json::array();
        for (const dynamic::Type& type : dynamic::types_of(visit.world, entity)) {
            components.push_back(
                in_full(catalogue[type], read_component(visit, catalogue[type], entity)));
        }
        Json links = Json::array();
        for (const KnownType& relation : catalogue.all(dynamic::Role::relation)) {
            add_links(visit, relation, entity, true, links);
            if (!relation.type.options().symmetric) {
                add_links(visit, relation, entity, false, links);
            }
        }
        const Hierarchy hierarchy(visit.world);
        const Entity parent = hierarchy.parent(entity);
        const std::vector<Entity> children = hierarchy.children(entity);
        Json listed = Json::array();
        for (std::size_t i = 0; i < children.size() && i < most_listed; ++i) {
            listed.push_back(json::name_of(children[i]));
        }
        return Json{{"id", json::name_of(entity)},
                    {"components", std::move(components)},
                    {"parent", parent ? Json(json::name_of(parent)) : Json()},
                    {"children", std::move(listed)},
                    {"child_count", children.size()},
                    {"relations", std::move(links)}};
    };
}

Errand show_resource(const Catalogue& catalogue, const Request& request) {
    return [type = catalogue.path(request.text("name"), dynamic::Role::resource).type](
               const Visit& visit) {
        return in_full(*type,
                       {visit, *type, [&] { return dynamic::resource(visit.world, type->type); }});
    };
}

Errand list_tables(const Catalogue& catalogue, const Request& /*request*/) {
    return [&catalogue](const Visit& visit) {
        std::vector<dynamic::TableStats> all = dynamic::tables(visit.world);
        std::ranges::stable_sort(all, std::greater(), &dynamic::TableStats::bytes);
        Json largest = Json::array();
        for (std::size_t i = 0; i < all.size() && i < most_listed; ++i) {
            Json labels = Json::array();
            for (const dynamic::Type& type : all[i].types) {
                labels.push_back(catalogue[type].label);
            }
            largest.push_back({{"components", std::move(labels)},
                               {"entities", all[i].entities},
                               {"bytes", all[i].bytes}});
        }
        const Stats stats = visit.world.stats();
        return Json{{"entities", stats.entities},
                    {"bytes", stats.bytes},
                    {"total", all.size()},
                    {"tables", std::move(largest)}};
    };
}

} // namespace weft::inspection
