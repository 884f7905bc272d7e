#include "progress.hpp"

#include "program.hpp"

#include <cstdio>

namespace example {

Progress::Progress(const std::string& csv_path, const std::vector<std::string>& columns,
                   std::size_t steps, std::size_t start)
    : steps_(steps), on_terminal_(errors_go_to_terminal()) {
    if (!csv_path.empty()) {
        series_.emplace(csv_path, columns, start);
    }
}

void Progress::add(std::size_t step, std::initializer_list<double> values) {
    if (series_) {
        series_->add(step, values);
    }
    if (const double now = seconds(); now >= next_report_) {
        next_report_ = now + (on_terminal_ ? 0.25 : 10);
        const std::string end = steps_ > 0 ? " of " + std::to_string(steps_) : "";
        // On a terminal, each report and then the result are written over the one before.
        std::fprintf(stderr, "Step %zu%s, after %.0f s%s", step, end.c_str(), now,
                     on_terminal_ ? "\r" : "\n");
    }
}

double Progress::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

} // namespace example
