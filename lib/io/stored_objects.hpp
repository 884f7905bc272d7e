#pragma once

// The members of a system object or a `mutable` closure, in a file.
//
// Such an object belongs to the program, and mixes its state with pointers and caches. So each
// member is stored on its own, if it can be, and one that a later program lacks is passed over.

#include "world/memories.hpp"

namespace weft::detail {

extern const ObjectCodec object_codec;

} // namespace weft::detail
