#pragma once

#include <weft/io/conversions.hpp>
#include <weft/mpi/ranks.hpp>
#include <weft/world.hpp>

#include <filesystem>

namespace weft::mpi {

/// Collective and structural: each rank saves its world in `directory`, which is made if need be,
/// and may be on a disk of its own. The checkpoint before is deleted only once every rank's new
/// file is whole, so a failure or a kill at any point leaves one that loads.
///
/// Throws RankError for what `weft::save` refuses.
void save(Ranks& ranks, const World& world, const std::filesystem::path& directory);

/// Collective and structural: loads the newest checkpoint of which every rank has its file.
///
/// Throws RankError if there is none for this number of ranks, and for what `weft::load` refuses.
/// Nothing has then changed, on any rank.
void load(Ranks& ranks, World& world, const std::filesystem::path& directory,
          const Conversions& conversions = {});

} // namespace weft::mpi
