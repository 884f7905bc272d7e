#pragma once

#include <weft/io/conversions.hpp>
#include <weft/mpi/migrate.hpp>
#include <weft/world.hpp>

#include <filesystem>

namespace weft::detail {
/// `distribute` migrates the entities, and is called only if the number of ranks has changed.
void load_checkpoint(mpi::Ranks& ranks, World& world, const std::filesystem::path& directory,
                     const Conversions& conversions, const std::function<void(World&)>& distribute);
} // namespace weft::detail

namespace weft::mpi {

/// Collective and structural: each rank saves its world in `directory`, which is made if need be,
/// and may be on a disk of its own. The checkpoint before, of as many ranks, is deleted only once
/// every rank's new file is whole, so a failure or a kill at any point leaves one that loads.
///
/// Throws RankError for what `weft::save` refuses.
void save(Ranks& ranks, const World& world, const std::filesystem::path& directory);

/// Collective and structural: loads the newest checkpoint of which every rank has its file.
///
/// Throws RankError if there is none, if the newest is of another number of ranks, and for what
/// `weft::load` refuses.
/// Nothing has then changed, on any rank.
void load(Ranks& ranks, World& world, const std::filesystem::path& directory,
          const Conversions& conversions = {});

/// Collective and structural: loads the newest checkpoint of any number of ranks. If that is this
/// number, it does so as above. Otherwise every rank must see all of its files, and each entity
/// goes to the rank that `destination` returns, as by `migrate`. Hooks run as in any load.
///
/// Throws RankError as above and as `migrate` does, and if the files differ in a resource that
/// `conversions` does not drop, or were saved with work staged. Nothing has then changed.
template <class Fn>
void load(Ranks& ranks, World& world, const std::filesystem::path& directory, Fn destination,
          Outside outside, const Conversions& conversions = {}) {
    detail::load_checkpoint(ranks, world, directory, conversions, [&](World& loaded) {
        migrate(ranks, loaded.query(), std::move(destination), outside);
    });
}

/// As above, with `Outside::keep`.
template <class Fn>
    requires(!std::is_convertible_v<Fn, Conversions>)
void load(Ranks& ranks, World& world, const std::filesystem::path& directory, Fn destination,
          const Conversions& conversions = {}) {
    load(ranks, world, directory, std::move(destination), Outside::keep, conversions);
}

} // namespace weft::mpi
