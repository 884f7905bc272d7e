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

/// The merge patch that has one field of a whole value, with all of any array that it lies in.
Json patch_for(const Field& field, Json whole) {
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

dynamic::Value changed(const World& world, const dynamic::Value& old, const Path& path,
                       const Json& value) {
    const std::string old_text = json::text_of(old);
    const json::HandleFor handle_for = [&](std::string_view name) {
        const Entity handle = json::handle_named(name);
        const bool was_there = old_text.find('"' + std::string(name) + '"') != std::string::npos;
        return was_there || world.alive(handle) ? handle : Entity{};
    };
    if (path.field == nullptr) {
        return json::patched(old, to_text(value), handle_for);
    }
    // To a patch, null means the default, and an empty object no change.
    const Kind kind = path.field->is_array ? Kind::array : path.field->kind;
    if ((value.is_null() && kind != Kind::entity && kind != Kind::optional) ||
        (value.is_object() && kind < Kind::map)) {
        throw Error(path.label() + " cannot be " + (value.is_null() ? "null" : "an object"));
    }
    Json whole = Json::parse(old_text);
    whole.at(Json::json_pointer(path.field->pointer)) = value;
    if (!old.type().is_trivial()) { // A patch would merge the old keys of a map with the new.
        return json::value_of(old.type(), to_text(whole), handle_for);
    }
    return json::patched(old, to_text(patch_for(*path.field, std::move(whole))), handle_for);
}

/// The place in the patch means nothing to someone who has typed one value.
std::string without_place(const std::string& cause) {
    const bool has_place = cause.starts_with("the patch") || cause.starts_with("the value");
    const std::size_t end = has_place ? cause.find(": ") : std::string::npos;
    return end != std::string::npos ? cause.substr(end + 2) : cause;
}

} // namespace

Errand edit_member(const Catalogue& catalogue, const Request& request) {
    return
        [place = Place(catalogue, request), value = parse_value(request.body)](const Visit& visit) {
            if (visit.is_mid_frame) {
                throw Refusal(Status::conflict,
                              "an edit lands between frames; finish this frame first");
            }
            std::optional<dynamic::Value> own = place.read(visit.world);
            if (!own) {
                throw Refusal(Status::not_found, json::name_of(place.entity) + " has no " +
                                                     place.path.type->label + " now");
            }
            try {
                own = changed(visit.world, *own, place.path, value);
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
