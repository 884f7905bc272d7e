#pragma once

#include "exec/fast_paths.hpp"
#include "support/utility.hpp"

namespace test {

using weft::detail::FastPaths;

inline constexpr FastPaths no_fast_paths{.bias_streak = 0, .takes_shortcuts = false};
/// Each call earns a bias, so it changes hands all the time.
inline constexpr FastPaths eager_bias{.bias_streak = 1};

/// What `build()` returns, if the worlds that it builds take these fast paths.
template <class Build>
auto with(FastPaths paths, Build build) {
    const weft::detail::ScopedValue scope(weft::detail::fast_paths_of_new_worlds, paths);
    return build();
}

} // namespace test
