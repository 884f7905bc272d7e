#pragma once

// The members of a type, as a viewer's file has them: each is one number or a few.

#include "types/layout.hpp"

#include <weft/trajectory.hpp>

namespace weft::detail {

struct Property {
    /// Its numbers for one row, each after a space. An enumerator has its name if `has_names`.
    void append(std::string& text, std::size_t row, bool has_names) const;

    std::string name; ///< Of letters, digits and underscores. Empty if the type is no class.
    SharedLayout element;
    std::size_t length;
    OutlinedValues values; ///< From the member on.
};

/// Throws Error for a member that is neither numbers nor a struct.
std::vector<Property> properties_of(const OutlinedValues& values);

std::string as_identifier(std::string name);

/// Appends to a file, or replaces it. Throws Error, and takes back what it has appended.
void write_text(const std::filesystem::path& path, const std::string& text, bool appends);

} // namespace weft::detail
