#pragma once

// Containers for the types of a file whose program is not here. They are filled once, by a load,
// and never change. So each is only a pointer and a count, zeros make an empty one, and a copy of
// its bytes will do for a copy. The elements belong to an ElementStore.

#include "support/utility.hpp"
#include "types/layout.hpp"

#include <memory_resource>

namespace weft::detail {

struct StandInContainer {
    std::byte* first;
    std::size_t count; ///< For a variant, the number of its alternative.
    std::size_t buckets;
};

/// Owns the elements that this thread gives to such containers, while `fill` runs.
class ElementStore : NonCopyable {
public:
    void collect(FunctionRef<void()> fill);

private:
    std::pmr::monotonic_buffer_resource memory_;
};

/// The calls for a container of that kind, none of whose elements, keys or alternatives is larger
/// than `largest_part`. That may be at most `dynamic::max_value_bytes`.
const Container& stand_in_calls(Kind kind, std::size_t largest_part);

} // namespace weft::detail
