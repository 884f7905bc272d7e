#pragma once

// The handles, parents and links that tie a group of entities to the rest of its world.

#include "change/transaction.hpp"
#include "io/decoding.hpp"
#include "io/encoding.hpp"

namespace weft::detail {

/// For a pack of these rows, under a claim that may write the members with handles: adds what leads
/// out of them. Throws Error for a provisional handle.
void encode_outside(const Core& core, const RowSet& rows, Encoding& encoding);

/// The entities outside a pack that it leads to. Throws Error, with no prefix, if it is no pack.
std::vector<Entity> read_outside(std::span<const std::byte> packed, Checksums checksums);

/// For a structural call: describes the first handle in the world for which `would_part(holder,
/// held)` is true, or returns an empty string. The holder is null for a resource. It skips ghosts,
/// and the dead.
std::string find_parted_handle(const Core& core, FunctionRef<bool(Entity, Entity)> would_part);

/// Describes to a merge's transaction the parents and links that lead out of the pack. `inside`
/// gives the new handle of a packed entity, and `rename` that of any. Throws Error, with no prefix.
void link_outside(const Core& core, Decoding& decoded, FunctionRef<Entity(Entity)> inside,
                  HandleMap rename, Transaction& transaction);

} // namespace weft::detail
