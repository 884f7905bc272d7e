#pragma once

#include "inspection.hpp"
#include "melt/model.hpp"
#include "program.hpp"

#include <string>

namespace melt {

struct Options {
    /// They must last until the program has run.
    explicit Options(example::Program& program);

    example::Inspection::Options inspect; ///< Only the program with one process offers it.

    std::size_t steps = 100;
    std::size_t cells = 20;
    std::uint64_t seed = 1;
    Vacuum vacuum;
    std::string csv;
    std::string checkpoint;
    std::size_t checkpoint_every = 10;
    std::string resume;
    std::string trajectory; ///< Only the program with one process offers these two.
    std::size_t trajectory_every = 10;
};

/// Of several processes, only one reports.
enum class Reports : bool { no, yes };

void run(Share& share, const Options& options, Reports reports = Reports::yes);

} // namespace melt
