#pragma once

#include <cstddef>
#include <iosfwd>

namespace weft {

/// What a world holds, from `World::stats`.
struct Stats {
    std::size_t tables = 0;   ///< Combinations of components, also those that nobody has now.
    std::size_t entities = 0; ///< Committed entities.
    /// All the memory that the world and its sets hold, but for what values allocate themselves.
    std::size_t bytes = 0;

    friend bool operator==(const Stats&, const Stats&) = default;
};

/// "entities=20 tables=2 bytes=4096".
std::ostream& operator<<(std::ostream& out, const Stats& stats);

} // namespace weft
