#pragma once

// What a rank may do with links that lead to ghosts, and what it cannot know of them.

#include "links/link_forecast.hpp"

namespace weft::detail {

/// Null if this rank may make the link. The entities are alive, or new. A forecast is needed only
/// for an acyclic relation.
const char* why_not_across_border(const Storage& storage, const Component& relation, Entity source,
                                  Entity target, const LinkForecast* forecast);

/// Null if this rank may remove the link. If the source's rank learnt of that only along with the
/// target's removal, it would cascade.
const char* why_not_unlinkable(const Storage& storage, const Component& relation, Entity source);

/// Whether the entity is a ghost, or else false if it is not in the index.
bool is_ghost(const Storage& storage, Entity entity);

/// Whether the entity is a ghost that has a link. It stands for an end that lives on.
bool is_linked_ghost(const Storage& storage, Entity entity);

/// Throws Error if removing these rows would take a ghost from a link whose other end stays.
void require_no_linked_ghost(const Storage& storage, const RowSet& removed);

/// Throws Error if a link of the relation leads to a bare ghost; given rows, to one of those.
void require_refreshed(const Storage& storage, const LinkTable& table,
                       const RowSet* among = nullptr);

/// The links that `each` visits on this rank.
std::size_t count_own_links(const Storage& storage, const LinkTable& table);

} // namespace weft::detail
