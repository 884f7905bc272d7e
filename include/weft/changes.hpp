#pragma once

/// \file
/// Change detection. Each reader keeps its own place, so it misses nothing however seldom it
/// looks. A reader is for one thread at a time, and throws Error once its world is gone.
///
/// A restore rewinds a reader. So does a load, if the frames of a schedule that is not local use
/// the reader; the file knows it by its type, and by the order in which such readers were made.

#include <weft/detail/world_link.hpp>
#include <weft/stored.hpp>
#include <weft/world.hpp>

#include <memory>
#include <vector>

namespace weft {

namespace detail {

struct ChangeCursor;
struct RemovalLog;

void require_tracked(const Core& core, const ComponentType& type);
std::shared_ptr<ChangeCursor> follow_changes(Core& core, const ComponentType& type, bool is_local);
std::shared_ptr<ChangeCursor> copy_cursor(const WorldLink& world, const ChangeCursor* cursor);
IdSet take_changes(Core& core, ChangeCursor& cursor);
std::shared_ptr<RemovalLog> follow_removals(Core& core, const ComponentType& type, bool is_local);
std::vector<Entity> take_removals(const Core& core, RemovalLog& log);

} // namespace detail

/// Finds where `T` has been written or added. Needs `Builder::track<T>`.
///
/// Any access without const, apart from a Mut, counts as a write. Moving between rows or tables
/// does not.
template <class T>
class Changes {
public:
    /// Throws Error if `T` is not tracked.
    explicit Changes(const World& world)
        : world_(world), cursor_(detail::follow_changes(world_.core("Changes"),
                                                        detail::component_type<T>, false)) {}
    /// With `weft::local`: a reader that is not rewound. After a restore or load it reports all.
    Changes(const World& world, LocalMode /*local*/)
        : world_(world),
          cursor_(detail::follow_changes(world_.core("Changes"), detail::component_type<T>, true)) {
    }
    /// Glance: a reader of its own, from the same place.
    Changes(const Changes& other)
        : world_(other.world_), cursor_(detail::copy_cursor(world_, other.cursor_.get())) {}
    /// Glance: moves to the place of the other.
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies first.
    Changes& operator=(const Changes& other) { return *this = Changes(other); }
    /// Takes over the place. The other then throws Error.
    Changes(Changes&&) noexcept = default;
    /// Takes over the other's place. The other then throws Error.
    Changes& operator=(Changes&&) noexcept = default;

    /// Pass, reading `T`: the entities whose `T` has changed since the last call, for
    /// `Query::in`. The first call gives all that have a `T`.
    [[nodiscard]] IdSet take() {
        detail::Core& core = world_.core("Changes");
        return detail::take_changes(core, *cursor_);
    }

private:
    detail::WorldLink world_;
    std::shared_ptr<detail::ChangeCursor> cursor_;
};

/// Lists the entities that lose their `T`, by being removed or by having it detached. The list
/// grows until it is taken. A load that does not rewind it adds the entities that have vanished.
template <class T>
class Removals {
public:
    /// Structural: starts listing.
    explicit Removals(World& world)
        : world_(world), cursor_(detail::follow_removals(world_.core("Removals"),
                                                         detail::component_type<T>, false)) {}
    /// With `weft::local`: a list that is not rewound. A restore or load adds the entities that
    /// have vanished, or have lost their `T`.
    Removals(World& world, LocalMode /*local*/)
        : world_(world), cursor_(detail::follow_removals(world_.core("Removals"),
                                                         detail::component_type<T>, true)) {}
    /// Takes over the list. The other then throws Error.
    Removals(Removals&&) noexcept = default;
    /// Takes over the other's list. The other then throws Error.
    Removals& operator=(Removals&&) noexcept = default;

    /// Glance: those since the last call, in the order it happened.
    [[nodiscard]] std::vector<Entity> take() {
        const detail::Core& core = world_.core("Removals");
        return detail::take_removals(core, *cursor_);
    }

private:
    detail::WorldLink world_;
    std::shared_ptr<detail::RemovalLog> cursor_;
};

} // namespace weft
