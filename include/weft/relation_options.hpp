#pragma once

namespace weft {

/// The rules of a relation, for `Builder::relation`.
struct RelationOptions {
    bool exclusive = false; ///< A source has one target: a new link replaces the old.
    bool symmetric = false; ///< (a, b) and (b, a) are one link. It goes with no other option.
    bool acyclic = false;   ///< No link may close a cycle. It needs `exclusive`.
    bool remove_with_target = false; ///< Removing a target removes its sources, and theirs.

    friend bool operator==(const RelationOptions&, const RelationOptions&) = default;
};

} // namespace weft
