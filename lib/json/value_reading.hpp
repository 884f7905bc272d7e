#pragma once

#include "types/copying.hpp"
#include "json/document.hpp"

#include <memory>

namespace weft::detail {

/// Gives the handle for a string that names an entity, or throws.
using HandleReader = FunctionRef<Entity(JsonNode name)>;

/// Makes `value`, which is default-built, what the JSON says. If `old` is not null, `value` is a
/// copy of that instead, and the JSON is a merge patch. `{}` changes no value of any type.
void read_json(const OwnedValue& value, const std::byte* old, JsonNode json, HandleReader handles);

/// Throws the Error for a key that names no type of the registry.
const Component& type_for_key(const Registry& registry, JsonNode key);

/// Throws Error, with the place of `json`, if the type has no default to start from.
void require_default(const Component& type, JsonNode json);

} // namespace weft::detail
