#pragma once

#include <weft/mpi/checkpoint.hpp>

#include <span>

namespace weft::detail {

/// For a collective call that holds the world: loads the files of a checkpoint, which are more or
/// fewer than the ranks, and calls `distribute` to migrate the entities.
void load_on_other_ranks(mpi::Ranks& ranks, World& world,
                         std::span<const std::filesystem::path> files,
                         const Conversions& conversions,
                         const std::function<void(World&)>& distribute);

} // namespace weft::detail
