#pragma once

// The figures that need no peer.

#include "harness.hpp"

#include <string>
#include <vector>

namespace bench {

struct Check {
    std::string name;
    std::string meaning;
    Spread ratio;
    double most; ///< For both, 0 is no bar.
    double least = 0;
};

/// From the case's size to ten times that: Weft's growth over that of plain arrays. Nothing for a
/// case that is large already, or whose cost is not in its entities.
std::optional<Check> check_growth(const Case& c, int rounds);

/// The cost of handling ten entities in a large world, over that in one a thousandth of its size.
Check check_few(std::size_t entities, int rounds);

/// For a commit, a removal and a churn frame: the time outside parallel loops, over the time on one
/// thread. That part would remain on any number of cores.
std::vector<Check> check_serial_shares(std::size_t entities, int rounds);

/// The speed-up that 16 and 64 cores would give, if memory kept up with them.
std::vector<Check> check_many_cores(std::size_t entities, int rounds);

/// Glances from two threads at once, and single calls from two threads in turn.
std::vector<Check> check_sharing(std::size_t entities, int rounds);

/// Instantiating a prefab with one override, over inserting the same components, on one thread.
std::vector<Check> check_prefabs(std::size_t entities, int rounds);

/// Sums over ten links for each entity, and replacing some, against code that is written by hand.
std::vector<Check> check_links(std::size_t entities, int rounds);

/// A histogram, a stencil and searches for the nearest, against code that is written by hand and
/// nanoflann; and a search for touching discs. Their sizes are divided by `shrink`.
std::vector<Check> check_modelling(std::size_t shrink, int rounds);

/// Passes over a toggled component, and `churn` with ten of them, over the same without the word.
std::vector<Check> check_toggling_costs(std::size_t entities, int rounds);

/// `churn`, a writing `get` and an empty commit with an Entity member, over the same with a number.
std::vector<Check> check_member_costs(std::size_t entities, int rounds);

} // namespace bench
