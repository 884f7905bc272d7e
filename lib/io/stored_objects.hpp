#pragma once

// The members of a system object or a `mutable` closure, in a file.
//
// Such an object belongs to the program, and mixes its state with pointers and caches. So it is
// stored as a struct of only those members that can be. Conversions know it as "weft.steps." and
// the name of its step.

#include "frames/memories.hpp"

#include <weft/io/conversions.hpp>

namespace weft::detail {

/// It keeps what it needs of the conversions, since a schedule may be made long after the load.
ObjectCodec make_object_codec(std::span<const Conversion> conversions);

} // namespace weft::detail
