#pragma once

// This room owns every change to a world's structure: which entities exist, in which rows, and with
// which links. A Transaction changes many rows, and one_row.hpp one; a StorageReplacement replaces
// them all, and permutation.hpp reorders them.
//
// Core gives everyone a const Storage. The other overload takes a WriteKey, which only this header
// defines, and the lint lets only the sources of lib/change include it. So this room alone has to
// keep the entity index, the links, the held sets and the hooks in step with the rows.

#include "world/core.hpp"

namespace weft::detail {

struct WriteKey {};

inline Storage& writable_storage(Core& core) {
    Storage& storage = core.storage(WriteKey{});
    ++storage.version;
    return storage;
}

} // namespace weft::detail
