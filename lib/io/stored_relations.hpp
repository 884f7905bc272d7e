#pragma once

// The links of relations, on their way into a file or a pack and out of one.

#include "io/encoding.hpp"

namespace weft::detail {

/// Adds each relation that has links among these rows. Null `rows` mean all.
void encode_relations(const Core& core, const RowSet* rows, Encoding& encoding);

/// One relation of a file or a pack. The handles are those that were stored, and have not been
/// checked.
struct DecodedRelation {
    /// Takes the values, and links the slots that `slot_for` gives, or nothing for a handle that is
    /// not alive. Throws Error, with no prefix, if the links break the rules of the relation.
    [[nodiscard]] LinkTable build(FunctionRef<std::optional<Slot>(Entity)> slot_for);

    const Component* type;
    Buffer<StoredPair> links = {};
    Buffer<StoredPair> ends = {};
    std::optional<Values> values = {}; ///< Nothing for a tag.
};

} // namespace weft::detail
