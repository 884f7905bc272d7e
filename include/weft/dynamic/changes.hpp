#pragma once

#include <weft/changes.hpp>
#include <weft/dynamic/type.hpp>

namespace weft::dynamic {

/// For a component, as `weft::Changes`; for a relation, as `weft::LinkChanges`.
class Changes {
public:
    /// Throws Error unless the type is tracked.
    Changes(const World& world, const Type& type);
    /// With `weft::local`: a reader that is not rewound. After a restore or load it reports all.
    Changes(const World& world, const Type& type, LocalMode local);

    /// Pass: the entities whose value or links have changed since the last call. The first call
    /// gives all that have any.
    [[nodiscard]] IdSet take() { return reader_.take(); }

private:
    detail::ChangeReader reader_;
};

/// As `weft::Removals`.
class Removals {
public:
    /// Structural: starts listing.
    Removals(World& world, const Type& type);
    /// With `weft::local`: a list that is not rewound.
    Removals(World& world, const Type& type, LocalMode local);

    /// Glance: the entities that have lost the component since the last call, in that order.
    [[nodiscard]] std::vector<Entity> take() { return reader_.take(); }

private:
    detail::RemovalReader reader_;
};

} // namespace weft::dynamic
