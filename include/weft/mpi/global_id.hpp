#pragma once

#include <weft/sim/group_by.hpp>
#include <weft/world.hpp>

#include <compare>
#include <cstdint>

namespace weft::mpi {

class Ranks;

/// A component that names an entity on every rank, where a handle holds on one only. It travels
/// with the entity, and its ghosts have it too.
///
/// Those that Weft gives have the top bit set. You may give lower ones yourself, such as a lattice
/// site's number, which unlike Weft's do not depend on the number of ranks. An Rng parameter
/// draws by it, and `clone` leaves it out.
struct GlobalId {
    std::uint64_t value = 0; ///< The same on every rank.

    friend auto operator<=>(GlobalId, GlobalId) = default;

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        archive(value);
    }
};

/// A link of the relation `T`, as every rank can name it.
template <class T>
struct GlobalLink {
    GlobalId source; ///< Where it goes from.
    GlobalId target; ///< Where it goes to.
    T value{};       ///< As for `Relation::link`.
};

/// Structural, and not collective: gives each of this rank's entities that has no GlobalId a new
/// one. `migrate` and `refresh_ghosts` do this first.
void assign_global_ids(const Ranks& ranks, World& world);

/// Leads from a GlobalId to this rank's entity or ghost. It does not follow the world; build it
/// again for that. Many threads may read it at once, while nobody builds it.
class GlobalIndex {
public:
    /// Pass, reading GlobalId.
    void build(World& world);

    /// Null if this rank has neither.
    [[nodiscard]] Entity operator[](GlobalId id) const {
        const std::span<const Entity> found = entities_[id];
        return found.empty() ? Entity{} : found.front();
    }

private:
    GroupBy<GlobalId> entities_;
};

} // namespace weft::mpi

template <>
inline constexpr bool weft::detail::can_toggle<weft::mpi::GlobalId> = false;

template <>
inline constexpr bool weft::detail::is_identity<weft::mpi::GlobalId> = true;
