#pragma once

#include <weft/io/conversions.hpp>
#include <weft/world.hpp>

#include <filesystem>

namespace weft {

/// Copying: writes all that is committed. The file is replaced in one step, once the new bytes
/// are on the disk, so a failure or a kill leaves the old one whole. Links are followed. A file
/// that has several names, or an owner that a new file could not be given, is overwritten in place
/// from a finished copy.
///
/// Throws Error if it cannot store a type, if the file is read-only, or if
/// the system refuses.
void save(const World& world, const std::filesystem::path& path);

/// Structural: as `restore`, from a file. Types, members and enumerators are matched by name. A
/// member that the file lacks gets its value in `T{}`, and a resource the Builder's value.
///
/// Throws Error, which names the cause, if the file cannot be read, is cut short, corrupt or of a
/// newer format, or has a type or member that is gone or cannot hold its value. Nothing has then
/// changed.
void load(World& world, const std::filesystem::path& path, const Conversions& conversions = {});

} // namespace weft
