#pragma once

// The answers that need only a world: the running one, or a copy of a past frame. Each call first
// parses its request, on a server thread, and returns the part that needs the world.

#include "inspector/filter.hpp"

namespace weft::inspection {

/// A world, at a moment when this thread alone may use it.
struct Visit {
    World& world;
    bool is_past = false;      ///< If so, only its stored values mean anything.
    bool is_mid_frame = false; ///< If so, it must not change.
};

using Errand = std::function<Json(const Visit&)>;

Errand list_entities(const Catalogue& catalogue, const Request& request);
Errand show_entity(const Catalogue& catalogue, const Request& request);
Errand show_resource(const Catalogue& catalogue, const Request& request);
Errand list_tables(const Catalogue& catalogue, const Request& request);
Errand draw_map(const Catalogue& catalogue, const Request& request);
Errand edit_member(const Catalogue& catalogue, const Request& request);

/// A member of an entity, or with no `id` of a resource, as a request names it.
struct Place {
    Place(const Catalogue& catalogue, const Request& request);

    /// Nothing if the entity is dead or lacks the component.
    [[nodiscard]] std::optional<dynamic::Value> read(const World& world) const;

    Entity entity; ///< Null for a resource.
    Path path;
};

/// The parameter `id`. Throws Error unless that is a handle.
Entity handle_in(const Request& request);

/// Cuts a text that is too long for the page.
std::string shortened(std::string text, std::size_t longest);

/// The JSON of a value, in which what is not UTF-8 becomes U+FFFD.
std::string to_text(const Json& json);

} // namespace weft::inspection
