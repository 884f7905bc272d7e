#pragma once

#include "types/registry.hpp"

#include <string>

namespace weft::detail {

/// Gives the name of a handle that is not null. An empty name stands for null.
using HandleWriter = FunctionRef<std::string(Entity)>;

/// Appends a value, which will lie `depth` deep in its text. Throws Error if Weft cannot see a part
/// of it, or if the text would be too deep to be read back.
void append_json(std::string& out, const Component& type, const std::byte* value,
                 HandleWriter handles, std::size_t depth = 0);

/// Whether Weft sees all the parts of a type.
inline bool is_visible(const Component& type) {
    return type.layout == nullptr || !find_opaque(*type.layout);
}

/// Appends a comma unless an array or an object has just begun.
inline void separate(std::string& out) {
    if (out.back() != '[' && out.back() != '{') {
        out += ", ";
    }
}

/// Appends a key of an object, up to where its value goes.
void append_key(std::string& out, std::string_view key);

} // namespace weft::detail
