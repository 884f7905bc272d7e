// An edit of one member. It changes a copy, so one that is refused has changed nothing.

#include "inspector/views.hpp"

#include <weft/json.hpp>

namespace weft::inspection {

namespace {

Json parse_value(const std::string& text) {
    const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
        if (static_cast<std::size_t>(depth) > json::max_depth) {
            throw Error("that value lies more than " + std::to_string(json::max_depth) + " deep");
        }
        return true;
    };
    Json value = Json::parse(text, limit_depth, false);
    if (value.is_discarded()) {
        throw Error("'" + shortened(text, 40) + "' is no number, and no other value of JSON");
    }
    return value;
}

/// The merge patch that gives one field a new value. It has to repeat all of any array that the
/// field lies in, and to name the keys that a map is to lose.
Json patch_for(const Field& field, Json whole, Json value) {
    Json& old = whole.at(Json::json_pointer(field.pointer));
    if ((field.kind == Kind::map || field.kind == Kind::hashed_map) && old.is_object() &&
        value.is_object() && field.path.find('[') == std::string::npos) {
        for (const auto& entry : old.items()) {
            value.emplace(entry.key(), nullptr);
        }
    }
    old.swap(value);

    Json patch;
    Json* to = &patch;
    Json* from = &whole;
    for (const std::string& key : field.keys) {
        to = &(*to)[key];
        from = &from->at(key);
    }
    to->swap(*from);
    return patch;
}

/// The place in the patch means nothing to someone who has typed one value.
std::string without_place(const std::string& cause) {
    const std::size_t end = cause.starts_with("the patch") ? cause.find(": ") : std::string::npos;
    return end != std::string::npos ? cause.substr(end + 2) : cause;
}

} // namespace

Errand edit_member(const Catalogue& catalogue, const Request& request) {
    return [place = Place(catalogue, request),
            value = parse_value(request.body)](const Visit& visit) {
        if (visit.is_mid_frame) {
            throw Refusal(Status::conflict,
                          "an edit lands between frames; finish this frame first");
        }
        std::optional<dynamic::Value> own = place.read(visit.world);
        if (!own) {
            throw Refusal(Status::not_found, json::name_of(place.entity) + " has no " +
                                                 place.path.type->label + " now");
        }
        const Field* const field = place.path.field;
        const Json patch =
            field != nullptr ? patch_for(*field, Json::parse(json::text_of(*own)), value) : value;
        try {
            own = json::patched(*own, to_text(patch), [&](std::string_view name) {
                const Entity handle = json::handle_named(name);
                return visit.world.alive(handle) ? handle : Entity{};
            });
        } catch (const Error& error) {
            throw Error(without_place(cause_of(error)));
        }
        if (place.entity) {
            dynamic::attach(visit.world, place.entity, std::move(*own));
        } else {
            dynamic::set_resource(visit.world, std::move(*own));
        }
        return Json::object();
    };
}

} // namespace weft::inspection
