#pragma once

#include "contacts/model.hpp"
#include "inspection.hpp"
#include "program.hpp"

#include <string>

namespace contacts {

struct Options {
    /// They must last until the program has run.
    explicit Options(example::Program& program);

    example::Inspection::Options inspect; ///< Only the program with one process offers it.

    Settings settings;
    std::string csv;
};

/// Of several processes, only one reports.
enum class Reports : bool { no, yes };

void run(Share& share, const Options& options, Reports reports = Reports::yes);

} // namespace contacts
