#pragma once

// A saved world, opened without the program that wrote it. Its types are made at run time from the
// layouts in the file.

#include <weft/world.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace weft::detail {

struct SavedWorld {
    /// Throws Error as `load` does.
    static SavedWorld open(const std::filesystem::path& path);

    /// It is only to be read: all copies of a value share the elements of its containers. A part
    /// that is opaque shows as its bytes.
    World world;
    /// The types that only their own `serialize` can read. They are transient here.
    std::vector<std::string> unreadable;
    /// Of all that the file holds, those types too.
    std::uint64_t hash;
};

} // namespace weft::detail
