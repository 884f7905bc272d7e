#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace bench {

enum class Work {
    move,
    insert,
    insert_parallel,
    insert_cold,
    cull,
    sets,
    churn,
    retag,
    staged,
    lookup,
    lookup_singly,
    heavy,
    seven,
    overlap
};

struct Case {
    std::string name;
    Work work;
    std::size_t entities;
    int samples; ///< In each round.
    int runs;    ///< In each sample: enough to outweigh the clock.
    double must; ///< The least for the best peer's time over Weft's; 0 for no bar.
    std::size_t tables = 1;
    std::size_t steps = 0; ///< For `toil`.
};

std::vector<Case> all_cases();

} // namespace bench
