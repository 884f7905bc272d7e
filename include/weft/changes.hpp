#pragma once

/// \file
/// Change detection. Each reader keeps its own place, so it misses nothing however seldom it
/// looks. A reader is for one thread at a time, and throws Error once its world is gone.

#include <weft/detail/world_link.hpp>
#include <weft/world.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace weft {

namespace detail {

/// Counts the times that any reader has looked for changes.
enum class Tick : std::uint64_t {};

struct RemovalLog;

void require_tracked(const Core& core, const ComponentType& type);
IdSet take_changes(Core& core, const ComponentType& type, Tick& last_look);
std::shared_ptr<RemovalLog> open_removal_log(Core& core, const ComponentType& type);
std::vector<Entity> take_removals(const Core& core, RemovalLog& log);

} // namespace detail

/// Finds where `T` has been written or added. Needs `Builder::track<T>`.
///
/// It works by blocks of 1,024 rows, so it also reports the neighbours of a changed entity. Any
/// access without const counts as a write. Moving between rows or tables does not.
template <class T>
class Changes {
public:
    /// Throws Error if `T` is not tracked.
    explicit Changes(const World& world) : world_(world) {
        detail::require_tracked(world_.core("Changes"), detail::component_type<T>);
    }

    /// Pass, reading `T`: the entities in the blocks that changed since the last call, for
    /// `Query::in`. The first call gives all that have a `T`.
    [[nodiscard]] IdSet take() {
        return detail::take_changes(world_.core("Changes"), detail::component_type<T>, last_look_);
    }

private:
    detail::WorldLink world_;
    detail::Tick last_look_{};
};

/// Lists the entities that lose their `T`, by being removed or by having it detached. The list
/// grows until it is taken.
template <class T>
class Removals {
public:
    /// Structural: starts listing.
    explicit Removals(World& world)
        : world_(world),
          log_(detail::open_removal_log(world_.core("Removals"), detail::component_type<T>)) {}
    Removals(Removals&&) noexcept = default;
    Removals& operator=(Removals&&) noexcept = default;

    /// Glance: those since the last call, in the order it happened.
    [[nodiscard]] std::vector<Entity> take() {
        const detail::Core& core = world_.core("Removals");
        return detail::take_removals(core, *log_);
    }

private:
    detail::WorldLink world_;
    std::shared_ptr<detail::RemovalLog> log_;
};

} // namespace weft
