#pragma once

/// \file
/// Change detection. Each reader keeps its own place, so it misses nothing however seldom it
/// looks. A reader is for one thread at a time, and throws Error once its world is gone.
///
/// A copy of a reader of changes goes on by itself from the same place, and making it is a glance.
/// A reader that has been moved from throws Error.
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

/// Follows the values of one component, or the links of one relation, whatever its type.
class ChangeReader {
public:
    enum class Of : bool { values, links };

    ChangeReader(const World& world, const ComponentType& type, Of subject, bool is_local);
    ChangeReader(const ChangeReader& other);
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies first.
    ChangeReader& operator=(const ChangeReader& other) { return *this = ChangeReader(other); }
    ChangeReader(ChangeReader&&) noexcept = default;
    ChangeReader& operator=(ChangeReader&&) noexcept = default;

    [[nodiscard]] IdSet take();

private:
    WorldLink world_;
    std::shared_ptr<ChangeCursor> cursor_;
};

/// Lists the entities that lose one component, whatever its type.
class RemovalReader {
public:
    RemovalReader(World& world, const ComponentType& type, bool is_local);
    RemovalReader(RemovalReader&&) noexcept = default;
    RemovalReader& operator=(RemovalReader&&) noexcept = default;

    [[nodiscard]] std::vector<Entity> take();

private:
    WorldLink world_;
    std::shared_ptr<RemovalLog> log_;
};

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
        : reader_(world, detail::component_type<T>, detail::ChangeReader::Of::values, false) {}
    /// With `weft::local`: a reader that is not rewound. After a restore or load it reports all.
    Changes(const World& world, LocalMode /*local*/)
        : reader_(world, detail::component_type<T>, detail::ChangeReader::Of::values, true) {}

    /// Pass, reading `T`: the entities whose `T` has changed since the last call, for
    /// `Query::in`. The first call gives all that have a `T`.
    [[nodiscard]] IdSet take() { return reader_.take(); }

private:
    detail::ChangeReader reader_;
};

/// Finds the entities whose links of the relation `T` have changed: a link from one has been made,
/// replaced or removed, also by the removal of its target; or `Relation::each` has taken the values
/// without const. Both ends of a symmetric link count. `LinkChanges<Hierarchy>` finds the entities
/// whose parent has been set or lost. Needs `Builder::track_links<T>`.
template <class T>
class LinkChanges {
public:
    /// Throws Error if the links are not tracked.
    explicit LinkChanges(const World& world)
        : reader_(world, detail::component_type<T>, detail::ChangeReader::Of::links, false) {}
    /// With `weft::local`: a reader that is not rewound. After a restore or load it reports every
    /// entity.
    LinkChanges(const World& world, LocalMode /*local*/)
        : reader_(world, detail::component_type<T>, detail::ChangeReader::Of::links, true) {}

    /// Pass, reading the links: the sources whose links have changed since the last call. The first
    /// call gives all that have a link.
    [[nodiscard]] IdSet take() { return reader_.take(); }

private:
    detail::ChangeReader reader_;
};

/// Lists the entities that lose their `T`, by being removed or by having it detached. The list
/// grows until it is taken. A load that does not rewind it adds the entities that have vanished.
template <class T>
class Removals {
public:
    /// Structural: starts listing.
    explicit Removals(World& world) : reader_(world, detail::component_type<T>, false) {}
    /// With `weft::local`: a list that is not rewound. A restore or load adds the entities that
    /// have vanished, or have lost their `T`.
    Removals(World& world, LocalMode /*local*/) : reader_(world, detail::component_type<T>, true) {}

    /// Glance: those since the last call, in the order it happened.
    [[nodiscard]] std::vector<Entity> take() { return reader_.take(); }

private:
    detail::RemovalReader reader_;
};

} // namespace weft
