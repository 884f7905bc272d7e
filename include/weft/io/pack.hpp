#pragma once

#include <weft/io/conversions.hpp>
#include <weft/io/outside.hpp>
#include <weft/world.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace weft {

/// Copying: the members of `ids`, with their components, parents and links, as bytes in the file
/// format. Throws Error if one has a type that Weft cannot store, or holds the provisional handle
/// of an entity that is still staged.
[[nodiscard]] std::vector<std::byte> pack(const World& world, const IdSet& ids);

/// An entity's handle where it was packed, and where it has been merged.
struct Renaming {
    Entity before; ///< In the world that was packed from.
    Entity after;  ///< In the world that was merged into.
};

/// Structural: adds packed entities to a world, under new handles, and returns them. In their
/// members, a handle of a packed entity becomes its new one, and one
/// that was dead becomes null. Hooks run as for any new entity.
///
/// Throws Error as `load` does, and if a handle, a parent or a link leads to a living entity that
/// was not packed. It then adds nothing.
IdSet merge(World& world, std::span<const std::byte> packed, const Conversions& conversions = {});

/// Merges a pack, with a rule for what leads out of it.
IdSet merge(World& world, std::span<const std::byte> packed, const OutsideRule& outside,
            const Conversions& conversions = {});

/// Merges a pack with such a rule, and lists the old and new handles, in the order of packing.
IdSet merge(World& world, std::span<const std::byte> packed, std::vector<Renaming>& renamings,
            const OutsideRule& outside, const Conversions& conversions = {});

/// Merges a pack, and lists the old and new handles, in the order of packing.
IdSet merge(World& world, std::span<const std::byte> packed, std::vector<Renaming>& renamings,
            const Conversions& conversions = {});

} // namespace weft
